"""A framework's documents, whole or in chunks, as works."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from guardrail.errors import InputError
from guardrail.text.identity import marked_rights, source_of, title_of, work_of
from guardrail.types import Entry, Passage

_TITLE_DIGITS = 8


def as_entries(passages: Iterable[Passage], rights: str | None, kind: str | None) -> Iterator[Entry]:
    """Chunks with the same source and title are one work. A passage's own mark outranks `rights`."""
    groups: dict[tuple[str, str | None], list[Passage]] = {}
    for passage in passages:
        if not isinstance(passage, Passage):
            raise InputError(f"Each passage must be a Passage(text, metadata), not {type(passage).__name__}.")
        if not isinstance(passage.text, str) or not isinstance(passage.metadata, Mapping):
            found = f"{type(passage.text).__name__} and {type(passage.metadata).__name__}"
            raise InputError(f"A passage's text and metadata must be a string and a dict, not {found}.")
        source = source_of(passage.metadata) or work_of(passage, "restricted").id
        groups.setdefault((source, title_of(passage.metadata)), []).append(passage)
    titles = Counter(source for source, _ in groups)
    for (source, title), chunks in groups.items():
        marks = {marked_rights(chunk.metadata) or rights for chunk in chunks}
        if len(marks) > 1:
            raise InputError(f"The chunks of {source} have different rights. Give each part a title of its own.")
        work = work_of(chunks[0], "restricted")
        # A title is matched in queries, so the text's own first words would make a bad one.
        name = title or (PurePosixPath(source).name if work.source else "") or f"Untitled {work.id[-_TITLE_DIGITS:]}"
        yield Entry(
            "\n\n".join(chunk.text for chunk in chunks),
            name,
            source if titles[source] == 1 else f"{source}#{name}",
            author=work.author,
            holder=work.holder,
            rights=marks.pop(),
            kind=kind if work.kind == "prose" else work.kind,
            url=work.url,
        )
