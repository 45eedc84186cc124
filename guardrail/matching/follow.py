"""Follows a copy along its source, across changed, dropped and added words.

Every decision rests on the text so far, never on what comes later, so chunking cannot change the result.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from guardrail.text.words import Words

_GAP_HALVES = 8  # a copy survives four differing words...
_CONFIRM_HALVES = 6  # ...if three then agree
_SPELT_GAP_LETTERS = 12
_MOST_GAP_LETTERS = 80
_AHEAD = 256  # source tokens at hand for each step; never fewer than the letters compared
_STEP = 256


@dataclass(slots=True)
class Stretch:
    """Tokens `first:end` of the text, which equal the source from its token `source_first` on."""

    first: int
    end: int
    source_first: int
    confirmed: int  # the text's length when this became known


class Follower:
    def __init__(self, text: Words, at: int, source: Words, source_at: int, reach: Callable[[int], None]) -> None:
        self._text, self._source, self._reach = text, source, reach
        self.at, self.source_at = at, source_at  # where the agreement ends
        self.stretches = [Stretch(at, at, source_at, at)]
        self.alive = True
        self.undecided = at  # the first token that more text could add to the copy
        self._resumptions: list[tuple[bytes, int]] | None = None

    def advance(self) -> None:
        while self.alive and (self._resumptions is not None or self._agree()) and self._resume():
            pass

    def _agree(self) -> bool:
        """Moves over equal letters. True at a difference, False at the end of the text."""
        text, source = self._text, self._source
        start, source_start, length = text.bounds[self.at], source.bounds[self.source_at], 0
        while True:
            self._reach(bisect_left(source.bounds, source_start + length, self.source_at) + _AHEAD)
            mine = text.letters[start + length : start + length + _STEP]
            equal = _equal_length(mine, source.letters[source_start + length : source_start + length + len(mine)])
            length += equal
            if equal < _STEP:
                break
        self._move_to_shared_boundary(length)
        self.undecided = self.at
        return equal < len(mine)

    def _move_to_shared_boundary(self, length: int) -> None:
        bounds, source_bounds = self._text.bounds, self._source.bounds
        shift = source_bounds[self.source_at] - bounds[self.at]
        for end in range(bisect_right(bounds, bounds[self.at] + length, self.at) - 1, self.at, -1):
            source_end = bisect_left(source_bounds, bounds[end] + shift, self.source_at)
            if source_bounds[source_end] == bounds[end] + shift:
                self.at, self.source_at = end, source_end
                self.stretches[-1].end = end
                return

    def _resume(self) -> bool:
        """Looks for the place where text and source agree again. False if there is none, or none yet."""
        text = self._text
        if self._resumptions is None:
            self._resumptions = self._ways_to_resume()
        first = self.undecided
        while _within_gap(text, self.at, first):
            self.undecided = first
            rest = bytes(text.letters[text.bounds[first] : text.bounds[first] + _STEP])
            if not rest:
                return False
            for letters, source_first in self._resumptions:
                if rest.startswith(letters):
                    end = bisect_left(text.bounds, text.bounds[first] + len(letters), first)
                    if text.bounds[end] == text.bounds[first] + len(letters):
                        self.stretches.append(Stretch(first, first, source_first, end))
                        self.at, self.source_at, self._resumptions = first, source_first, None
                        return True
                elif letters.startswith(rest):
                    return False
            first += 1
        self.alive = False
        return False

    def _ways_to_resume(self) -> list[tuple[bytes, int]]:
        source, ways, first = self._source, [], self.source_at
        while first < len(source) and _within_gap(source, self.source_at, first):
            end = bisect_left(source.halves, source.halves[first] + _CONFIRM_HALVES, first)
            if end <= len(source) and source.bounds[end] - source.bounds[first] <= _STEP:
                ways.append((bytes(source.letters[source.bounds[first] : source.bounds[end]]), first))
            first += 1
        return ways


def _within_gap(words: Words, first: int, end: int) -> bool:
    letters = words.bounds[end] - words.bounds[first]
    return letters <= _SPELT_GAP_LETTERS or (
        letters <= _MOST_GAP_LETTERS and words.halves[end] - words.halves[first] <= _GAP_HALVES
    )


def _equal_length(one: bytearray, other: bytearray) -> int:
    if one == other:
        return len(one)
    difference = int.from_bytes(one[: len(other)]) ^ int.from_bytes(other)
    return len(other) - (difference.bit_length() + 7) // 8
