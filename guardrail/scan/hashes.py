"""Hashes of a block's runs of normalised words: long ones for repeats, short ones for near-duplicates."""

from functools import cache
from typing import NamedTuple

import numpy as np

from guardrail.policy.evidence import Reading
from guardrail.scan.pieces import Block
from guardrail.text.commonplace import Flags, commonplace
from guardrail.text.grams import Hasher, Hashes
from guardrail.text.split import Ints
from guardrail.text.words import Words, view

SHINGLE_WORDS = 5
SAMPLE = 2048  # a document is compared by this many of its shingles, those with the least hashes

WINDOW = np.dtype([("key", "u8"), ("start", "i8"), ("size", "u4"), ("document", "u4")])

_BASE = 0xD6E8FEB86659FD93


class Hashed(NamedTuple):
    text: str  # the block's own
    line: int
    windows: bytes  # of WINDOW, with `start` counted from the start of `text`
    sample: bytes


def hashed(block: Block, reading: Reading, repeat_words: int) -> Hashed:
    words = _Runs(block, reading)
    firsts, ends, keys = words.of(repeat_words, most_legal=0)
    windows, starts = np.zeros(len(keys), WINDOW), words.starts.take(firsts)
    windows["key"], windows["start"], windows["size"] = keys, starts - block.start, words.stops.take(ends - 1) - starts
    _, _, shingles = words.of(SHINGLE_WORDS, most_legal=2 * SHINGLE_WORDS)
    if not len(shingles):  # too short, or all licence: only its equal is near it
        shingles = words.whole()
    line = block.line + block.text.count("\n", 0, block.start)
    return Hashed(block.text[block.start : block.end], line, windows.tobytes(), sample_of(shingles))


def sample_of(shingles: Hashes) -> bytes:
    ordered = np.sort(shingles)
    distinct = np.ones(len(ordered), bool)
    distinct[1:] = ordered[1:] != ordered[:-1]
    return ordered[distinct][:SAMPLE].tobytes()


def mixed(hashes: Hashes) -> Hashes:
    """A polynomial's low bits are weak, and sums of such hashes would collide."""
    hashes = (hashes ^ hashes >> np.uint64(32)) * np.uint64(_BASE)
    return hashes ^ hashes >> np.uint64(29)


class _Runs:
    """Prefix sums over a block's words, which give the hash of any run of them."""

    def __init__(self, block: Block, reading: Reading) -> None:
        tokens = Words.of(block.text)
        halves = view(tokens.halves)
        lasts = (halves[1:] > halves[:-1]).nonzero()[0]  # a very long word is many tokens, and only its last has weight
        edges = np.concatenate(([0], lasts + 1))
        self.starts, self.stops = view(tokens.starts).take(edges[:-1]), view(tokens.stops).take(lasts)
        self._halves = halves.take(edges)
        self._own = self.starts.searchsorted((block.start, block.end)).tolist()
        self._legal = np.concatenate(([0], _legal(tokens, reading)[lasts].cumsum())) if reading.notices else None
        powers, inverses = _powers(len(tokens).bit_length())
        sums = np.zeros(len(tokens) + 1, np.uint64)
        (mixed(Hasher(tokens, 0, len(tokens)).tokens()) * powers[: len(tokens)]).cumsum(out=sums[1:])
        self._sums, self._inverses = sums.take(edges), inverses.take(edges)

    def of(self, words: int, most_legal: int) -> tuple[Ints, Ints, Hashes]:
        """The first word, the end and the hash of each run that starts in the block. None is all legal wording."""
        halves, (first, end) = self._halves, self._own
        firsts = np.arange(first, min(end, halves.searchsorted(halves[-1] - 2 * words, "right")))
        all_whole = halves[-1] == 2 * len(self.starts)
        ends = firsts + words if all_whole else halves.searchsorted(halves.take(firsts) + 2 * words)
        if self._legal is not None:
            kept = self._legal[ends] - self._legal[firsts] <= np.minimum(most_legal, ends - firsts - 1)
            firsts, ends = firsts[kept], ends[kept]
        return firsts, ends, (self._sums.take(ends) - self._sums.take(firsts)) * self._inverses.take(firsts)

    def whole(self) -> Hashes:
        return self._sums[1:][-1:]


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    base, inverse = (np.full(1 << bits, value, np.uint64) for value in (_BASE, pow(_BASE, -1, 1 << 64)))
    return base.cumprod(), inverse.cumprod()


def _legal(tokens: Words, reading: Reading) -> Flags:
    """Notices and licence texts are meant to be repeated, and cutting them out would change a text's rights."""
    text, starts, legal = reading.passage.text, view(tokens.starts), np.zeros(len(tokens), bool)
    for first, end in commonplace(tokens, 0, len(tokens), text, starts) if len(tokens) else ():
        legal[first:end] = [not text[at].isdigit() for at in starts[first:end].tolist()]  # figures tell tables apart
    for span in (*reading.notice_spans, *(notice.span for notice in reading.notices if notice.span)):
        legal[slice(*starts.searchsorted(span))] = True
    return legal
