"""JSON Lines: one work to a line, streamed."""

import hashlib
import io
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
from guardrail.files.disk import MAX_TEXT_BYTES, check_size, codec_for
from guardrail.files.fields import as_key, work_fields
from guardrail.files.formats import JSON_LINES
from guardrail.types import Entry

_MAX_FAULTS = 20
_RECORD = re.compile(rf"(.*?(?:{'|'.join(map(re.escape, JSON_LINES))}))#", re.IGNORECASE | re.DOTALL)


def file_of(source: str) -> str:
    """The file that a work came from: its source, less the "#key" of a record."""
    return record[1] if (record := _RECORD.match(source)) else source


def read_records(path: Path, encoding: str | None, file: Entry) -> Iterator[tuple[str, Entry]]:
    """Yield each good line's key and entry, with `file` filling gaps; then raise an InputError naming bad lines."""
    title_counts = cache(lambda: _count_titles(path, encoding))  # a second pass, so only if a record needs it
    seen: dict[str | None, tuple[int, int]] = {}
    faults: list[str] = []
    for number, line in _lines(path, encoding):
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
        more = f"; and {len(faults) - _MAX_FAULTS:,} more bad lines" if len(faults) > _MAX_FAULTS else ""
        raise InputError("; ".join(faults[:_MAX_FAULTS]) + more)
    if not seen:
        raise InputError("holds no records")


def _lines(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    with path.open("rb") as raw, io.TextIOWrapper(raw, codec_for(raw.peek(4), encoding)) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_TEXT_BYTES + 1), ""), 1):
            check_size(len(line), MAX_TEXT_BYTES, f"reading stopped at line {number}, which is")
            if not line.isspace():
                yield number, line.strip().lstrip("\ufeff")  # files joined with cat keep their marks


def _parse(line: str) -> dict[str, Any]:
    """A line as keyword arguments for an Entry."""
    record = _load(line)
    text = record.pop("text", None)
    if not isinstance(text, str) or not text.strip():
        raise InputError('has no "text"')
    nested = record.pop("metadata") if isinstance(record.get("metadata"), dict) else {}
    fields = work_fields(record)
    if type(fields["metadata"].get("id", "")) not in (str, int):
        raise InputError("id must be text or a whole number")
    return fields | {"text": text, "metadata": nested | fields["metadata"], "id": fields["metadata"].get("id")}


def _load(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
        if "\\ud" in line or "\\uD" in line:  # half a surrogate pair parses, but could not be stored
            json.dumps(record, ensure_ascii=False).encode()
    except UnicodeError as error:
        raise InputError("holds half a surrogate pair") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not JSON ({getattr(error, 'msg', error)})") from error
    if not isinstance(record, dict):
        raise InputError("is not a JSON object")
    return {as_key(key): value for key, value in record.items()}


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
    for _, line in _lines(path, encoding):
        with suppress(InputError):  # the main pass names it
            counts[_parse(line).get("title", "")] += 1
    return counts


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
