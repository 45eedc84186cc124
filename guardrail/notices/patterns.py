"""A short way to write wordings as regular expressions, compiled on first use."""

import re
import unicodedata
from functools import cached_property

_GAP = r"[^\w.!?。]"
_SHORTHAND = r"~(\d+) | \?| |[à-ÿ]"
_every_pattern: list["Pattern"] = []


class Pattern:
    """A regular expression that costs nothing until it is used."""

    def __init__(self, source: str) -> None:
        self.source = source
        _every_pattern.append(self)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def after(self, text: str, position: int, reach: int = 200) -> re.Match[str] | None:
        """The match that starts at `position`."""
        return self.regex.match(text, position, position + reach)

    def before(self, text: str, position: int, reach: int = 80) -> re.Match[str] | None:
        """The first match in the characters before `position`; end the pattern in \\Z to make it adjoin."""
        return self.regex.search(text, max(0, position - reach), position)


class Wording(Pattern):
    """A pattern over lower-case text, in which accents are optional.

    A space stands for whatever may part two words of a sentence (line breaks, commas, comment marks), and `~3 ` for
    up to three other words. Every repeat is bounded, which keeps matching linear.
    """

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(re.sub(_SHORTHAND, _expand, self.source))


def compile_all() -> list[re.Pattern[str]]:
    return [pattern.regex for pattern in _every_pattern]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def unaccented(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0]


def _expand(shorthand: re.Match[str]) -> str:
    if shorthand[1]:
        return rf"(?:\w{{1,30}}+{_GAP}{{1,40}}+){{0,{shorthand[1]}}}?"
    if shorthand[0] == " ":
        return _GAP + "{1,40}+"
    if shorthand[0] == " ?":
        return _GAP + "{0,40}+"
    return f"[{shorthand[0]}{unaccented(shorthand[0])}]"
