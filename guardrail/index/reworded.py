"""Finds reworded passages: vectors propose places, and an alignment of words confirms them."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from guardrail.encoder import Encoder
from guardrail.index.embedding import CHUNK_TOKENS
from guardrail.index.vectors import VectorSearch
from guardrail.matching.source import Collection, Source
from guardrail.text import Words
from guardrail.types import Match

_CANDIDATES = 16
_WINDOW = 48  # tokens; shorter than a chunk, so that some window lies mostly within one
_MARGIN = 32  # tokens aligned on each side of a window
_LEAST_SHARED_WORDS = 16


def find(text: str, words: Words, encoder: Encoder, search: VectorSearch, collection: Collection) -> Iterator[Match]:
    if words.count < _LEAST_SHARED_WORDS:
        return
    last = max(len(words) - _WINDOW, 0)
    windows = [(first, min(first + _WINDOW, len(words))) for first in [*range(0, last, _WINDOW // 2), last]]
    queries = encoder.encode([text[words.starts[first] : words.stops[end - 1]] for first, end in windows])
    for (first, end), hits in zip(windows, search.nearest(queries, _CANDIDATES), strict=True):
        tokens = range(max(first - _MARGIN, 0), min(end + _MARGIN, len(words)))
        for position, _ in hits:
            if (source := collection.open(position)) and (match := _confirm(words, tokens, source, position)):
                yield match


def _confirm(words: Words, tokens: range, source: Source, position: int) -> Match | None:
    at = source.token_at(position)
    source.reach(at + 2 * CHUNK_TOKENS)
    theirs = range(max(at - CHUNK_TOKENS, 0), min(at + 2 * CHUNK_TOKENS, len(source.words)))
    matcher = SequenceMatcher(None, [*map(words.token, tokens)], [*map(source.words.token, theirs)], autojunk=False)
    runs = _densest([(tokens.start + a, theirs.start + b, size) for a, b, size in matcher.get_matching_blocks()[:-1]])
    if sum(source.counted[b + size] - source.counted[b] for _, b, size in runs) < 2 * _LEAST_SHARED_WORDS:
        return None
    (first, source_first, _), (last, source_last, size) = runs[0], runs[-1]
    return source.match(words, first, last + size, source_first, source_last + size, reworded=True)


def _densest(runs: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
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
