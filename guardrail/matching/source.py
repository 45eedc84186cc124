"""What a text is compared with."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np

from guardrail.matching.table import Table, keys
from guardrail.text.commonplace import commonplace
from guardrail.text.grams import Hashes
from guardrail.text.words import Words, view
from guardrail.types import Match, Span, Work

LOOK_BACK = 128  # tokens that a copy is followed backwards from where it was recognised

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
        self.counted = array("q", [0])  # like `words.halves`, without what belongs to nobody
        self._pieces = pieces
        self._find_free = find_free
        self._tail = ""

    def reach(self, tokens: int) -> None:
        while len(self.words) < tokens and (piece := next(self._pieces, None)) is not None:
            self._read(piece)

    def token_at(self, position: int) -> int:
        return position - self.positions.start - self.first_token

    def match(self, text: Words, first: int, end: int, own_first: int, own_end: int, reworded: bool = False) -> Match:
        """Tokens `first:end` of the text as a match of tokens `own_first:own_end` here."""
        words = (self.counted[own_end] - self.counted[own_first]) // 2
        start, stop = self.first_char + self.words.starts[own_first], self.first_char + self.words.stops[own_end - 1]
        return Match(self.work, text.starts[first], text.stops[end - 1], words, start, stop, reworded)

    def _read(self, piece: str) -> None:
        words, known = self.words, len(self.words)
        words.read(piece)
        if len(words) == known:
            return
        first = max(known - _OVERLAP, 0)
        free = commonplace(words, first, len(words))
        if self._find_free:
            text = self._tail + piece
            self._tail = text[-8 * _OVERLAP :]
            for span in self._find_free(text):
                start, stop = view(words.starts)[first:].searchsorted(np.add(span, words.size - len(text)))
                free[start:stop] = True
        weights = np.diff(view(words.halves)[known:]) * ~free[known - first :]
        self.counted.frombytes((weights.cumsum() + self.counted[-1]).tobytes())


class Collection(Protocol):
    """Works laid end to end, so that one number is a place in one of them."""

    @property
    def tables(self) -> Sequence[Table]: ...

    def open(self, position: int) -> Source | None:
        """The work at that position, from `LOOK_BACK` tokens before it or earlier."""


class TextCollection:
    """Texts held in memory, such as one request's retrieved passages."""

    def __init__(self, texts: Sequence[tuple[Work, str]], find_free: FindFree | None = None) -> None:
        self._texts, self._find_free = texts, find_free
        self._sources: dict[int, Source] = {}
        self._starts = [0]
        parts: list[Hashes] = []
        for _, text in texts:
            words = Words.of(text)
            parts += keys(words, self._starts[-1])
            self._starts.append(self._starts[-1] + len(words))
        self.tables = [Table.build(parts, self._starts)]

    def open(self, position: int) -> Source:
        number = bisect_right(self._starts, position) - 1
        if number not in self._sources:
            work, text = self._texts[number]
            positions = range(*self._starts[number : number + 2])
            self._sources[number] = Source(work, positions, iter([text]), self._find_free)
        return self._sources[number]
