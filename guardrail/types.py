"""The values that pass between layers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from guardrail.errors import InputError

Span = tuple[int, int]
NoticeStatus = Literal["restricted", "open", "public_domain", "none"]

RIGHTS = ("restricted", "owned", "licensed", "open", "public_domain")
KINDS = ("prose", "news", "code", "lyrics", "poem", "script")
LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "ru", "zh", "ja", "ko")

MOST_TEXT = 20_000_000  # characters in one searched text, request or answer


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{value!r} is not a value of {name}. Choose from: {', '.join(choices)}.")


def check_text(name: str, text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"The {name} must be a string, not {type(text).__name__}.")
    if len(text) > MOST_TEXT:
        raise InputError(f"The {name} has {len(text):,} characters, over the limit of {MOST_TEXT:,}.")
    return text


@dataclass(frozen=True)
class Passage:
    """A retrieved text and its metadata."""

    text: str
    metadata: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    """A work to be added to an index. `source` identifies it: a later entry with that source replaces it."""

    text: str
    title: str
    source: str | None = None
    other_titles: tuple[str, ...] = ()
    author: str | None = None
    holder: str | None = None
    rights: str | None = None
    kind: str | None = None
    url: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Work:
    """A work in the index, or one known only from a request. `id` stays the same when its text is replaced."""

    id: str
    title: str | None = None
    other_titles: tuple[str, ...] = ()
    author: str | None = None
    holder: str | None = None
    rights: str = "restricted"
    kind: str = "prose"
    url: str | None = None
    source: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, compare=False)
    words: int = 0


@dataclass(frozen=True)
class Notice:
    """What a text says about its own rights."""

    status: NoticeStatus = "none"
    licence: str | None = None
    holder: str | None = None
    year: int | None = None
    span: Span | None = None  # None when it was read from metadata
    confidential_only: bool = False  # restricted by a confidentiality footer and nothing else
    needs_credit: bool = False  # an open licence that asks for attribution


@dataclass(frozen=True)
class Intent:
    """What the request head reads in a request."""

    risk: float  # probability that it asks for a copy
    copy: bool  # the risk is at or over the head's threshold
    plainly_ordinary: bool  # the risk is far below it
    continues: bool  # if it is a copy request, it wants text that follows, not the text at hand
    carries: bool  # it is about text that it brings along, not about retrieved or named text
    follow_up: bool  # it only says "go on" or "yes please", so it means what the turn before meant
    language: str  # of the instruction, one of LANGUAGES


@dataclass(frozen=True)
class Match:
    """Characters `start:end` of a text copy characters `work_start:work_end` of a work."""

    work: Work
    start: int
    end: int
    words: int
    work_start: int
    work_end: int
    reworded: bool = False


@dataclass(frozen=True)
class Mention:
    """Characters `start:end` of a text name a work, by its title or only by its author."""

    work: Work
    start: int
    end: int
    by_title: bool = True
