"""A cue is one statement about rights; a rule finds cues of one wording."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from guardrail.notices.patterns import Wording
from guardrail.types import NoticeStatus

Kind = Literal["claim", "reservation", "prohibition", "confidential", "licence"]

_NOT_MID_WORD = "(?<![a-z](?=[a-z]))"


@dataclass(slots=True)
class Cue:
    kind: Kind
    start: int
    end: int
    status: NoticeStatus = "restricted"
    licence: str | None = None
    holder: str | None = None
    year: int | None = None
    weak: bool = False  # could be ordinary text, so it counts only beside another cue
    formal: bool = False  # a licence's own standard wording
    aside: bool = False  # about a photo, a font or another part, not about the text


Reader = Callable[[str, re.Match[str]], Cue | None]


class Rule:
    """A wording, the words that every match has one of, and how to read a match against the original text.

    A trigger is a whole word in lower case without accents or digits, or a string of other characters.
    """

    def __init__(self, triggers: str, wording: str, read: Reader) -> None:
        self.triggers = triggers.split()
        self.wording = Wording(f"{_NOT_MID_WORD}(?:{wording}){_NOT_MID_WORD}")
        self.read = read


def plain(kind: Kind) -> Reader:
    return lambda text, match: Cue(kind, *match.span())
