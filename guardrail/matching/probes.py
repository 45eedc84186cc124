"""The spans of a text that might be seven words of a work, however the text is spaced."""

from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np

from guardrail.text.grams import SEED_WORDS, Hasher, Hashes, growing_hashes, run_ending, runs
from guardrail.text.split import Ints
from guardrail.text.words import Words, view

_SLACK = 2  # words split or joined in one run, as in "don t" and "wellknown"
_SHIFTS = np.arange(-_SLACK, _SLACK + 1)[:, None]
_FEWEST_LETTERS, _MOST_LETTERS = 14, 80  # of seven words
_FIRST_JUDGED = 3
_SPOT_CHECK = 7  # a mask: one token in eight


def probes(words: Words, first: int, end: int, origins: Ints | None = None) -> tuple[Ints, Hashes]:
    """The last token and the hash of each span that ends in `first:end`.

    Where `words` holds several texts, `origins` has for each of those tokens the first token of its own text.
    """
    if origins is None:
        origins = np.zeros(end - first, np.int64)
    firsts, lasts = runs(words, first, end)
    earliest = origins.take(lasts - first)
    within = (firsts >= earliest).nonzero()[0]
    firsts, lasts = np.maximum(firsts.take(within) + _SHIFTS, earliest.take(within)), lasts.take(within)
    odd_firsts, odd_lasts = _every_span(words, first, end, origins)
    hasher = Hasher(words, first, end)
    hashes = np.concatenate([hasher.spans(firsts, lasts).ravel(), hasher.spans(odd_firsts, odd_lasts)])
    return np.concatenate([*[lasts] * len(_SHIFTS), odd_lasts]), hashes


def probes_at(words: Words, token: int) -> list[int]:
    """The hashes that `probes` gives for one token, quicker."""
    bounds, hashes = words.bounds, []
    if (first := run_ending(words, token)) is not None:
        hashes = growing_hashes(words, range(first + _SLACK, max(first - _SLACK, 0) - 1, -1), token)
    if token >= _FIRST_JUDGED and _is_suspect(bounds, words.halves, token, 0):
        stop = bounds[token + 1]
        latest = bisect_right(bounds, stop - _FEWEST_LETTERS, 0, token + 1) - 1
        hashes += growing_hashes(
            words, range(latest, bisect_left(bounds, stop - _MOST_LETTERS, 0, token + 1) - 1, -1), token
        )
    return hashes


def earliest_probed(words: Words) -> int:
    """No span that ends in a token still to come begins before this one."""
    by_weight = bisect_right(words.halves, words.halves[-1] - 2 * SEED_WORDS) - 1 - _SLACK
    return max(min(by_weight, bisect_left(words.bounds, words.bounds[-1] - _MOST_LETTERS)), 0)


def _every_span(words: Words, first: int, end: int, origins: Ints) -> tuple[Ints, Ints]:
    """Where the spacing says nothing about the words, any span might be seven of them."""
    bounds, tokens = view(words.bounds), np.arange(first, end)
    judged = (tokens - origins >= _FIRST_JUDGED).nonzero()[0]
    tokens, origins = tokens.take(judged), origins.take(judged)
    suspect = _is_suspect(bounds, view(words.halves), tokens, origins).nonzero()[0]
    lasts = tokens.take(suspect)
    stops = bounds[1:].take(lasts)
    earliest = np.maximum(bounds.searchsorted(stops - _MOST_LETTERS), origins.take(suspect))
    counts = np.maximum(bounds.searchsorted(stops - _FEWEST_LETTERS, "right") - earliest, 0)
    return _expand(earliest, counts), lasts.repeat(counts)


def _expand(starts: Ints, counts: Ints) -> Ints:
    """The numbers of all those ranges, one range after another."""
    offsets: Ints = (starts + counts - counts.cumsum()).repeat(counts)
    offsets += np.arange(len(offsets))
    return offsets


def _is_suspect(bounds: Any, halves: Any, token: Any, origin: Any) -> Any:
    """Whether the text is oddly spaced there, or is due a spot check for subtler changes. Takes scalars or arrays."""
    stop, weight, before = bounds[token + 1], halves[token + 1], halves[token]
    ten_back = (token - 9) * (has_ten := token - 9 >= origin)
    in_four = stop - bounds[token - 3]
    unspaced = (weight == before) | (before == halves[token - 1]) | (in_four >= 40)
    chopped = (in_four == 4) | (has_ten & (stop - bounds[ten_back] <= 26) & (weight - halves[ten_back] == 20))
    return unspaced | chopped | (((stop - bounds[origin]) & _SPOT_CHECK == 0) & (weight - before == 2))
