"""Hashes of the seven-word runs by which a copy is recognised. A change needs a migration of stored fingerprints.

A run is hashed by its letters alone, so a text can hold a work's run while it is spaced differently.
"""

from bisect import bisect_right
from functools import cache
from operator import mul

import numpy as np
from numpy.typing import NDArray

from guardrail.text.split import Ints
from guardrail.text.words import Words, view

SEED_WORDS = 7
MOST_LETTERS = 128  # of a run; only its last ones are hashed

Hashes = NDArray[np.uint64]

_SEED_HALVES = 2 * SEED_WORDS
_USUAL_BITS = 15  # one pair of tables serves all texts up to this many letters
_BASE = 0x9E3779B97F4A7C15
_MODULUS = 1 << 64
_POWERS = [pow(_BASE, exponent + 1, _MODULUS) for exponent in range(MOST_LETTERS)]


def run_ending(words: Words, token: int) -> int | None:
    """The first token of the run that ends with `token`, if one does."""
    halves = words.halves
    if halves[token + 1] < _SEED_HALVES or halves[token + 1] == halves[token]:
        return None
    return bisect_right(halves, halves[token + 1] - _SEED_HALVES, 0, token + 1) - 1


def runs(words: Words, first: int, end: int) -> tuple[Ints, Ints]:
    """The first and last tokens of the runs that end in `first:end`."""
    halves, earliest = view(words.halves), max(first + 1 - SEED_WORDS, 0)
    if words.halves[end] - words.halves[earliest] == 2 * (end - earliest):  # every token is a word
        return np.arange(earliest, end + 1 - SEED_WORDS), np.arange(earliest + SEED_WORDS - 1, end)
    after = halves[first + 1 : end + 1]
    lasts = first + ((after >= _SEED_HALVES) & (after > halves[first:end])).nonzero()[0]
    wanted = halves.take(lasts + 1) - _SEED_HALVES
    firsts = lasts + (1 - SEED_WORDS)
    irregular = ((halves.take(firsts) != wanted) | (halves.take(firsts + 1) == wanted)).nonzero()[0]
    firsts[irregular] = halves.searchsorted(wanted.take(irregular), "right") - 1
    return firsts, lasts


def grams(words: Words, first: int, end: int) -> tuple[Ints, Hashes]:
    """The tokens in `first:end` that end a run, and each run's hash."""
    firsts, lasts = runs(words, first, end)
    return lasts, Hasher(words, first, end).spans(firsts, lasts)


class Hasher:
    """Polynomial hashes, from prefix sums, of the letters of spans that end in tokens `first:end`."""

    def __init__(self, words: Words, first: int, end: int) -> None:
        low, high = max(words.bounds[first] - MOST_LETTERS, 0), words.bounds[end]
        self._bounds, self._first, self._end, self._low = view(words.bounds), first, end, low
        self._sums, _, self._inverses = _prefix_sums(words.letters[low:high])

    def spans(self, firsts: Ints, lasts: Ints) -> Hashes:
        """Of tokens `firsts` to `lasts`. Each row of `firsts` goes with all of `lasts`."""
        stops = self._bounds[1:].take(lasts)
        starts = np.maximum(self._bounds.take(firsts), stops - MOST_LETTERS)
        if self._low:
            starts -= self._low
            stops -= self._low
        return (self._sums.take(stops) - self._sums.take(starts)) * self._inverses.take(starts)

    def tokens(self) -> Hashes:
        bounds = self._bounds[self._first : self._end + 1] - self._low
        sums = self._sums.take(bounds)
        return (sums[1:] - sums[:-1]) * self._inverses.take(bounds[:-1])


def growing_hashes(words: Words, firsts: range, last: int) -> list[int]:
    """What `Hasher.spans` gives for ever earlier first tokens, without NumPy's fixed cost."""
    bounds, letters = words.bounds, words.letters
    stop = bounds[last + 1]
    earliest, value, hashes = stop - MOST_LETTERS, 0, []
    for first in firsts:
        start = bounds[first] if bounds[first] > earliest else earliest
        value = (sum(map(mul, letters[start:stop], _POWERS)) + value * _POWERS[stop - start - 1]) % _MODULUS
        hashes.append(value)
        if start == earliest:
            break
        stop = start
    return hashes


def joined_hashes(head: bytes | bytearray, starts: Ints, tails: Hashes) -> Hashes:
    """The hash of `head[start:] + tail`, with a row for each tail's hash and a column for each start."""
    sums, powers, inverses = _prefix_sums(head)
    whole = tails * powers[len(head) - 1] + sums[-1] if head else tails
    return (whole[:, None] - sums.take(starts)) * inverses.take(starts)


def _prefix_sums(letters: bytes | bytearray) -> tuple[Hashes, Hashes, Hashes]:
    """The hash of each prefix, with the powers of the base and their inverses."""
    powers, inverses = _power_tables(max(len(letters).bit_length(), _USUAL_BITS))
    sums = np.zeros(len(letters) + 1, np.uint64)
    (np.frombuffer(letters, np.uint8) * powers[: len(letters)]).cumsum(out=sums[1:])
    return sums, powers, inverses


@cache
def _power_tables(bits: int) -> tuple[Hashes, Hashes]:
    inverses = np.full(1 << bits, pow(_BASE, -1, _MODULUS), np.uint64)
    inverses[0] = 1
    return np.full(1 << bits, _BASE, np.uint64).cumprod(), inverses.cumprod()
