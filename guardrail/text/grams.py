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
    halves = view(words.halves)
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
    return lasts, span_hashes(words, firsts, lasts)


def span_hashes(words: Words, firsts: Ints, lasts: Ints) -> Hashes:
    """Polynomial hashes of the letters of tokens `firsts` to `lasts`, from prefix sums."""
    if not len(firsts):
        return np.empty(0, np.uint64)
    bounds = view(words.bounds)
    stops = bounds[1:].take(lasts)
    starts = np.maximum(bounds.take(firsts), stops - MOST_LETTERS)
    low, high = int(starts.min()), int(stops.max())
    powers, inverses = _power_tables((high - low).bit_length())
    sums = np.zeros(high - low + 1, np.uint64)
    (np.frombuffer(words.letters[low:high], np.uint8) * powers[: high - low]).cumsum(out=sums[1:])
    starts -= low
    stops -= low
    return (sums.take(stops) - sums.take(starts)) * inverses.take(starts)


def growing_hashes(words: Words, firsts: range, last: int) -> list[int]:
    """What `span_hashes` gives for ever earlier first tokens, without NumPy's fixed cost."""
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
    powers, inverses = _power_tables(len(head).bit_length())
    sums = np.zeros(len(head) + 1, np.uint64)
    (np.frombuffer(head, np.uint8) * powers[: len(head)]).cumsum(out=sums[1:])
    whole = tails * powers[len(head) - 1] + sums[-1] if head else tails
    return (whole[:, None] - sums.take(starts)) * inverses.take(starts)


@cache
def _power_tables(bits: int) -> tuple[Hashes, Hashes]:
    inverses = np.full(1 << bits, pow(_BASE, -1, _MODULUS), np.uint64)
    inverses[0] = 1
    return np.full(1 << bits, _BASE, np.uint64).cumprod(), inverses.cumprod()
