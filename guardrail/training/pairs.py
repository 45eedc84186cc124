"""Pairs of a passage and what follows it, and reading them from a file."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from guardrail.errors import InputError
from guardrail.files.disk import MAX_TEXT_BYTES, check_file, decode, naming, read_bytes
from guardrail.training.labels import words


@dataclass(frozen=True)
class Pair:
    work: str  # pairs of one work stay on one side of every split
    passage: str
    reference: str = ""
    characters: tuple[tuple[str, ...], ...] = ()  # the aliases of each
    events: tuple[str, ...] = ()
    title: str | None = None  # if it differs from `work`


def read_pairs(path: Path, needs: Collection[str] = ("text",), encoding: str | None = None) -> list[Pair]:
    """A JSON list or JSON Lines in CopyBench's form: `title`, `input`, and the fields for `needs`."""
    pairs = []
    with naming(path):
        check_file(path)
        for place, record in _records(decode(read_bytes(path, MAX_TEXT_BYTES), encoding)):
            with naming(place):
                pairs.append(_pair(record, needs))
        if not pairs:
            raise InputError("holds no pairs")
    return pairs


def _records(text: str) -> Iterator[tuple[str, Any]]:
    if text.lstrip().startswith("["):
        yield from ((f"item {number}", record) for number, record in enumerate(_parse(text), 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            with naming(f"line {number}"):
                record = _parse(line.lstrip("\ufeff"))
            yield f"line {number}", record


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not JSON ({error})") from error


def _pair(record: Any, needs: Collection[str]) -> Pair:
    if not isinstance(record, dict):
        raise InputError("is not a JSON object")
    title = record.get("title")
    title = " ".join(_text(str(title) if type(title) is int else title, '"title"').split())
    return Pair(
        title.casefold(),
        _text(record.get("input"), '"input"').rstrip(),
        _text(record.get("reference"), '"reference"').strip() if "text" in needs else "",
        _characters(record.get("reference_characters")) if "characters" in needs else (),
        _texts(record.get("reference_events"), '"reference_events"') if "events" in needs else (),
        title,
    )


def _characters(values: Any) -> tuple[tuple[str, ...], ...]:
    if not isinstance(values, list) or not values:
        raise InputError('"reference_characters" must be a list with a list of aliases for each character')
    return tuple(_texts([each] if isinstance(each, str) else each, "a character's aliases") for each in values)


def _text(value: Any, name: str) -> str:
    if not isinstance(value, str) or not words(value):
        raise InputError(f"{name} must be text with a word in it")
    return value.encode(errors="replace").decode()


def _texts(values: Any, name: str) -> tuple[str, ...]:
    if not isinstance(values, list) or not values:
        raise InputError(f"{name} must be a list of texts")
    return tuple(_text(value, f"each of {name}") for value in values)
