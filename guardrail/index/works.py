"""Works as rows."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from guardrail.errors import InputError
from guardrail.index.database import Database
from guardrail.types import KINDS, RIGHTS, Entry, Work, check_choice

MOST_CHARACTERS = 100_000_000

_NAMES = [field.name for field in fields(Work)]
_TITLES, _METADATA = _NAMES.index("other_titles"), _NAMES.index("metadata")
COLUMNS = ", ".join(_NAMES)
EDITABLE = ("title", "other_titles", "author", "holder", "rights", "kind", "url", "metadata")


def from_row(row: Any) -> Work:
    values = list(row)
    titles, metadata = values[_TITLES], values[_METADATA]
    values[_TITLES] = () if titles == "[]" else tuple(json.loads(titles))
    values[_METADATA] = {} if metadata == "{}" else json.loads(metadata)
    return Work(*values)


def to_row(work: Work) -> list[Any]:
    values = {name: getattr(work, name) for name in _NAMES}
    values.update(other_titles=json.dumps(work.other_titles), metadata=json.dumps(work.metadata))
    return list(values.values())


def checked_text(entry: Entry) -> str:
    if not isinstance(entry, Entry):
        raise InputError(f"Each entry must be an Entry(text, title), not {type(entry).__name__}.")
    if not isinstance(entry.text, str):
        raise InputError(f"The text of {entry.title!r} must be a string, not {type(entry.text).__name__}.")
    if len(entry.text) > MOST_CHARACTERS:
        raise InputError(f"{entry.title!r} is over the limit of {MOST_CHARACTERS:,} characters for one work.")
    return entry.text.encode(errors="replace").decode()  # SQLite cannot hold a lone surrogate


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def identify(entry: Entry, text_digest: str) -> str:
    """Without a source the text is part of the identity, so that two works with one title never replace each other."""
    return digest(str(entry.source or f"{entry.title}\n{entry.author}\n{text_digest}"))[:16]


def described(work: Work, entry: Entry) -> Work:
    """What the entry leaves out stays as it was, so that adding a file again does not undo a change of rights."""
    given = {name: value for name in (*EDITABLE, "source") if (value := getattr(entry, name))}
    return edited(work, given)


def as_titles(given: Any) -> tuple[str, ...]:
    """From none, one or several."""
    given = given or ()
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def edited(work: Work, changes: dict[str, Any]) -> Work:
    work = replace(work, **changes)
    if not isinstance(work.title, str) or not work.title.strip():
        raise InputError("A work needs a title.")
    titles, optional = as_titles(work.other_titles), (work.author, work.holder, work.url, work.source)
    for value in (work.title, *titles, *(given for given in optional if given is not None)):
        if not _is_text(value):
            raise InputError(f"{value!r}, in the description of {work.title!r}, is not valid text.")
    check_choice("rights", work.rights, RIGHTS)
    check_choice("kind", work.kind, KINDS)
    try:
        metadata = json.loads(json.dumps(dict(work.metadata or {}), default=str))  # as it will be read back
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The metadata of {work.title!r} must be a mapping that JSON can hold: {error}") from error
    return replace(work, other_titles=titles, metadata=metadata)


def look_up(database: Database, name: str) -> Work:
    if not _is_text(name) or "\0" in name:
        raise InputError(f"{name!r} is not a work, nor the id, file or title of one.")
    for column, value in (
        ("id", name),
        ("source", name),
        ("source", os.path.realpath(name)),
        ("title COLLATE NOCASE", name),
    ):
        found = [from_row(row) for row in database.read(f"SELECT {COLUMNS} FROM works WHERE {column} = ?", value)]
        if len(found) > 1:
            ids = ", ".join(work.id for work in found[:10])
            raise InputError(f"{len(found)} works are called {name!r}. Give an id instead: {ids}")
        if found:
            return found[0]
    raise InputError(f"The index has no work with the id, file or title {name!r}.")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value == value.encode(errors="replace").decode()
