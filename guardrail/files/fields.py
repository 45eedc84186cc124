"""What a manifest row or a JSON Lines record says about a work."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from guardrail.errors import InputError
from guardrail.text.identity import as_key
from guardrail.types import KINDS, RIGHTS

_TEXT_FIELDS = ("title", "author", "holder", "url")
_CHOICES = {"rights": RIGHTS, "kind": KINDS}
_TITLE_SEPARATOR = re.compile(r"[|\n]|;(?!\s*or\b)")  # "Frankenstein; or, The Modern Prometheus" is one title
_SMALL_WORDS = {"a", "an", "and", "as", "at", "but", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"}


def work_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    """Checked keyword arguments for a Source or an Entry. Blanks are left out and unknown keys become metadata."""
    fields: dict[str, Any] = {"metadata": {}}
    for key, value in row.items():
        if value is None or value == [] or (isinstance(value, str) and not value.strip()):
            continue
        if key in _TEXT_FIELDS:
            fields[key] = ", ".join(_texts(key, value))
        elif key in _CHOICES:
            fields[key] = _choice(key, value)
        elif key == "other_titles":
            fields[key] = tuple(_texts(key, _TITLE_SEPARATOR.split(value) if isinstance(value, str) else value))
        else:
            fields["metadata"][key] = value
    return fields


def title_from_name(stem: str) -> str:
    """A title made from a file name: "pride-and-prejudice" gives "Pride and Prejudice"."""
    words = stem.replace("_", " ").split()
    if " " not in stem:  # beside real spaces, a hyphen belongs to the title
        words = " ".join(words).replace("-", " ").split()
    inner = range(1, len(words) - 1)
    keep = (not word.islower() or (at in inner and word in _SMALL_WORDS) for at, word in enumerate(words))
    return " ".join(word if kept else word.capitalize() for word, kept in zip(words, keep, strict=True)) or stem


def _texts(key: str, value: Any) -> Iterable[str]:
    items = value if isinstance(value, list) else [value]
    if any(type(item) not in (str, int, float) for item in items):
        raise InputError(f"{key} must be text")
    return filter(None, (" ".join(str(item).replace("\0", " ").split()) for item in items))


def _choice(key: str, value: Any) -> str:
    choice = as_key(str(value))
    if choice not in _CHOICES[key]:
        raise InputError(f"{key} is {str(value)[:60]!r}; use one of {', '.join(_CHOICES[key])}")
    return choice
