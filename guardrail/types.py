"""The values that pass between layers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Span = tuple[int, int]
NoticeStatus = Literal["restricted", "open", "public_domain", "none"]

RIGHTS = ("restricted", "owned", "licensed", "open", "public_domain")
KINDS = ("prose", "news", "code", "lyrics", "poem", "script")
LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "ru", "zh", "ja", "ko")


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
