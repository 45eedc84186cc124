"""Reaches the strings inside metadata and provider objects."""

from collections.abc import Callable
from enum import Enum
from typing import Any, TypeVar

from pydantic import BaseModel

from guardrail import InputError

Value = TypeVar("Value")

_DEEPEST = 100


def map_strings(value: Value, change: Callable[[str], str]) -> Value:
    """A copy with each string changed, or the value itself if none did."""
    return _mapped(value, change, 0)  # type: ignore[no-any-return]


def strings_in(value: object) -> list[str]:
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    map_strings(value, note)
    return found


def _mapped(value: Any, change: Callable[[str], str], depth: int) -> Any:
    if isinstance(value, str) and not isinstance(value, Enum):
        return value if (changed := change(value)) == value else changed
    if not isinstance(value, BaseModel | dict | list | tuple):
        return value
    if depth == _DEEPEST:
        raise InputError(f"A value is nested more than {_DEEPEST} levels deep.")
    items: dict[Any, Any] = dict(enumerate(value)) if isinstance(value, list | tuple) else dict(value)
    new = {key: mapped for key, item in items.items() if (mapped := _mapped(item, change, depth + 1)) is not item}
    if not new:
        return value
    if isinstance(value, BaseModel):
        return value.model_copy(update=new)
    items |= new
    return items if isinstance(value, dict) else (list if isinstance(value, list) else tuple)(items.values())
