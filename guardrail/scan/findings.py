"""What a scan is asked, and what it answers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from guardrail.policy import Policy

Kind = Literal["passage", "notice", "mark", "repeat", "near_duplicate"]

PROTECTED: tuple[Kind, ...] = ("passage", "notice", "mark")
CUT_OUT: tuple[Kind, ...] = ("passage", "repeat")  # the other kinds stand for their whole document
EXCERPT = 1_000  # characters


@dataclass(frozen=True, kw_only=True)
class Settings:
    index: str | None = None
    policy: Policy = field(default_factory=Policy)
    encoding: str | None = None
    duplicates: bool = False
    repeat_words: int = 50
    similarity: float = 0.8
    jobs: int = 1


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # what reports and the policy call it; a cleaned copy keeps its original's


@dataclass(frozen=True)
class Finding:
    """`start:end` counts characters of the document's text: a file's as it was read, or a record's."""

    kind: Kind
    line: int | None
    start: int | None  # None when it was read from metadata
    end: int | None
    words: int | None
    source: dict[str, Any]  # the work, the notice, or the first copy
    excerpt: str = ""
    source_excerpt: str = ""
    record: str | None = None  # a JSON Lines record's id
