"""A hash table from seven-word runs to where they end, in 7.3 bytes an entry. It works straight from a file."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import chain, combinations
from mmap import PAGESIZE, mmap
from typing import Self

import numpy as np
from numpy.typing import NDArray

from guardrail.text.grams import Hashes, grams
from guardrail.text.split import Ints
from guardrail.text.words import Words

POSITION_BITS = 25
MOST_POSITIONS = 1 << POSITION_BITS
MOST_PLACES = 256  # given for one run, the first and the last ones, so that a footer on every work costs little

# From the top, a hash has a key and then a tag. The key times the number of buckets is a bucket and then a check.
_KEY_BITS = 64 - POSITION_BITS
_CHECK_SHIFT = _KEY_BITS - 16
_TAG_BITS = 32 - POSITION_BITS
_TAG_SHIFT, _TAG_MASK = POSITION_BITS - _TAG_BITS, (1 << _TAG_BITS) - 1
_POSITION_MASK = MOST_POSITIONS - 1
_LOAD = 6  # entries in a bucket
_STEPS = (8, 4, 2, 1)  # enough for nearly every bucket
_HEADER = 8
_SLICE = 1 << 15
# Each tag sets three bits of its bucket's sieve, which turns most absent runs away at one memory access.
_TRIPLES = list(combinations(range(32), 3))
_SIEVE_BITS = [sum(1 << bit for bit in _TRIPLES[tag * 1531 % len(_TRIPLES)]) for tag in range(_TAG_MASK + 1)]
_SIEVE_ARRAY = np.array(_SIEVE_BITS, np.uint32)


def fingerprints(words: Words) -> Hashes:
    """For each token, the hash of the run that ends there, or 0."""
    hashes = np.zeros(len(words), np.uint64)
    for first in range(0, len(words), _SLICE):
        tokens, values = grams(words, first, min(first + _SLICE, len(words)))
        hashes[tokens] = values
    return hashes


class Wanted:
    """Hashes, taken apart once for any number of tables."""

    def __init__(self, hashes: Hashes) -> None:
        self.keys = (hashes >> POSITION_BITS).view(np.int64)
        self.tags = (hashes >> _TAG_SHIFT & _TAG_MASK).view(np.int64)
        self.bits = _SIEVE_ARRAY.take(self.tags)


class Table:
    """Layout: the numbers of buckets and entries; buckets' starts; sieves; entries' tags and positions; checks."""

    def __init__(self, data: bytes | bytearray | mmap, base: int) -> None:
        """Raises `ValueError` if the data is not of the size that it states."""
        self.data, self.base = data, base
        self.buckets, self.entries = buckets, entries = np.frombuffer(data, "<u4", 2).tolist()
        if len(data) != _size(buckets, entries) or not buckets:
            raise ValueError("not a table")
        numbers = np.frombuffer(data, "<u4", 2 * buckets + 1 + entries, _HEADER)
        self._starts, self._sieves = numbers[: buckets + 1], numbers[buckets + 1 : 2 * buckets + 1]
        self._places = numbers[2 * buckets + 1 :]
        self._checks = np.frombuffer(data, "<u2", entries, _HEADER + numbers.nbytes)
        self._plain = self._starts.data, self._sieves.data, self._places.data, self._checks.data

    @classmethod
    def build(cls, hashes: Hashes, work_starts: Sequence[int], base: int = 0) -> Self:
        """From the `fingerprints` at each position, which it overwrites to save room."""
        tags = np.empty(len(hashes), np.uint8)
        for part in _slices(len(hashes)):
            tags[part] = hashes[part] >> _TAG_SHIFT & _TAG_MASK
            hashes[part] = hashes[part] >> POSITION_BITS << POSITION_BITS | np.arange(part.start, part.stop, dtype="u8")
        hashes.sort()
        keys = _first_in_each_work(hashes[hashes.searchsorted(np.uint64(MOST_POSITIONS)) :], tags, work_starts)
        table = cls._blank(len(keys) // _LOAD + 1, len(keys), base)
        for part in _slices(len(keys)):
            positions, scaled = _positions(keys[part]), (keys[part] >> POSITION_BITS) * table.buckets
            table._places[part] = tags.take(positions).astype(np.int64) << POSITION_BITS | positions
            table._checks[part] = scaled >> _CHECK_SHIFT
            buckets = (scaled >> _KEY_BITS).view(np.int64)
            table._starts[buckets[0] + 1 : buckets[-1] + 2] += np.bincount(buckets - buckets[0]).astype(np.uint32)
        table._starts.cumsum(out=table._starts)
        table._fill_sieves()
        return table

    def without(self, dropped: Iterable[range]) -> Self:
        """A copy with no entries for those positions."""
        stays = np.ones(MOST_POSITIONS, bool)
        for positions in dropped:
            stays[positions.start - self.base : positions.stop - self.base] = False
        kept = stays[self._places & _POSITION_MASK]
        before = np.zeros(self.entries + 1, np.uint32)
        kept.cumsum(dtype=np.uint32, out=before[1:])
        table = self._blank(self.buckets, int(before[-1]), self.base)
        table._starts[:], table._places[:], table._checks[:] = (
            before[self._starts],
            self._places[kept],
            self._checks[kept],
        )
        table._fill_sieves()
        return table

    def touch(self) -> None:
        """Reads a byte of each page, so that no look-up waits for one to be mapped."""
        np.frombuffer(self.data, np.uint8)[::PAGESIZE].max()

    def find(self, hashes: Iterable[int]) -> list[int]:
        """The positions that `find_all` gives, without NumPy's fixed cost."""
        _, sieves, places, _ = self._plain
        found = []
        for value in hashes:
            scaled, tag = (value >> POSITION_BITS) * self.buckets, value >> _TAG_SHIFT & _TAG_MASK
            bucket, bits = scaled >> _KEY_BITS, _SIEVE_BITS[tag]
            if sieves[bucket] & bits == bits:
                for entry in self._entries(bucket, scaled >> _CHECK_SHIFT & 0xFFFF):
                    if places[entry] >> POSITION_BITS == tag:
                        found.append(self.base + (places[entry] & _POSITION_MASK))
        return found

    def find_all(self, wanted: Wanted) -> tuple[Ints, Ints]:
        """Which hashes are here, and at which positions. About one in a million is a chance hit."""
        scaled = wanted.keys * self.buckets
        asked = (self._sieves.take(scaled >> _KEY_BITS) & wanted.bits == wanted.bits).nonzero()[0]
        scaled = scaled.take(asked)
        hits, entries = self._checked(scaled >> _KEY_BITS, (scaled >> _CHECK_SHIFT).astype(np.uint16))
        asked, places = asked.take(hits), self._places.take(entries)
        tagged = places >> POSITION_BITS == wanted.tags.take(asked)
        return asked[tagged], (places[tagged] & _POSITION_MASK).astype(np.int64) + self.base

    def _checked(self, buckets: Ints, checks: NDArray[np.uint16]) -> tuple[Ints, Ints]:
        """Which buckets have entries with their check, and those entries."""
        at, ends = self._starts.take(buckets).astype(np.int64), self._starts[1:].take(buckets).astype(np.int64)
        for step in _STEPS:  # a binary search in all of them at once
            ahead = np.minimum(at + step, ends)
            at += (ahead - at) * (self._checks.take(ahead - 1) < checks)
        here = self._checks.take(at, mode="clip")
        unsettled = ((at < ends) & (here <= checks)).nonzero()[0]
        at = at.take(unsettled)
        # The rest are in a bucket too full for those steps, or have several entries.
        alone = (here.take(unsettled) == checks.take(unsettled)) & (
            self._checks.take(at + 1, mode="clip") != here.take(unsettled)
        )
        rest = unsettled[~alone]
        more = [self._entries(*pair) for pair in zip(buckets[rest].tolist(), checks[rest].tolist(), strict=True)]
        hits = np.concatenate([unsettled[alone], rest.repeat(list(map(len, more)))])
        return hits, np.concatenate([at[alone], np.fromiter(chain(*more), np.int64)])

    def _entries(self, bucket: int, check: int) -> Sequence[int]:
        starts, _, _, checks = self._plain
        first = bisect_left(checks, check, starts[bucket], starts[bucket + 1])
        end = bisect_right(checks, check, first, starts[bucket + 1])
        if end - first <= MOST_PLACES:
            return range(first, end)
        return [*range(first, first + MOST_PLACES // 2), *range(end - MOST_PLACES // 2, end)]

    @classmethod
    def _blank(cls, buckets: int, entries: int, base: int) -> Self:
        data = bytearray(_size(buckets, entries))
        np.frombuffer(data, "<u4", 2)[:] = buckets, entries
        return cls(data, base)

    def _fill_sieves(self) -> None:
        for part in _slices(self.buckets):
            starts = self._starts[part.start : part.stop + 1]
            filled = (starts[1:] > starts[:-1]).nonzero()[0]
            bits = _SIEVE_ARRAY.take(self._places[starts[0] : starts[-1]] >> POSITION_BITS)
            self._sieves[part][filled] = np.bitwise_or.reduceat(bits, starts.take(filled) - starts[0])


def _size(buckets: int, entries: int) -> int:
    return _HEADER + 4 * (2 * buckets + 1) + 6 * entries


def _slices(length: int) -> Iterable[slice]:
    """Pieces that fit the processor's cache."""
    return (slice(start, min(start + _SLICE, length)) for start in range(0, length, _SLICE))


def _positions(keys: Hashes) -> Ints:
    return (keys & _POSITION_MASK).view(np.int64)


def _first_in_each_work(keys: Hashes, tags: NDArray[np.uint8], work_starts: Sequence[int]) -> Hashes:
    """Drops a run's later places in a work, so that a refrain costs no more than any other line."""
    starts, kept = np.array(work_starts, np.int64), np.ones(len(keys), bool)
    for part in _slices(len(keys) - 1):
        repeats = part.start + ((keys[1:][part] ^ keys[part]) < MOST_POSITIONS).nonzero()[0]
        one, other = _positions(keys[repeats]), _positions(keys[repeats + 1])
        same_work = starts.searchsorted(one, "right") == starts.searchsorted(other, "right")
        kept[repeats[same_work & (tags[one] == tags[other])] + 1] = False
    count = 0
    for part in _slices(len(keys)):  # in place, as the keys are most of a build's memory
        own = keys[part][kept[part]]
        keys[count : count + len(own)] = own
        count += len(own)
    return keys[:count]
