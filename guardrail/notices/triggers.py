"""Finds the few places in a text where a rule could match, at a cost that hardly grows with the number of rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import AnyStr

import numpy as np
from numpy.typing import NDArray

from guardrail.notices.cues import Rule
from guardrail.notices.patterns import unaccented
from guardrail.types import Span

_REACH = 260  # how far a match may run on either side of its trigger
_LONG = 3000  # characters; NumPy is quicker above this
_PIECE = 1 << 16  # characters looked at in one go, which bounds working memory


class Triggers:
    def __init__(self, rules: Iterable[Rule], terms: set[str]) -> None:
        self._terms = terms
        self._rules: dict[str, list[Rule]] = defaultdict(list, {term: [] for term in terms})
        for rule in rules:
            for trigger in rule.triggers:
                self._rules[trigger].append(rule)
        self._words = frozenset(trigger.encode() for trigger in self._rules if trigger.isascii())
        self._outlines = np.zeros(1 << 16, bool)
        self._outlines[_outlines(b" %b " % b" ".join(self._words))[2]] = True
        self._signs = [trigger for trigger in self._rules if not trigger.isascii()]
        letters = (unaccented(chr(code).lower()) for code in range(256))
        self._letters_only = bytes(ord(letter if "a" <= letter <= "z" else " ") for letter in letters)

    def find(self, text: str) -> tuple[list[tuple[Rule, Span]], list[int]]:
        """Each triggered rule with the stretches it has to read, which never overlap, and where the terms are."""
        terms: list[int] = []
        places: dict[Rule, list[int]] = defaultdict(list)
        for trigger, positions in self._hits(text):
            terms += positions if trigger in self._terms else ()
            for rule in self._rules[trigger]:
                places[rule] += positions
        windows = [(rule, window) for rule, positions in places.items() for window in _around(positions)]
        return windows, sorted(terms)

    def _hits(self, text: str) -> Iterator[tuple[str, list[int]]]:
        # One byte for each character, so offsets carry over.
        padded = f" {text} ".encode("latin-1", "replace").translate(self._letters_only)
        found = self._in_long(padded) if len(padded) > _LONG else self._in_short(padded)
        yield from ((word.decode(), found[word]) for word in sorted(found))
        if not text.isascii():
            yield from ((sign, _positions(text, sign)) for sign in self._signs if sign[0] in text)

    def _in_short(self, padded: bytes) -> dict[bytes, list[int]]:
        return {word: _positions(padded, b" %b " % word) for word in self._words.intersection(padded.split())}

    def _in_long(self, padded: bytes) -> dict[bytes, list[int]]:
        """The same, looking only at the words that have a trigger's outline."""
        found, offset = defaultdict(list), 0
        while offset < len(padded) - 1:
            end = padded.index(b" ", min(offset + _PIECE, len(padded) - 1))
            starts, stops, outlines = _outlines(piece := padded[offset : end + 1])
            likely = self._outlines.take(outlines).nonzero()[0]
            for start, stop in zip(starts.take(likely).tolist(), stops.take(likely).tolist(), strict=True):
                if (word := piece[start:stop]) in self._words:
                    found[word].append(offset + start - 1)
            offset = end
        return found


def _outlines(padded: bytes) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """Where each word starts and stops, and 16 bits made of its length and three of its letters."""
    letters = np.frombuffer(padded, np.uint8)
    in_word = letters != ord(" ")
    edges = (in_word[1:] != in_word[:-1]).nonzero()[0] + 1
    starts, stops = edges[::2], edges[1::2]
    outlines = stops - starts
    for places in (starts, starts + 1, stops - 1):
        outlines = outlines * 29 + letters.take(places)
    return starts, stops, outlines & 0xFFFF


def _positions(text: AnyStr, needle: AnyStr) -> list[int]:
    found = []
    position = text.find(needle)
    while position >= 0:
        found.append(position)
        position = text.find(needle, position + 1)
    return found


def _around(positions: list[int]) -> list[Span]:
    """Joins windows as it goes, since a hostile text has millions of positions."""
    windows: list[Span] = []
    for position in sorted(positions):
        start = max(0, position - _REACH)
        if windows and start <= windows[-1][1]:
            start = windows.pop()[0]
        windows.append((start, position + _REACH))
    return windows
