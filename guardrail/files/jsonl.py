"""JSON Lines: one work to a line, streamed."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from guardrail.errors import InputError
from guardrail.files.disk import MAX_TEXT_BYTES, check_size, open_text
from guardrail.files.fields import work_fields
from guardrail.text.identity import as_key
from guardrail.types import Entry

MAX_FAULTS = 20  # bad lines of one file that are named; the rest are counted

_SUFFIXES = (".jsonl", ".ndjson")
_MAX_NESTING = 100
_NO_TEXT = 'has no "text"'
_TOO_DEEP = f"is nested more than {_MAX_NESTING} deep"
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # NaN is how pandas writes a blank
_RECORD = re.compile(rf"(.*?(?:{'|'.join(map(re.escape, _SUFFIXES))}))#", re.IGNORECASE | re.DOTALL)


def is_json_lines(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def file_of(source: str) -> str:
    """The file that a work came from: its source, less the "#key" of a record."""
    return record[1] if (record := _RECORD.match(source)) else source


def read_records(path: Path, encoding: str | None, file: Entry) -> Iterator[tuple[str, Entry]]:
    """Yield each good line's key and entry, with `file` filling gaps; then raise an InputError naming bad lines."""
    title_counts = cache(lambda: _count_titles(path, encoding))  # a second pass, so only if a record needs it
    seen: dict[str | None, tuple[int, int]] = {}
    faults: list[str] = []
    for number, line in read_lines(path, encoding):
        try:
            key, entry = _entry(_parse(line), file, title_counts)
            first_number, first_hash = seen.setdefault(entry.source, (number, hash(line)))
            if first_hash != hash(line):
                raise InputError(f"is the same work as line {first_number}, with different values; give each an id")
        except InputError as error:
            faults.append(f"line {number}: {error}")
        else:
            yield key, entry
    if faults:
        more = f"; and {len(faults) - MAX_FAULTS:,} more bad lines" if len(faults) > MAX_FAULTS else ""
        raise InputError("; ".join(faults[:MAX_FAULTS]) + more)
    if not seen:
        raise InputError("holds no records")


def read_lines(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    started = False
    with open_text(path, encoding) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_TEXT_BYTES + 1), ""), 1):
            check_size(len(line), MAX_TEXT_BYTES, f"reading stopped at line {number}, which is")
            if line := line.lstrip("\ufeff").strip():  # files joined with cat keep their marks
                if not started and (line in ("[", "{") or line.startswith("[{")):
                    raise InputError('is one JSON document; write JSON Lines, one {"text": ...} to a line')
                started = True
                yield number, line


def split_record(line: str) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """A line's text, its other fields, and those under "metadata"."""
    record = _load(line)
    if not isinstance(text := record.pop("text", None), str):
        raise InputError(_NO_TEXT)
    nested = record.pop("metadata") if isinstance(record.get("metadata"), dict) else {}
    return text, record, nested


def with_text(line: str, text: str, ensure_ascii: bool) -> str:
    """A good line with another text. The rest stays to the byte: parsing and writing it would round its numbers."""
    pieces, done, at = [], 0, 0
    while (start := line.find('"', at)) >= 0:  # between two values, only a key has one
        key, at = _DECODER.raw_decode(line, start)
        start = next(place for place in range(at, len(line)) if line[place] not in ": \t")
        _, at = _DECODER.raw_decode(line, start)
        if as_key(key) == "text":
            pieces += [line[done:start], json.dumps(text, ensure_ascii=ensure_ascii)]
            done = at
    return "".join([*pieces, line[done:]])


def _parse(line: str) -> dict[str, Any]:
    """A line as keyword arguments for an Entry."""
    text, record, nested = split_record(line)
    if not text.strip():
        raise InputError(_NO_TEXT)
    fields = work_fields(record)
    return fields | {"text": text, "metadata": nested | fields["metadata"], "id": _id(fields["metadata"].get("id"))}


def _id(value: object) -> object:
    if isinstance(value, float) and value.is_integer():  # pandas writes 7.0 once a column has a gap
        return int(value)
    if value is not None and type(value) not in (str, int):
        raise InputError("id must be text or a whole number")
    return value


def _load(line: str) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line)
        if "\\ud" in line or "\\uD" in line:  # half a surrogate pair parses, but could not be stored
            json.dumps(record, ensure_ascii=False).encode()
    except UnicodeError as error:
        raise InputError("holds half a surrogate pair") from error
    except RecursionError as error:
        raise InputError(_TOO_DEEP) from error
    except ValueError as error:
        raise InputError(f"is not JSON ({getattr(error, 'msg', error)})") from error
    if not isinstance(record, dict):
        raise InputError("is not a JSON object")
    _check_nesting(record)
    return {as_key(key): value for key, value in record.items()}


def _check_nesting(record: dict[str, Any]) -> None:
    level: list[Any] = [record]
    for _ in range(_MAX_NESTING):
        inner = (item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer))
        if not (level := [item for item in inner if isinstance(item, dict | list)]):
            return
    raise InputError(_TOO_DEEP)


def _entry(fields: dict[str, Any], file: Entry, title_counts: Callable[[], Counter[str]]) -> tuple[str, Entry]:
    key, title = fields.pop("id"), fields.get("title")
    if key is None:
        key = title if title and title_counts()[title] == 1 else _digest(fields["text"])
    key = str(key).strip()
    fields["title"] = title or ""
    fields["metadata"] = {**file.metadata, **fields["metadata"]}
    return key, replace(file, source=f"{file.source}#{key}", **fields)


def _count_titles(path: Path, encoding: str | None) -> Counter[str]:
    counts: Counter[str] = Counter()
    for _, line in read_lines(path, encoding):
        with suppress(InputError):  # the main pass names it
            counts[_parse(line).get("title", "")] += 1
    return counts


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
