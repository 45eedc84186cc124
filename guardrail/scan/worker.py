"""Reads the pieces of one job with the guard's own reader and rules."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from guardrail.errors import CatalogueError, InputError
from guardrail.files import UnreadPagesWarning, read_text
from guardrail.files.disk import naming
from guardrail.files.formats import format_of
from guardrail.files.jsonl import split_record
from guardrail.guard.reader import Reader
from guardrail.index import Index
from guardrail.policy import Policy, Reason
from guardrail.policy.evidence import Claim, Reading
from guardrail.policy.protection import examine
from guardrail.scan.findings import Finding, Settings
from guardrail.scan.hashes import Hashed, hashed
from guardrail.scan.pieces import Block, Piece, blocks
from guardrail.text.identity import RIGHTS_KEY, marked_rights, source_of
from guardrail.types import Notice, Passage

_ANY_TEXT = "word " * 50


@dataclass
class Part:
    """What one block of a document holds. A document is a file, or the record on `line` of one."""

    file: int
    line: int | None
    record: str | None = None
    source: str | None = None  # the document that a record is a chunk of
    unspoken: bool = False  # nothing speaks for this chunk, so a notice in another covers it
    covering: Finding | None = None  # its notice that covers such chunks
    passages: list[tuple[Claim, Finding]] = field(default_factory=list)
    notices: list[Finding] = field(default_factory=list)  # and marks
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    hashed: Hashed | None = None


class Worker:
    def __init__(self, settings: Settings, index: Index | None) -> None:
        self._settings, self._policy = settings, settings.policy
        self._reader = Reader(index, settings.policy)

    def __call__(self, job: list[Piece]) -> list[Part]:
        parts: list[Part] = []
        for piece in job:
            try:
                parts += self._parts(piece)
            except CatalogueError:
                raise
            except InputError as error:
                parts.append(Part(piece.number, piece.line, error=str(error)))
            except Exception as error:  # one strange file must not end the scan of a million
                parts.append(Part(piece.number, piece.line, error=f"{_place(piece)}: {type(error).__name__}: {error}"))
        return parts

    def _parts(self, piece: Piece) -> Iterator[Part]:
        content = piece.content
        if isinstance(content, InputError):
            raise content
        if content is None:
            with warnings.catch_warnings(record=True, action="ignore") as caught:
                warnings.simplefilter("always", UnreadPagesWarning)
                content = read_text(piece.file.path, self._settings.encoding)
            yield Part(piece.number, None, warnings=[str(warning.message) for warning in caught])
        with naming(_place(piece)):
            if piece.line and isinstance(content, str):
                content, fields, nested = split_record(content)
                metadata = nested | {key: value for key, value in fields.items() if value not in (None, "")}
            else:
                metadata = {"source": piece.file.name, "title": PurePath(piece.file.name).stem}
            for block in [content] if isinstance(content, Block) else blocks([content]):
                yield self._read(piece, block, metadata)

    def _read(self, piece: Piece, block: Block, metadata: dict[str, Any]) -> Part:
        part, passage = Part(piece.number, piece.line), Passage(block.text, metadata)
        whole = self._reader.read(piece.file.name, passage)
        # The context's own edges may cut a notice in two, so each is left to the block where it starts.
        reading = replace(whole, notices=[one for one in whole.notices if not one.span or block.owns(one.span[0])])
        [examined] = examine([reading], self._policy)
        for claim in examined.limited:
            if claim.rule == "index" and claim.span[0] < block.end and claim.span[1] > block.start:
                part.passages.append(_passage(claim, block))
        for reason in examined.reasons:
            if reason.code == "notice_reported":
                part.warnings.append(f"{_place(piece)}: has a notice, which the policy only reports")
            elif reason.rule != "index":
                part.notices += self._notices(reason, reading, block)
        if piece.line:
            part.record = None if metadata.get("id") is None else str(metadata["id"])
            part.source = _document_named(metadata)
        if part.source:
            part.unspoken, part.covering = _is_unspoken(reading), self._covering(reading, block)
        if self._settings.duplicates:
            part.hashed = hashed(block, whole, self._settings.repeat_words)
        return part

    def _covering(self, reading: Reading, block: Block) -> Finding | None:
        """Judged for some other chunk, since this one may be a bare footer, or marked."""
        if not reading.notices:
            return None
        other = Passage(_ANY_TEXT, {**reading.passage.metadata, RIGHTS_KEY: None})
        [examined] = examine([Reading(reading.where, other, False, notices=reading.notices)], self._policy)
        reasons = (reason for reason in examined.reasons if reason.code == "protected_text")
        return next((notice for reason in reasons for notice in self._notices(reason, reading, block)), None)

    def _notices(self, reason: Reason, reading: Reading, block: Block) -> Iterator[Finding]:
        """The policy has found the text protected. These are the grounds."""
        work = reason.work
        assert work
        if reason.rule == "mark":
            yield Finding("mark", None, None, None, None, {"rights": work.rights})
            return
        for notice in reading.notices:
            rights = "owned" if self._policy.owns(notice.holder) else notice.status
            if self._policy.limits_for(replace(work, rights=rights, holder=notice.holder or work.holder)):
                source = {"rights": rights, "holder": notice.holder, "year": notice.year, "licence": notice.licence}
                finding = Finding("notice", None, None, None, None, source)
                yield _placed(finding, block, *notice.span) if notice.span else finding


def _place(piece: Piece) -> str:
    return f"{piece.file.name}: line {piece.line}" if piece.line else piece.file.name


def _placed(finding: Finding, block: Block, start: int, end: int) -> Finding:
    line, excerpt = block.line_at(start), block.excerpt(start, end)
    return replace(finding, line=line, start=block.offset + start, end=block.offset + end, excerpt=excerpt)


def _passage(claim: Claim, block: Block) -> tuple[Claim, Finding]:
    assert claim.match
    work, (start, end) = claim.work, claim.span
    source = {"work": work.id, "title": work.title, "author": work.author, "rights": work.rights}
    match = replace(claim.match, start=block.offset + start, end=block.offset + end)
    return replace(claim, match=match), _placed(Finding("passage", None, None, None, None, source), block, start, end)


def _document_named(metadata: dict[str, Any]) -> str | None:
    """Data sets also use "source" for a label such as "web", which one notice must not condemn whole."""
    label = metadata.get("source")
    if isinstance(label, str) and not re.search(r"[/\\]", label):
        named = PurePath(label.strip())
        if not (named.suffix and format_of(named)):
            return source_of({**metadata, "source": None})
    return source_of(metadata)


def _is_unspoken(reading: Reading) -> bool:
    if reading.notices or marked_rights(reading.passage.metadata):
        return False
    if not reading.matches:
        return True
    [examined] = examine([replace(reading, notices=[Notice("restricted")])], Policy())
    return any(claim.rule == "notice" for claim in examined.claims)
