"""Sorts more records than fit in memory."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

MOST_RECORDS = 1 << 18  # in memory at once

_WAYS = 256


class Pile:
    """Records with a whole-number field "key", kept in a file."""

    def __init__(self, path: Path, dtype: np.dtype) -> None:
        self._path, self._dtype = path, dtype
        self._waiting = bytearray()
        path.touch()

    def add(self, records: np.ndarray) -> None:
        self._waiting += records.tobytes()
        if len(self._waiting) >= MOST_RECORDS:
            self._flush()

    def sorted(self) -> Iterator[np.ndarray]:
        """In chunks, by key and then in the order added. It uses the pile up."""
        self._flush()
        if self._path.stat().st_size <= MOST_RECORDS * self._dtype.itemsize:
            yield from (chunk.take(_stable_order(chunk["key"].copy())) for chunk in self._chunks())
        else:
            lows, highs = zip(*((int(c["key"].min()), int(c["key"].max())) for c in self._chunks()), strict=True)
            if min(lows) == max(highs):
                yield from self._chunks()
            else:
                for pile in self._split(min(lows), max(highs)):
                    yield from pile.sorted()
        self._path.unlink(missing_ok=True)

    def _split(self, low: int, high: int) -> list["Pile"]:
        ways = min(2 + 2 * self._path.stat().st_size // (MOST_RECORDS * self._dtype.itemsize), _WAYS)
        piles = [Pile(Path(f"{self._path}-{way}"), self._dtype) for way in range(ways)]
        for chunk in self._chunks():
            places = ((chunk["key"] - low) // ((high - low) // ways + 1)).astype(np.uint8)
            chunk = chunk.take(places.argsort(kind="stable"))
            for pile, edges in zip(piles, pairwise([0, *np.bincount(places, minlength=ways).cumsum()]), strict=True):
                pile.add(chunk[slice(*edges)])
                pile._flush()
        self._path.unlink()
        return piles

    def _flush(self) -> None:
        with self._path.open("ab") as file:
            file.write(self._waiting)
        self._waiting.clear()

    def _chunks(self) -> Iterator[np.ndarray]:
        with self._path.open("rb") as file:
            while len(chunk := np.fromfile(file, self._dtype, MOST_RECORDS)):
                yield chunk


def _stable_order(keys: np.ndarray) -> np.ndarray:
    """NumPy's stable sort is several times slower than its usual one, and few keys are tied."""
    order = keys.argsort()
    ordered = keys.take(order)
    same = np.concatenate(([False], ordered[1:] == ordered[:-1], [False]))
    tied = same[1:] | same[:-1]
    places = np.sort(order[tied])
    order[tied] = places.take(keys.take(places).argsort(kind="stable"))
    return order


def later_and_first(chunks: Iterator[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """From sorted chunks: the records whose key came before, and beside each the first record with that key."""
    carried = None
    for chunk in filter(len, chunks):
        records = chunk if carried is None else np.concatenate((carried, chunk))
        is_first = np.concatenate(([True], records["key"][1:] != records["key"][:-1]))
        firsts, laters = np.flatnonzero(is_first), np.flatnonzero(~is_first)
        carried = records[firsts[-1:]]
        yield records.take(laters), records.take(firsts[firsts.searchsorted(laters) - 1])
