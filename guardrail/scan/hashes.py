"""Hashes of a block's runs of normalised words: long ones for repeats, short ones for near-duplicates."""

from typing import NamedTuple

import numpy as np

from guardrail.policy.evidence import Reading
from guardrail.scan.pieces import Block
from guardrail.text.commonplace import Flags, commonplace
from guardrail.text.grams import Hashes, span_hashes
from guardrail.text.split import Ints
from guardrail.text.words import Words, view

SHINGLE_WORDS = 5
SAMPLE = 2048  # a document is compared by this many of its shingles, those with the least hashes

WINDOW = np.dtype([("key", "u8"), ("start", "i8"), ("size", "u4"), ("document", "u4")])

_BASE = 0xD6E8FEB86659FD93
_INVERSE = pow(_BASE, -1, 1 << 64)


class Hashed(NamedTuple):
    text: str  # the block's own
    line: int
    windows: np.ndarray  # `start` counts from the start of `text`
    sample: Hashes


def hashed(block: Block, reading: Reading, repeat_words: int) -> Hashed:
    tokens = Words.of(block.text)
    halves = view(tokens.halves)
    lasts = np.flatnonzero(halves[1:] > halves[:-1])  # a very long word is many tokens, and only its last has weight
    edges = np.concatenate(([0], lasts + 1))
    starts, stops, halves = view(tokens.starts)[edges[:-1]], view(tokens.stops)[lasts], halves[edges]
    sums = np.zeros(len(edges), np.uint64)
    (mixed(span_hashes(tokens, edges[:-1], lasts)) * np.full(len(lasts), _BASE, np.uint64).cumprod()).cumsum(
        out=sums[1:]
    )
    inverses = np.full(len(lasts), _INVERSE, np.uint64).cumprod()
    legal = np.concatenate(([0], _legal(tokens, reading)[lasts].cumsum())) if reading.notices else None
    own = np.arange(*starts.searchsorted((block.start, block.end)))

    def runs(words: int, most_legal: int) -> tuple[Ints, Ints, Hashes]:
        ends = halves.searchsorted(halves[own] + 2 * words)
        kept = ends < len(edges)
        if legal is not None:
            kept &= legal.take(ends, mode="clip") - legal[own] <= np.minimum(most_legal, ends - own - 1)
        firsts, ends = own[kept], ends[kept]
        return firsts, ends, mixed((sums[ends] - sums[firsts]) * inverses[firsts])

    firsts, ends, keys = runs(repeat_words, most_legal=0)
    windows = np.empty(len(keys), WINDOW)
    windows["key"], windows["start"] = keys, starts[firsts] - block.start
    windows["size"] = stops[ends - 1] - starts[firsts]
    shingles = runs(SHINGLE_WORDS, most_legal=2 * SHINGLE_WORDS)[2]
    if not len(shingles) and len(lasts) and not block.offset:  # too short, or all licence: only its equal is near it
        shingles = mixed(sums[-1:])
    return Hashed(
        block.text[block.start : block.end],
        block.line_at(block.start) if block.start else 1,
        windows,
        sample_of(shingles),
    )


def sample_of(shingles: Hashes) -> Hashes:
    ordered = np.sort(shingles)
    distinct = np.ones(len(ordered), bool)
    distinct[1:] = ordered[1:] != ordered[:-1]
    return ordered[distinct][:SAMPLE].copy()


def mixed(hashes: Hashes) -> Hashes:
    """A polynomial's low bits are weak, and sums of such hashes would collide."""
    hashes = (hashes ^ hashes >> np.uint64(32)) * np.uint64(_BASE)
    return hashes ^ hashes >> np.uint64(29)


def _legal(tokens: Words, reading: Reading) -> Flags:
    """Notices and licence texts are meant to be repeated, and cutting them out would change a text's rights."""
    text, starts = reading.passage.text, view(tokens.starts)
    if not len(starts):
        return np.zeros(0, bool)
    legal = commonplace(tokens, 0, len(tokens), text, starts)
    legal[legal.nonzero()] = [not text[at].isdigit() for at in starts[legal].tolist()]  # figures tell tables apart
    for span in (*reading.notice_spans, *(notice.span for notice in reading.notices if notice.span)):
        legal[slice(*starts.searchsorted(span))] = True
    return legal
