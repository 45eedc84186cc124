"""A file as one text, or as the works that it holds."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from guardrail.errors import InputError
from guardrail.files.disk import check_file, naming
from guardrail.files.document import Document, paragraphs
from guardrail.files.fields import title_from_name
from guardrail.files.formats import read_document
from guardrail.files.jsonl import is_json_lines, read_records
from guardrail.files.sources import Source, StrPath, as_text
from guardrail.types import Entry, Work

_DESCRIPTION = ("other_titles", "author", "holder", "rights", "kind", "url", "metadata")


class UnreadPagesWarning(UserWarning):
    """A file was read, but some of its pages are pictures, and any words in those are missing."""


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """A whole file as text. Its heads, feet and own rights statement follow the body, so no notice is lost."""
    path = Path(path)
    if is_json_lines(path):
        return "\n\n".join(entry.text for entry in read_entries(Source(path), encoding))
    with naming(path):
        check_file(path)
        document = read_document(path, encoding)
    _warn_of_unread_pages(path, document)
    return paragraphs((document.text, document.rights_statement)) if document.rights_statement else document.text


def read_entries(
    source: Source, encoding: str | None = None, known: Mapping[str, Work] = MappingProxyType({})
) -> Iterator[Entry]:
    """The work in a file, or one for each line of JSON Lines. Failures are raised while iterating.

    `known` holds the works already indexed, by source, so that reading a file again undoes no correction.
    """
    if source.fault:
        raise InputError(source.fault)
    path, encoding = source.path, source.encoding or encoding
    stated = Entry("", source.title or "", source.identity, **{name: getattr(source, name) for name in _DESCRIPTION})
    name = title_from_name(as_text(path.stem))
    with naming(path):
        check_file(path)
        if is_json_lines(path):
            for key, entry in read_records(path, encoding, stated):
                record = Document(entry.text, title=f"{source.title or name} ({key})")
                yield _completed(entry, record, known.get(entry.source or ""))
            return
        document = read_document(path, encoding)
    _warn_of_unread_pages(path, document)
    yield _completed(stated, replace(document, title=document.title or name), known.get(stated.source or ""))


def _completed(stated: Entry, document: Document, old: Work | None) -> Entry:
    """What someone stated comes first, then what the index holds. The file's own details only fill gaps."""
    old = old or Work("")
    own = {"rights_statement": document.rights_statement, "unread_pages": list(document.unread_pages)}
    kept = {key: value for key, value in old.metadata.items() if key not in own}
    return replace(
        stated,
        text=document.text,
        title=stated.title or old.title or document.title or "",
        author=stated.author or old.author or document.author,
        metadata=kept | {key: value for key, value in own.items() if value} | dict(stated.metadata),
    )


def _warn_of_unread_pages(path: Path, document: Document) -> None:
    if pages := document.unread_pages:
        listed = ", ".join(map(str, pages[:10])) + (f" and {len(pages) - 10} more" if len(pages) > 10 else "")
        message = f"{path}: only a picture on page {listed}; any words there were not read and need OCR"
        warnings.warn(message, UnreadPagesWarning, stacklevel=3)
