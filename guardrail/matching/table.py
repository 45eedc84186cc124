"""A hash table from seven-word runs to where they end, in 7.3 bytes an entry. It works straight from a file."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import combinations
from mmap import mmap
from typing import Self

import numpy as np
from numpy.typing import NDArray

from guardrail.matching.probes import expand
from guardrail.text.grams import Hashes, grams
from guardrail.text.split import Ints
from guardrail.text.words import Words

POSITION_BITS = 25
MOST_POSITIONS = 1 << POSITION_BITS
MOST_PLACES = 1024  # given for one run, the first and the last ones, so that a footer on every work costs little

# From the top, a hash has a key and then a tag. The key times the number of buckets is a bucket and then a check.
_KEY_BITS = 64 - POSITION_BITS
_CHECK_SHIFT = _KEY_BITS - 16
_TAG_BITS = 32 - POSITION_BITS
_TAG_SHIFT, _TAG_MASK = POSITION_BITS - _TAG_BITS, (1 << _TAG_BITS) - 1
_POSITION_MASK = MOST_POSITIONS - 1
_LOAD = 6  # entries in a bucket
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

    def find(self, hashes: Iterable[int]) -> list[int]:
        """The positions that `find_all` gives, without NumPy's fixed cost."""
        starts, sieves, _, checks = self._plain
        found: list[int] = []
        for value in hashes:
            scaled, tag = (value >> POSITION_BITS) * self.buckets, value >> _TAG_SHIFT & _TAG_MASK
            bucket, bits = scaled >> _KEY_BITS, _SIEVE_BITS[tag]
            if sieves[bucket] & bits == bits:
                check, end = scaled >> _CHECK_SHIFT & 0xFFFF, starts[bucket + 1]
                first = bisect_left(checks, check, starts[bucket], end)
                if first < end and checks[first] == check:
                    found += self._tagged(self._places[first : bisect_right(checks, check, first, end)], tag)
        return found

    def find_all(self, hashes: Hashes) -> tuple[Ints, Ints]:
        """Which hashes are here, and at which positions. About one in a million is a chance hit."""
        scaled = (hashes >> POSITION_BITS) * self.buckets
        buckets, tags = (scaled >> _KEY_BITS).view(np.int64), (hashes >> _TAG_SHIFT & _TAG_MASK).view(np.int64)
        bits = _SIEVE_ARRAY.take(tags)
        asked = (self._sieves.take(buckets) & bits == bits).nonzero()[0]
        buckets = buckets.take(asked)
        starts = self._starts.take(buckets).astype(np.int64)
        sizes = self._starts[1:].take(buckets) - starts
        crowded = [(at, self.find([int(hashes[at])])) for at in asked[sizes > MOST_PLACES].tolist()]
        sizes[sizes > MOST_PLACES] = 0
        entries = expand(starts, sizes)
        checks = (scaled.take(asked) >> _CHECK_SHIFT).astype(np.uint16)
        hits = (self._checks.take(entries) == checks.repeat(sizes)).nonzero()[0]
        asked, places = asked.take(sizes.cumsum().searchsorted(hits, "right")), self._places.take(entries.take(hits))
        tagged = places >> POSITION_BITS == tags.take(asked)
        asked, positions = asked[tagged], (places[tagged] & _POSITION_MASK).astype(np.int64) + self.base
        if crowded:
            asked = np.concatenate([asked, *(np.full(len(found), at) for at, found in crowded)])
            positions = np.concatenate([positions, *(np.array(found, np.int64) for _, found in crowded)])
        return asked, positions

    def _tagged(self, places: NDArray[np.uint32], tag: int) -> list[int]:
        if len(places) > MOST_PLACES:
            places = np.concatenate([places[: MOST_PLACES // 2], places[-MOST_PLACES // 2 :]])
        return [self.base + (place & _POSITION_MASK) for place in places.tolist() if place >> POSITION_BITS == tag]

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
    return keys[kept]
