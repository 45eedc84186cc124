"""Finds the few places in a text where a rule could match, at a cost that hardly grows with the number of rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from guardrail.notices.cues import Rule
from guardrail.notices.patterns import unaccented
from guardrail.types import Span

_REACH = 260  # how far a match may run on either side of its trigger


class Triggers:
    def __init__(self, rules: Iterable[Rule], terms: set[str]) -> None:
        self._terms = terms
        self._rules: dict[str, list[Rule]] = defaultdict(list, {term: [] for term in terms})
        for rule in rules:
            for trigger in rule.triggers:
                self._rules[trigger].append(rule)
        self._words = frozenset(trigger.encode() for trigger in self._rules if trigger.isascii())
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
        windows = [(rule, window) for rule, positions in places.items() for window in _around(sorted(positions))]
        return windows, sorted(terms)

    def _hits(self, text: str) -> Iterator[tuple[str, list[int]]]:
        # One byte for each character, so offsets carry over.
        letters = text.encode("latin-1", "replace").translate(self._letters_only)
        padded = f" {letters.decode()} "
        for word in sorted(self._words.intersection(letters.split())):
            yield word.decode(), _positions(padded, f" {word.decode()} ")
        if not text.isascii():
            yield from ((sign, _positions(text, sign)) for sign in self._signs if sign[0] in text)


def _positions(text: str, needle: str) -> list[int]:
    found = []
    position = text.find(needle)
    while position >= 0:
        found.append(position)
        position = text.find(needle, position + 1)
    return found


def _around(positions: list[int]) -> list[Span]:
    windows: list[Span] = []
    for position in positions:
        start = max(0, position - _REACH)
        if windows and start <= windows[-1][1]:
            start = windows.pop()[0]
        windows.append((start, position + _REACH))
    return windows
