"""A file as one text, or as the works that it holds."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from guardrail.files.disk import check_file, naming
from guardrail.files.document import Document, paragraphs
from guardrail.files.fields import title_from_name
from guardrail.files.formats import JSON_LINES, read_document
from guardrail.files.jsonl import read_records
from guardrail.files.sources import Source, StrPath
from guardrail.types import Entry


class UnreadPagesWarning(UserWarning):
    """A file was read, but some of its pages are pictures, and any words in those are missing."""


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """A whole file as text. Its heads, feet and own rights statement follow the body, so no notice is lost."""
    path = Path(path)
    if path.suffix.lower() in JSON_LINES:
        return "\n\n".join(entry.text for entry in read_entries(Source(path), encoding))
    with naming(path):
        check_file(path)
        document = read_document(path, encoding)
    _warn_of_unread_pages(path, document)
    return paragraphs((document.text, document.rights_statement)) if document.rights_statement else document.text


def read_entries(source: Source, encoding: str | None = None) -> Iterator[Entry]:
    """The work in a file, or one for each line of JSON Lines. Failures are raised while iterating."""
    with naming(source.path):
        check_file(source.path)
        if source.path.suffix.lower() in JSON_LINES:
            yield from read_records(source.path, encoding, _entry(source, Document("")))
            return
        document = read_document(source.path, encoding)
    _warn_of_unread_pages(source.path, document)
    yield _entry(source, document)


def _entry(source: Source, document: Document) -> Entry:
    own: dict[str, Any] = {"rights": document.rights_statement, "unread_pages": list(document.unread_pages)}
    return Entry(
        text=document.text,
        title=source.title or document.title or title_from_name(source.path.stem),
        source=source.identity,
        other_titles=source.other_titles,
        author=source.author or document.author,
        holder=source.holder,
        rights=source.rights,
        kind=source.kind,
        url=source.url,
        metadata={key: value for key, value in own.items() if value} | dict(source.metadata),
    )


def _warn_of_unread_pages(path: Path, document: Document) -> None:
    if pages := document.unread_pages:
        listed = ", ".join(map(str, pages[:10])) + (f" and {len(pages) - 10} more" if len(pages) > 10 else "")
        message = f"{path}: only a picture on page {listed}; any words there were not read and need OCR"
        warnings.warn(message, UnreadPagesWarning, stacklevel=3)
