"""Manifests: CSV or TSV tables of files, as spreadsheets save them."""

import csv
import io
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from guardrail.errors import InputError
from guardrail.files.disk import MAX_TEXT_BYTES, check_file, decode, naming, read_bytes
from guardrail.files.fields import work_fields
from guardrail.files.sources import NO_FILE, Source, StrPath
from guardrail.text.identity import as_key

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 50
_WORKBOOKS = {".xlsx", ".xls", ".ods", ".numbers"}


def read_manifest(*paths: StrPath, encoding: str | None = None) -> list[Source]:
    """The files that manifests list, in order. A bad row gives a Source with a `fault`; a bad table raises."""
    listed: dict[str, tuple[str, Source]] = {}
    for path in map(Path, paths):
        with naming(path, "--manifest-encoding"):
            rows = list(_sources(path, encoding))
            if not rows:
                raise InputError("lists no files")
        for place, source in rows:
            first_place, first = listed.setdefault(source.key, (place, source))
            if replace(source, path=first.path) != first:  # either could be right, so neither is used
                fault = f"{place}: {source.path.name} is also at {first_place}, with different values"
                listed[source.key] = first_place, replace(first, fault=first.fault or source.fault or fault)
    return [source for _, source in listed.values()]


def _sources(path: Path, encoding: str | None) -> Iterator[tuple[str, Source]]:
    check_file(path)
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError("is a workbook; save the sheet as CSV UTF-8")
    lines = list(io.StringIO(decode(read_bytes(path, MAX_TEXT_BYTES), encoding)))
    rows = _rows(lines, *_find_header(lines))
    columns = _columns(*next(rows))
    for number, cells in rows:
        place, row = f"{path}: line {number}", dict(zip(columns, cells, strict=False))
        file = NO_FILE
        try:
            file = _file(path.parent, row.pop("file", ""))
            if any(cells[len(columns) :]):
                raise InputError("has more cells than the header; put a value that holds the separator in quotes")
            yield place, Source(file, encoding=row.pop("encoding", "") or None, **work_fields(row))
        except InputError as error:
            yield place, Source(file, fault=f"{place}: {error}")


def _file(folder: Path, name: str) -> Path:
    if not name:
        raise InputError("names no file")
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        raise InputError(f"{name} cannot be opened in this locale; set PYTHONUTF8=1") from None
    return folder / name.replace("\\", "/")


def _find_header(lines: list[str]) -> tuple[int, str]:
    """The first line that has a "file" cell, and the separator that gives it one."""
    declared = lines[0].strip('"\n').lower() if lines else ""
    separators = declared[4] if declared.startswith("sep=") and len(declared) > 4 else _SEPARATORS
    for at, line in enumerate(islice(lines, _HEADER_SEARCH_LINES)):
        for separator in separators:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
            if "file" in map(as_key, cells):
                return at, separator
    raise InputError(f'has no header with a "file" column in its first {_HEADER_SEARCH_LINES} lines')


def _rows(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, each with the line it starts on."""
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not (cells[0].startswith("```") and len(cells) == 1):  # pasted from a chat
                yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number}: {error}; check the quotation marks") from error


def _columns(number: int, header: list[str]) -> list[str]:
    columns = [as_key(cell) or f"column_{at}" for at, cell in enumerate(header, 1)]
    name, count = Counter(columns).most_common(1)[0]
    if count > 1:
        raise InputError(f"line {number}: the column {name!r} is there {count} times")
    return columns
