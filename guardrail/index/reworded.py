"""Finds reworded passages: vectors propose places, and an alignment of words confirms them."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from guardrail.index.embedding import CHUNK_TOKENS
from guardrail.index.nearest import Nearest
from guardrail.matching.collection import Collection
from guardrail.matching.source import Source
from guardrail.text import Words
from guardrail.text.words import view
from guardrail.types import Match

_CANDIDATES = 16
_WINDOW = 32  # tokens; half a chunk, so that some window lies mostly within one
_MARGIN = 40  # tokens aligned on each side of a window
_BATCH = 256  # windows
_LEAST_SHARED_WORDS = 16
_LEAST_SHARED_PAIRS = 5  # of neighbouring words; fewer are not worth aligning
_LEAST_NEW_TOKENS = 8  # that exact matching has not found

Run = tuple[int, int, int]  # first token in the text, first token in the source, length


def find(text: str, words: Words, exact: list[Match], nearest: Nearest, collection: Collection) -> Iterator[Match]:
    if words.count < _LEAST_SHARED_WORDS:
        return
    last = max(len(words) - _WINDOW, 0)
    windows = [range(first, min(first + _WINDOW, len(words))) for first in [*range(0, last, _WINDOW // 2), last]]
    for start in range(0, len(windows), _BATCH):
        batch = windows[start : start + _BATCH]
        found = nearest.to([text[words.starts[window[0]] : words.stops[window[-1]]] for window in batch], _CANDIDATES)
        for window, positions in zip(batch, found, strict=True):
            around = range(max(window.start - _MARGIN, 0), min(window.stop + _MARGIN, len(words)))
            tokens = [words.token(at) for at in around]
            for position in positions:
                source = collection.open(position)
                if source and (runs := _align(tokens, source, source.token_at(position))):
                    (first, source_first, _), (last_run, source_last, size) = runs[0], runs[-1]
                    span = around.start + first, around.start + last_run + size
                    match = source.match(words, *span, source_first, source_last + size, reworded=True)
                    if _is_new(match, exact, view(words.starts)[slice(*span)]):
                        yield match


def _align(tokens: list[bytes], source: Source, at: int) -> list[Run]:
    """The runs that the tokens share with the source around its token `at`, if they are enough."""
    source.reach(at + 2 * CHUNK_TOKENS)
    first = max(at - CHUNK_TOKENS, 0)
    theirs = [source.words.token(token) for token in range(first, min(at + 2 * CHUNK_TOKENS, len(source.words)))]
    if len(set(pairwise(tokens)).intersection(pairwise(theirs))) < _LEAST_SHARED_PAIRS:
        return []
    shared = SequenceMatcher(None, tokens, theirs, autojunk=False).get_matching_blocks()[:-1]
    runs = _densest([(a, first + b, size) for a, b, size in shared])
    halves = sum(source.counted[b + size] - source.counted[b] for _, b, size in runs)
    return runs if halves >= 2 * _LEAST_SHARED_WORDS else []


def _densest(runs: list[Run]) -> list[Run]:
    """The consecutive runs in which shared words most outnumber the words between them."""
    best, best_score, start, score = runs[:0], 0, 0, 0
    for number, (a, b, size) in enumerate(runs):
        if number:
            before_a, before_b, before_size = runs[number - 1]
            score -= max(a - before_a, b - before_b) - before_size
        if score <= 0:
            start, score = number, 0
        score += size
        if score > best_score:
            best, best_score = runs[start : number + 1], score
    return best


def _is_new(match: Match, exact: list[Match], starts: np.ndarray) -> bool:
    new = np.ones(len(starts), bool)
    for other in exact:
        if other.start < match.end and other.end > match.start and other.work.id == match.work.id:
            new &= (starts < other.start) | (starts >= other.end)
    return bool(new.sum() >= _LEAST_NEW_TOKENS)
