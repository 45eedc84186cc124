"""What a scan found, in a scratch database, so that memory does not grow with it."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from guardrail.files.formats import format_of
from guardrail.scan.findings import File, Finding, Kind
from guardrail.scan.lines import SourceLines

_SCHEMA = """
PRAGMA page_size = 65536;
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE documents (
    number INTEGER PRIMARY KEY, file INTEGER, line INTEGER, record TEXT, source TEXT, unspoken INTEGER);
CREATE TABLE findings (file INTEGER, document INTEGER, start INTEGER, kind TEXT, finding TEXT);
CREATE TABLE coverings (file INTEGER, source TEXT, notice TEXT, PRIMARY KEY (file, source));
CREATE TABLE bad_lines (file INTEGER, line INTEGER, PRIMARY KEY (file, line));
CREATE INDEX findings_in_order ON findings (file, document, start)"""
_COVERED_CHUNKS = "SELECT number, notice FROM documents JOIN coverings USING (file, source) WHERE unspoken"


class Results:
    def __init__(self, files: Sequence[File], folder: Path, encoding: str | None) -> None:
        self.files = files
        self.documents = 0
        self.counts: Counter[Kind] = Counter()
        self.flagged: set[int] = set()  # files with findings
        self.unread: set[int] = set()  # files that could not be read to their end
        self.bad_lines: Counter[int] = Counter()  # by file
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.database = sqlite3.connect(folder / "results.sqlite")
        self.database.executescript(_SCHEMA)
        self._lines = SourceLines(encoding)

    def close(self) -> None:
        self.database.close()

    def add_document(self, file: int, line: int | None, record: str | None, source: str | None, unspoken: bool) -> None:
        """Its number is `documents` before the call."""
        row = self.documents, file, line, record, source, unspoken
        self.database.execute("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)", row)
        self.documents += 1

    def add(self, document: int, finding: Finding) -> None:
        """The finding's line is one of the document's text, and becomes one of its file."""
        file, record_line, record = self._document(document)
        line = self._line(file, record_line, finding.line) or self._lines.find(self.files[file].path, finding.excerpt)
        stored = json.dumps(vars(replace(finding, line=line, record=record)))
        row = file, document, finding.start, finding.kind, stored
        self.database.execute("INSERT INTO findings VALUES (?, ?, ?, ?, ?)", row)
        self.counts[finding.kind] += 1
        self.flagged.add(file)

    def add_bad_line(self, file: int, line: int) -> None:
        self.database.execute("INSERT INTO bad_lines VALUES (?, ?)", (file, line))
        self.bad_lines[file] += 1

    def bad_lines_of(self, file: int) -> Iterator[int]:
        return (
            line for (line,) in self.database.execute("SELECT line FROM bad_lines WHERE file = ? ORDER BY 1", (file,))
        )

    def add_covering(self, file: int, line: int | None, source: str | None, notice: Finding) -> None:
        covered = Finding("notice", None, None, None, None, notice.source | {"line": line}, "", notice.excerpt)
        row = file, source, json.dumps(vars(covered))
        self.database.execute("INSERT OR IGNORE INTO coverings VALUES (?, ?, ?)", row)

    def cover_chunks(self) -> None:
        """As in the guard, a notice in one chunk covers those chunks of the same document that have none."""
        for document, stored in self.database.execute(_COVERED_CHUNKS):
            self.add(document, Finding(**json.loads(stored)))

    def place(self, document: int, line: int) -> dict[str, Any]:
        file, record_line, record = self._document(document)
        return {"path": self.files[file].name, "line": self._line(file, record_line, line), "record": record}

    def findings(self, file: int) -> Iterator[Finding]:
        query = "SELECT finding FROM findings WHERE file = ? ORDER BY document, start, rowid"
        return (Finding(**json.loads(stored)) for (stored,) in self.database.execute(query, (file,)))

    def by_file(self) -> Iterator[tuple[File, Iterator[Finding]]]:
        return ((self.files[number], self.findings(number)) for number in sorted(self.flagged))

    def _document(self, document: int) -> tuple[int, int | None, str | None]:
        [(file, line, record)] = self.database.execute(
            "SELECT file, line, record FROM documents WHERE number = ?", (document,)
        )
        return file, line, record

    def _line(self, file: int, record_line: int | None, text_line: int | None) -> int | None:
        return record_line or (text_line if format_of(self.files[file].path) == "plain" else None)
