"""Gathers the corpus on disk as it is read, and then names its near-duplicates and repeats."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from guardrail.scan.findings import EXCERPT, Finding, Settings
from guardrail.scan.hashes import WINDOW, Hashed, sample_of
from guardrail.scan.near import NearDuplicates
from guardrail.scan.pieces import BLOCK
from guardrail.scan.repeats import Repeat, find_repeats
from guardrail.scan.results import Results
from guardrail.scan.sorting import Pile
from guardrail.text import Words

_ROW = 8_000  # characters of stored text
_SCHEMA = """
CREATE TABLE texts (position INTEGER PRIMARY KEY, line INTEGER, text TEXT);
CREATE TABLE extents (document INTEGER PRIMARY KEY, start INTEGER, end INTEGER)"""
_TEXTS = """
SELECT position, line, text FROM texts WHERE position < ?2
AND position >= (SELECT max(position) FROM texts WHERE position <= ?1) ORDER BY position"""


class Duplicates:
    """Documents lie end to end, one character apart, so that one number is a place in one of them."""

    def __init__(self, results: Results, folder: Path, settings: Settings) -> None:
        self._results, self._database, self._folder = results, results.database, folder
        self._database.executescript(_SCHEMA)
        self._near = NearDuplicates(self._database, folder, settings.similarity)
        self._windows = Pile(folder / "windows", WINDOW)
        self._start = self._position = 0
        self._sample = b""

    def add(self, document: int, block: Hashed) -> None:
        text, line, packed, sample = block
        windows = np.frombuffer(bytearray(packed), WINDOW)
        windows["start"] += self._position
        windows["document"] = document
        self._windows.add(windows)
        for at in range(0, len(text), _ROW):
            row = text[at : at + _ROW]
            self._database.execute("INSERT INTO texts VALUES (?, ?, ?)", (self._position + at, line, row))
            line += row.count("\n")
        begun = self._position > self._start
        self._sample = sample_of(np.frombuffer(self._sample + sample, np.uint64)) if begun else sample
        self._position += len(text)

    def end(self, document: int) -> None:
        if self._position > self._start:
            self._near.add(document, self._sample)
            self._database.execute("INSERT INTO extents VALUES (?, ?, ?)", (document, self._start, self._position))
            self._start = self._position = self._position + 1

    def find(self) -> Iterator[tuple[int, Finding]]:
        near = np.zeros(self._results.documents + 1, bool)
        for document, original, similarity in self._near.find():
            near[document] = True
            yield document, self._near_duplicate(document, original, similarity)
        for repeat in find_repeats(self._windows, near, self._folder):
            yield repeat.document, self._repeat(repeat)

    def _near_duplicate(self, document: int, original: int, similarity: float) -> Finding:
        (start, end), (first, last) = self._extent(document), self._extent(original)
        source = self._place(original, first) | {"similarity": round(similarity, 3)}
        excerpts = self._text(start, min(end, start + EXCERPT)), self._text(first, min(last, first + EXCERPT))
        return Finding("near_duplicate", 1, 0, end - start, None, source, *excerpts)

    def _repeat(self, repeat: Repeat) -> Finding:
        start, end, first, document, first_document = repeat
        words = sum(Words.of(self._text(at, min(at + BLOCK, end))).count for at in range(start, end, BLOCK))
        offset, shown = self._extent(document)[0], min(end - start, EXCERPT)
        first_end = min(first + shown, self._extent(first_document)[1])
        excerpts = self._text(start, start + shown), self._text(first, first_end)
        source = self._place(first_document, first)
        return Finding("repeat", self._line(start), start - offset, end - offset, words, source, *excerpts)

    def _place(self, document: int, position: int) -> dict[str, Any]:
        start = position - self._extent(document)[0]
        return self._results.place(document, self._line(position)) | {"start": start}

    def _extent(self, document: int) -> tuple[int, int]:
        [(start, end)] = self._database.execute("SELECT start, end FROM extents WHERE document = ?", (document,))
        return start, end

    def _text(self, start: int, end: int) -> str:
        rows = self._database.execute(_TEXTS, (start, end)).fetchall()
        return "".join(text for _, _, text in rows)[start - rows[0][0] : end - rows[0][0]]

    def _line(self, at: int) -> int:
        [(position, line, text)] = self._database.execute(_TEXTS, (at, at + 1))
        return int(line + text.count("\n", 0, at - position))
