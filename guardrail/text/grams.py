"""Hashes of the seven-word runs by which a copy is recognised. A change needs a migration of stored fingerprints."""

from bisect import bisect_right
from functools import cache
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guardrail.text.split import Ints
from guardrail.text.words import Words, view

SEED_WORDS = 7

Hashes = NDArray[np.uint64]

_SEED_HALVES = 2 * SEED_WORDS
_MOST_LETTERS = 128
_BASE = 0x9E3779B97F4A7C15
_MODULUS = 1 << 64
_POWERS = [pow(_BASE, exponent + 1, _MODULUS) for exponent in range(_MOST_LETTERS)]
_SPELT_LENGTHS = np.arange(8, 64)


def gram_start(words: Words, token: int) -> int | None:
    """The first letter of the run that ends with `token`; None within the first six words."""
    first = bisect_right(words.halves, words.halves[token + 1] - _SEED_HALVES, 0, token + 1) - 1
    return None if first < 0 else max(words.bounds[first], words.bounds[token + 1] - _MOST_LETTERS)


def gram(words: Words, token: int) -> int | None:
    """What `grams` gives for one token, at a tenth of its fixed cost."""
    start = gram_start(words, token)
    if start is None or words.halves[token + 1] == words.halves[token]:
        return None
    return sum(map(mul, words.letters[start : words.bounds[token + 1]], _POWERS)) % _MODULUS


def grams(words: Words, first: int, end: int) -> tuple[Ints, Hashes]:
    """The tokens in `first:end` that end a run, and each run's hash."""
    bounds, halves = view(words.bounds), view(words.halves)
    after = halves[first + 1 : end + 1]
    tokens = first + np.flatnonzero((after >= _SEED_HALVES) & (after > halves[first:end]))
    wanted = halves.take(tokens + 1) - _SEED_HALVES
    firsts = tokens + (1 - SEED_WORDS)
    irregular = np.flatnonzero((halves.take(firsts) != wanted) | (halves.take(firsts + 1) == wanted))
    firsts[irregular] = halves.searchsorted(wanted.take(irregular), "right") - 1
    stops = bounds.take(tokens + 1)
    return tokens, span_hashes(words, np.maximum(bounds.take(firsts), stops - _MOST_LETTERS), stops)


def is_spelt_out(bounds: Any, halves: Any, token: Any) -> Any:
    """Whether the text comes letter by letter there, so that its words could end anywhere. Takes scalars or arrays."""
    weightless = (halves[token + 1] == halves[token]) | (halves[token] == halves[token - 1])
    return weightless | (bounds[token + 1] - bounds[token - 3] == 4)


def spelt_grams(words: Words, first: int, end: int) -> tuple[Ints, Hashes]:
    """Like `grams` where the text is spelt out: every span that might be seven words."""
    bounds = view(words.bounds)
    tokens = np.arange(max(first, SEED_WORDS), end)
    tokens = tokens[is_spelt_out(bounds, view(words.halves), tokens)]
    firsts = (tokens[:, None] + 1 - _SPELT_LENGTHS).ravel()
    tokens = tokens.repeat(len(_SPELT_LENGTHS))[firsts >= 0]
    return tokens, span_hashes(words, bounds.take(firsts[firsts >= 0]), bounds.take(tokens + 1))


def span_hashes(words: Words, starts: Ints, stops: Ints) -> Hashes:
    """Polynomial hashes of spans of letters, from prefix sums. `stops` must ascend."""
    if not len(starts):
        return np.empty(0, np.uint64)
    low, high = int(starts.min()), int(stops[-1])
    powers, inverses = _power_tables((high - low).bit_length())
    sums = np.zeros(high - low + 1, np.uint64)
    np.cumsum(np.frombuffer(words.letters[low:high], np.uint8) * powers[: high - low], out=sums[1:])
    starts = starts - low
    return (sums.take(stops - low) - sums.take(starts)) * inverses.take(starts)


@cache
def _power_tables(bits: int) -> tuple[Hashes, Hashes]:
    inverses = np.full(1 << bits, pow(_BASE, -1, _MODULUS), np.uint64)
    inverses[0] = 1
    return np.full(1 << bits, _BASE, np.uint64).cumprod(), inverses.cumprod()
