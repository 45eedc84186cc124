"""What a text is compared with."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from guardrail.errors import InputError
from guardrail.matching.table import MOST_POSITIONS, Table, fingerprints
from guardrail.text.commonplace import commonplace
from guardrail.text.split import Ints
from guardrail.text.words import Words, view
from guardrail.types import RIGHTS, Match, Span, Work

LOOK_BACK = 96  # tokens of a work that a copy is followed backwards from where it was recognised

FindFree = Callable[[str], Sequence[Span]]

_OVERLAP = 64  # tokens read again with a new piece, so that a licence or notice across the join is seen whole


class Source:
    """A work's words from some point on, read further as a copy needs them."""

    def __init__(
        self, work: Work, positions: range, pieces: Iterator[str], find_free: FindFree | None, origin: Span = (0, 0)
    ) -> None:
        self.work = work
        self.positions = positions  # of the whole work
        self.first_token, self.first_char = origin  # of `words`, within the work
        self.words = Words()
        self._pieces = pieces
        self._find_free = find_free
        self._counted = array("q", [0])
        self._uncounted: list[tuple[str, int, int]] = []  # pieces, with the token and character where each ends
        self._tail = ""

    @property
    def counted(self) -> "array[int]":
        """Like `words.halves`, without what belongs to nobody. Most seeds are chance, and never need it."""
        while self._uncounted:
            self._count(*self._uncounted.pop(0))
        return self._counted

    def reach(self, tokens: int) -> None:
        words = self.words
        while len(words) < tokens and (piece := next(self._pieces, None)) is not None:
            words.read(piece)
            self._uncounted.append((piece, len(words), words.size))

    def token_at(self, position: int) -> int:
        return position - self.positions.start - self.first_token

    def match(self, text: Words, first: int, end: int, own_first: int, own_end: int, reworded: bool = False) -> Match:
        """Tokens `first:end` of the text as a match of tokens `own_first:own_end` here."""
        words = (self.counted[own_end] - self.counted[own_first]) // 2
        start, stop = self.first_char + self.words.starts[own_first], self.first_char + self.words.stops[own_end - 1]
        return Match(self.work, text.starts[first], text.stops[end - 1], words, start, stop, reworded)

    def _count(self, piece: str, end: int, size: int) -> None:
        words, known, text = self.words, len(self._counted) - 1, self._tail + piece
        self._tail = text
        if end == known:
            return
        first, offset = max(known - _OVERLAP, 0), size - len(text)
        starts = view(words.starts)[first:end] - offset
        free = list(commonplace(words, first, end, text, starts))
        free += [tuple(starts.searchsorted(span)) for span in self._find_free(text)] if self._find_free else ()
        halves = view(words.halves)[first : end + 1]
        weights = halves[1:] - halves[:-1]
        for start, stop in free:
            weights[start:stop] = 0
        self._counted.frombytes((weights[known - first :].cumsum() + self._counted[-1]).tobytes())
        self._tail = text[words.starts[max(end - _OVERLAP, 0)] - offset :]


class Collection(Protocol):
    """Works laid end to end, so that one number is a place in one of them."""

    @property
    def tables(self) -> Sequence[Table]: ...

    def open(self, position: int) -> Source | None:
        """The work at that position, from `LOOK_BACK` tokens before it or earlier."""

    def rights_at(self, positions: Ints) -> Ints:
        """For each position, where its work's rights stand in `RIGHTS`."""


class RightsMap:
    def __init__(self, works: Iterable[tuple[int, str]]) -> None:
        """From each work's first position and rights, in order."""
        rows = [(0, 0), *((start, RIGHTS.index(rights) if rights in RIGHTS else 0) for start, rights in works)]
        self._starts, self._rights = np.array(rows, np.int64).T.copy()

    def at(self, positions: Ints) -> Ints:
        return np.asarray(self._rights.take(self._starts.searchsorted(positions, "right") - 1))


class TextCollection:
    """Texts held in memory, such as one request's retrieved passages."""

    def __init__(self, texts: Sequence[tuple[Work, str]], find_free: FindFree | None = None) -> None:
        self._texts, self._find_free = texts, find_free
        self._sources: dict[int, Source] = {}
        self._starts = [0]
        hashes = [np.empty(0, np.uint64)]
        for _, text in texts:
            hashes.append(fingerprints(Words.of(text)))
            self._starts.append(self._starts[-1] + len(hashes[-1]))
            if self._starts[-1] > MOST_POSITIONS:
                raise InputError(f"The texts of one request are over the limit of {MOST_POSITIONS:,} words.")
        self.tables = [Table.build(np.concatenate(hashes), self._starts)]
        self._rights = RightsMap(zip(self._starts, (work.rights for work, _ in texts), strict=False))

    def open(self, position: int) -> Source:
        number = bisect_right(self._starts, position) - 1
        if number not in self._sources:
            work, text = self._texts[number]
            positions = range(*self._starts[number : number + 2])
            self._sources[number] = Source(work, positions, iter([text]), self._find_free)
        return self._sources[number]

    def rights_at(self, positions: Ints) -> Ints:
        return self._rights.at(positions)
