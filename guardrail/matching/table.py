"""A hash table from seven-word runs to where they end, in under 7 bytes an entry. It works straight from a file."""

from collections.abc import Iterator
from mmap import mmap
from typing import Self

import numpy as np
from numpy.typing import NDArray

from guardrail.text.grams import Hashes, grams
from guardrail.text.split import Ints
from guardrail.text.words import Words

POSITION_BITS = 25
MOST_POSITIONS = 1 << POSITION_BITS
MOST_WORKS = 16  # kept for one run, so that a footer shared by every work costs no more than a rare phrase

_CHECK_BITS = 16
_POSITION_MASK = MOST_POSITIONS - 1
_HEADER = 8
_SLICE = 1 << 15


def keys(words: Words, position: int) -> Iterator[Hashes]:
    """Hash and position packed in one number, for a work that starts at `position`."""
    for first in range(0, len(words), _SLICE):
        tokens, hashes = grams(words, first, min(first + _SLICE, len(words)))
        yield hashes >> POSITION_BITS << POSITION_BITS | (tokens + position).astype(np.uint64)


class Table:
    """Layout: bucket bits and entry count, where each bucket starts, then each entry's position and check bits."""

    def __init__(self, data: bytes | bytearray | mmap, base: int) -> None:
        self.data, self.base = data, base
        bits, count = np.frombuffer(data, "<u4", 2).tolist()
        self._shift = 64 - bits
        self._buckets = np.frombuffer(data, "<u4", (1 << bits) + 1, _HEADER)
        self._positions = np.frombuffer(data, "<u4", count, _HEADER + self._buckets.nbytes)
        self._checks = np.frombuffer(data, "<u2", count, _HEADER + self._buckets.nbytes + 4 * count)
        self._plain = self._buckets.data, self._positions.data, self._checks.data

    @classmethod
    def build(cls, parts: list[Hashes], work_starts: list[int], base: int = 0) -> Self:
        """Empties `parts`, which come from `keys`, to make room."""
        entries = np.concatenate([np.empty(0, np.uint64), *parts])
        parts.clear()
        entries.sort()
        entries = _thin(entries, np.array(work_starts, np.int64))
        count = len(entries)
        bits = max(count.bit_length() - 3, 4)
        data = bytearray(_HEADER + 4 * ((1 << bits) + 1) + 6 * count)
        np.frombuffer(data, "<u4", 2)[:] = bits, count
        table = cls(data, base)
        table._buckets[:-1] = entries.searchsorted(np.arange(1 << bits, dtype=np.uint64) << table._shift)
        table._buckets[-1] = count
        np.bitwise_and(entries, _POSITION_MASK, out=table._positions, casting="unsafe")
        np.right_shift(entries, table._shift - _CHECK_BITS, out=table._checks, casting="unsafe")
        return table

    def find(self, gram: int) -> list[int]:
        """What `find_all` gives for one hash, without NumPy's fixed cost."""
        buckets, positions, checks = self._plain
        bucket, check = gram >> self._shift, gram >> self._shift - _CHECK_BITS & 0xFFFF
        return [self.base + positions[at] for at in range(buckets[bucket], buckets[bucket + 1]) if checks[at] == check]

    def find_all(self, hashes: Hashes) -> tuple[Ints, Ints]:
        """Which hashes are here, and at which positions. About one in 10,000 is a chance hit."""
        buckets = (hashes >> self._shift).astype(np.intp)
        starts = self._buckets.take(buckets).astype(np.intp)
        sizes = self._buckets.take(buckets + 1) - starts
        asked = np.arange(len(hashes)).repeat(sizes)
        places = np.arange(len(asked)) + (starts + sizes - sizes.cumsum()).take(asked)
        checks = (hashes >> self._shift - _CHECK_BITS).astype(np.uint16)
        hits = np.flatnonzero(self._checks.take(places) == checks.take(asked))
        return asked.take(hits), self._positions.take(places.take(hits)).astype(np.int64) + self.base


def _thin(entries: Hashes, work_starts: Ints) -> Hashes:
    """Keeps a run's first place in each work, and only its first and last few works."""
    repeats = np.flatnonzero((entries[1:] ^ entries[:-1]) < MOST_POSITIONS) + 1
    same_work = _works(entries[repeats], work_starts) == _works(entries[repeats - 1], work_starts)
    keep = np.ones(len(entries), bool)
    keep[repeats[same_work]] = False
    others, half = repeats[~same_work], MOST_WORKS // 2
    hashes = entries[others] >> POSITION_BITS
    span = 2 * half - 1  # `others` lacks each run's first work
    crowded = hashes[span:] == hashes[: max(len(hashes) - span, 0)]
    keep[others[half - 1 : len(others) - half][crowded]] = False
    return entries if keep.all() else entries[keep]


def _works(entries: Hashes, work_starts: Ints) -> NDArray[np.intp]:
    return work_starts.searchsorted((entries & _POSITION_MASK).astype(np.int64), "right")
