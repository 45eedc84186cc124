"""Follows a copy along its source, across changed, dropped and added words.

Every decision rests on the text so far, never on what comes later, so chunking cannot change the result.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from guardrail.text.words import Words

_GAP_HALVES = 8  # a copy survives four differing words...
_CONFIRM_HALVES = 6  # ...if three then agree
_WIDE_GAP_HALVES = 20  # changes close together, with a word or two of the source between them
_DRIFT_HALVES = 4  # how much longer than the text's gap a wide gap in the source may be
_SPELT_GAP_LETTERS = 12
_MOST_GAP_LETTERS = 80
_STEP = 96  # letters compared at first, and source tokens in which to resume
_LONGEST_STEP = 1024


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
        self._resumptions: list[tuple[bytearray, int, int]] | None = None

    def advance(self) -> None:
        while self.alive and (self._resumptions is not None or self._agree()) and self._resume():
            pass

    def landings(self, more: int) -> list[bytearray]:
        """Within `more` letters, the copy moves on only if a token of the text ends with one of these."""
        if self._resumptions is not None:
            return [letters for letters, _, _ in self._resumptions]
        ways, source, at = self._ways_to_resume(), self._source, self.source_at
        most = len(self._text.letters) - self._text.bounds[self.at] + more
        self._reach(at + most)
        ends = source.bounds[at + 1 : bisect_right(source.bounds, source.bounds[at] + most, at)]
        return [source.letters[source.bounds[at - 1] : end] for end in ends] + [letters for letters, _, _ in ways]

    def _agree(self) -> bool:
        """Moves over equal letters. True at a difference, False at the end of the text."""
        text, source = self._text, self._source
        start, source_start, length, step = text.bounds[self.at], source.bounds[self.source_at], 0, _STEP
        while True:
            mine = text.letters[start + length : start + length + step]
            stop, known = source_start + length + len(mine), -1
            while len(source.letters) < stop and known < len(source):
                known = len(source)
                self._reach(known + 1)
            equal = _equal_length(mine, source.letters[source_start + length : stop])
            length += equal
            if equal < step:
                break
            step = min(2 * step, _LONGEST_STEP)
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
        while self._may_resume_at(first):
            self.undecided = first
            rest = text.letters[text.bounds[first] : text.bounds[first] + _STEP]
            if not rest:
                return False
            gap = text.halves[first] - text.halves[self.at]
            for letters, source_first, least_gap in self._resumptions:
                if gap < least_gap:
                    break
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

    def _may_resume_at(self, first: int) -> bool:
        text, source = self._text, self._source
        if _within(text, self.at, first, _GAP_HALVES):
            return True
        if not _within(text, self.at, first, _WIDE_GAP_HALVES):
            return False
        nearby = {source.token(at) for _, at, _ in self._resumptions or ()}
        foreign = [at for at in range(self.at, first) if text.token(at) not in nearby]
        return sum(text.halves[at + 1] - text.halves[at] for at in foreign) <= _GAP_HALVES

    def _ways_to_resume(self) -> list[tuple[bytearray, int, int]]:
        """The letters that confirm each, its source token, and how wide a gap in the text it needs."""
        source, at, ways = self._source, self.source_at, []
        self._reach(at + _STEP)
        bounds, halves, limit = source.bounds, source.halves, min(at + _STEP, len(source)) + 1
        for first in range(at, limit):
            gap, letters = halves[first] - halves[at], bounds[first] - bounds[at]
            end = bisect_left(halves, halves[first] + _CONFIRM_HALVES, first, limit)
            if gap > _WIDE_GAP_HALVES or letters > _MOST_GAP_LETTERS or end == limit:
                break
            if bounds[end] - bounds[first] <= _STEP:
                least_gap = 0 if gap <= _GAP_HALVES or letters <= _SPELT_GAP_LETTERS else gap - _DRIFT_HALVES
                ways.append((source.letters[bounds[first] : bounds[end]], first, least_gap))
        return ways


def _within(words: Words, first: int, end: int, halves: int) -> bool:
    letters = words.bounds[end] - words.bounds[first]
    return letters <= _SPELT_GAP_LETTERS or (
        letters <= _MOST_GAP_LETTERS and words.halves[end] - words.halves[first] <= halves
    )


def _equal_length(one: bytearray, other: bytearray) -> int:
    if one == other:
        return len(one)
    difference = int.from_bytes(one[: len(other)]) ^ int.from_bytes(other)
    return len(other) - (difference.bit_length() + 7) // 8
