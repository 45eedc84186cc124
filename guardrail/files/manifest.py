"""Manifests: CSV or TSV tables of files, as spreadsheets save them."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from guardrail.errors import InputError
from guardrail.files.disk import MAX_TEXT_BYTES, check_file, decode, naming, read_bytes
from guardrail.files.fields import as_key, work_fields
from guardrail.files.sources import Source, StrPath

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 50
_WORKBOOKS = {".xlsx", ".xls", ".ods", ".numbers"}


def read_manifest(path: StrPath, encoding: str | None = None) -> list[Source]:
    """The files that a manifest lists, in its order. Any fault in the table is an InputError naming the line."""
    path = Path(path)
    with naming(path):
        check_file(path)
        if path.suffix.lower() in _WORKBOOKS:
            raise InputError("is a workbook; save the sheet as CSV UTF-8")
        lines = list(io.StringIO(decode(read_bytes(path, MAX_TEXT_BYTES), encoding)))
        sources = _sources(lines, path.parent)
        if not sources:
            raise InputError("lists no files")
        return sources


def _sources(lines: list[str], folder: Path) -> list[Source]:
    rows = _rows(lines, *_find_header(lines))
    columns = _columns(*next(rows))
    listed: dict[str, tuple[int, Source]] = {}
    for number, cells in rows:
        with naming(f"line {number}"):
            source = _source(columns, cells, folder)
            first_number, first = listed.setdefault(source.identity, (number, source))
            if replace(source, path=first.path) != first:
                raise InputError(f"{source.path.name} is also on line {first_number}, with different values")
    return [source for _, source in listed.values()]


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
            if any(cells):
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


def _source(columns: list[str], cells: list[str], folder: Path) -> Source:
    if any(cells[len(columns) :]):
        raise InputError("has more cells than the header; put a value that holds the separator in quotation marks")
    row = dict(zip(columns, cells, strict=False))
    file = row.pop("file", "")
    if not file:
        raise InputError("names no file")
    return Source(folder / file.replace("\\", "/"), **work_fields(row))
