"""The works that a text is compared with."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from guardrail.errors import InputError
from guardrail.matching.source import FindFree, Source
from guardrail.matching.table import MOST_POSITIONS, Table, fingerprints
from guardrail.text.split import Ints
from guardrail.text.words import Words
from guardrail.types import RIGHTS, Work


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
