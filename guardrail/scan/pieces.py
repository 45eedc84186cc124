"""Cuts a corpus into jobs of about one size, whether it is one huge file or a million small ones."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from guardrail.errors import InputError
from guardrail.files.disk import check_file, naming, read_chunks
from guardrail.files.formats import format_of
from guardrail.files.jsonl import is_json_lines, read_lines
from guardrail.scan.findings import EXCERPT, File

BLOCK = 500_000  # characters
CONTEXT = 10_000  # read on both sides of a block, so that what crosses its edge is seen whole

_LEAST_COST = 500  # a short document takes as long as this many characters
_BLANK_BYTES = 100


@dataclass(frozen=True)
class Block:
    """Characters `start:end` of `text` are its own. The text begins at `offset` and on `line` of its document."""

    text: str
    start: int
    end: int
    offset: int
    line: int

    def owns(self, at: int) -> bool:
        return self.start <= at < self.end

    def line_at(self, at: int) -> int:
        return self.line + bisect_left(self._line_ends, at)

    def excerpt(self, start: int, end: int) -> str:
        return self.text[start : min(end, start + EXCERPT)]

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]


@dataclass(frozen=True)
class Piece:
    number: int  # of its file
    file: File
    content: Block | str | InputError | None  # plain text, a record, why there is neither, or a file still to parse
    size: int = 0
    line: int | None = None  # of a record


def jobs(files: Sequence[File], encoding: str | None) -> Iterator[list[Piece]]:
    job, cost = [], 0
    for number, file in enumerate(files):
        for piece in _pieces(number, file, encoding):
            job.append(piece)
            cost += piece.size + _LEAST_COST
            if cost >= BLOCK:
                yield job
                job, cost = [], 0
    if job:
        yield job


def blocks(chunks: Iterable[str]) -> Iterator[Block]:
    """At least one."""
    text, start, offset, line = "", 0, 0, 1
    for chunk in chunks:
        for at in range(0, len(chunk), BLOCK):
            text += chunk[at : at + BLOCK]
            if len(text) > (end := start + BLOCK) + CONTEXT:
                yield Block(text[: end + CONTEXT], start, end, offset, line)
                passed = end - CONTEXT
                line += text.count("\n", 0, passed)
                text, start, offset = text[passed:], CONTEXT, offset + passed
    yield Block(text, start, len(text), offset, line)


def _pieces(number: int, file: File, encoding: str | None) -> Iterator[Piece]:
    path = file.path
    try:
        with naming(file.name):
            check_file(path, may_be_empty=True)
            if is_json_lines(path):
                for line, record in read_lines(path, encoding):
                    yield Piece(number, file, record, len(record), line)
            elif format_of(path) == "plain" or _is_blank_markdown(path, encoding):
                for block in blocks(read_chunks(path, encoding)):
                    yield Piece(number, file, block, len(block.text))
            else:
                yield Piece(number, file, None, path.stat().st_size)
    except InputError as error:
        yield Piece(number, file, error)


def _is_blank_markdown(path: Path, encoding: str | None) -> bool:
    """Like empty text it is clean. A page or a PDF with no text may be hiding it, so those are errors."""
    small = format_of(path) == "markdown" and path.stat().st_size < _BLANK_BYTES
    return small and all(map(str.isspace, read_chunks(path, encoding)))
