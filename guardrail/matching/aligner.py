"""Finds the copies in a text as it grows."""

from collections.abc import Iterator, Sequence

import numpy as np

from guardrail.matching.copy import Copy
from guardrail.matching.source import Collection, Source
from guardrail.matching.table import Table
from guardrail.text.grams import SEED_WORDS, gram, gram_start, grams, is_spelt_out, spelt_grams
from guardrail.text.words import Words

_FEW = 8  # tokens; above this NumPy is quicker
_SLICE = 4096

Seeds = list[tuple[int, int]]  # token and position


class Aligner:
    def __init__(self, text: Words, collections: Sequence[Collection]) -> None:
        self._text, self._collections = text, collections
        self._seen = 0
        self.live: list[Copy] = []

    def update(self) -> list[Copy]:
        """Reads the tokens added since the last call. Returns the copies that were live at some point of them."""
        for copy in self.live:
            copy.follower.advance()
        copies = self.live
        while self._seen < len(self._text):
            first, end = self._seen, min(self._seen + _SLICE, len(self._text))
            tables = [collection.tables for collection in self._collections]
            for number, seeds in enumerate(self._seeds(first, end)):
                if seeds:
                    near = [copy for copy in copies if copy.collection == number and copy.end > first]
                    copies = [*copies, *self._new_copies(number, seeds, near)]
            # A collection changes its tables when it finds that a work was replaced meanwhile. Then look again.
            if tables == [collection.tables for collection in self._collections]:
                self._seen = end
        self.live = [copy for copy in copies if copy.follower.alive]
        return copies

    def _seeds(self, first: int, end: int) -> list[Seeds]:
        text = self._text
        few = end - first <= _FEW
        if few and not any(is_spelt_out(text.bounds, text.halves, at) for at in range(max(first, SEED_WORDS), end)):
            known = [(token, value) for token in range(first, end) if (value := gram(text, token)) is not None]
            return [
                [(token, at) for token, value in known for table in collection.tables for at in table.find(value)]
                for collection in self._collections
            ]
        tokens, hashes = map(np.concatenate, zip(grams(text, first, end), spelt_grams(text, first, end), strict=True))
        return [_look_up(collection.tables, tokens, hashes) for collection in self._collections]

    def _new_copies(self, number: int, seeds: Seeds, near: list[Copy]) -> Iterator[Copy]:
        covered: dict[int, int] = {}  # by diagonal: the seeds along an exact copy then cost one look-up each
        for token, position in seeds:
            if token < covered.get(position - token, 0):
                continue
            near = [copy for copy in near if copy.end > token]
            until = max((c.covered_until(token) for c in near if position in c.source.positions), default=0)
            if not until and (copy := self._confirm(number, token, position)):
                near.append(copy)
                until = copy.covered_until(token)
                yield copy
            covered[position - token] = until

    def _confirm(self, number: int, token: int, position: int) -> Copy | None:
        source = self._collections[number].open(position)
        if source is None:
            return None
        source_token = source.token_at(position)
        source.reach(source_token + 1)
        if not _ends_alike(self._text, token, source, source_token):
            return None
        copy = Copy(self._text, token + 1, source, source_token + 1, number)
        copy.follower.advance()
        return copy


def _look_up(tables: Sequence[Table], tokens: np.ndarray, hashes: np.ndarray) -> Seeds:
    seeds: Seeds = []
    for table in tables:
        found, positions = table.find_all(hashes)
        seeds += zip(tokens.take(found).tolist(), positions.tolist(), strict=True)
    seeds.sort()
    return seeds


def _ends_alike(text: Words, token: int, source: Source, source_token: int) -> bool:
    start = gram_start(source.words, source_token) if source_token < len(source.words) else None
    if start is None:
        return False
    seed = source.words.letters[start : source.words.bounds[source_token + 1]]
    return text.letters.endswith(seed, 0, text.bounds[token + 1])
