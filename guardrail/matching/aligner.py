"""Finds the copies in a text as it grows."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from guardrail.matching.copy import Copy
from guardrail.matching.probes import probes, probes_at
from guardrail.matching.source import Collection, Source
from guardrail.matching.table import Wanted
from guardrail.text.grams import MOST_LETTERS, run_ending
from guardrail.text.split import Ints
from guardrail.text.words import Words

MOST_WORKS = 8  # followed from one run, for each value of rights

_FEW = 8  # tokens; above this NumPy is quicker
_SLICE = 4096

Seeds = list[tuple[int, int]]  # token and position


class Aligner:
    def __init__(self, text: Words, collections: Sequence[Collection]) -> None:
        self._text, self._collections = text, collections
        self._seen = 0
        self._near: list[Copy] = []  # those that reach the tokens not yet seen, or may
        self.live: list[Copy] = []

    def update(self) -> list[Copy]:
        """Reads the tokens added since the last call. Returns the copies that were live at some point of them."""
        for copy in self.live:
            copy.follower.advance()
        copies = self.live
        while self._seen < len(self._text):
            copies += self._read_slice()
        self.live = [copy for copy in copies if copy.follower.alive]
        return copies

    def batches(self) -> Iterator[list[Copy]]:
        """The copies in a finished text, a few at a time, so that a long text needs little memory."""
        while self._seen < len(self._text):
            yield self._read_slice()

    def _read_slice(self) -> list[Copy]:
        first, end = self._seen, min(self._seen + _SLICE, len(self._text))
        tables = [collection.tables for collection in self._collections]
        if self._near:
            self._near = [copy for copy in self._near if copy.end > first or copy.follower.alive]
        found: list[Copy] = []
        for number, seeds in enumerate(self._seeds(first, end)):
            if seeds:
                found += self._new_copies(number, seeds, [copy for copy in self._near if copy.collection == number])
        self._near += found
        # A collection changes its tables when it finds that a work was replaced meanwhile. Then look again.
        if tables == [collection.tables for collection in self._collections]:
            self._seen = end
        return found

    def _seeds(self, first: int, end: int) -> list[Seeds]:
        if end - first > _FEW:
            tokens, hashes = probes(self._text, first, end)
            wanted = Wanted(hashes)
            return [_look_up(collection, tokens, wanted) for collection in self._collections]
        seeds: list[Seeds] = [[] for _ in self._collections]
        for token in range(first, end):
            values = probes_at(self._text, token)
            for found, collection in zip(seeds, self._collections, strict=True):
                if positions := {position for table in collection.tables for position in table.find(values)}:
                    chosen = sorted(positions)
                    if len(chosen) > MOST_WORKS:
                        chosen = np.array(chosen)[_chosen(collection, np.array(chosen))].tolist()
                    found += [(token, position) for position in chosen]
        return seeds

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


def _look_up(collection: Collection, tokens: Ints, wanted: Wanted) -> Seeds:
    found = [table.find_all(wanted) for table in collection.tables]
    if not any(len(asked) for asked, _ in found):
        return []
    asked, positions = map(np.concatenate, zip(*found, strict=True))
    tokens = tokens.take(asked)
    order = np.lexsort((positions, tokens))
    tokens, positions = tokens.take(order), positions.take(order)
    fresh = np.ones(len(tokens), bool)
    fresh[1:] = (tokens[1:] != tokens[:-1]) | (positions[1:] != positions[:-1])
    tokens, positions = tokens[fresh], positions[fresh]
    kept = np.ones(len(tokens), bool)
    for token in set(tokens[MOST_WORKS:][tokens[MOST_WORKS:] == tokens[:-MOST_WORKS]].tolist()):
        crowd = slice(*tokens.searchsorted([token, token + 1]))
        kept[crowd] = _chosen(collection, positions[crowd])
    return list(zip(tokens[kept].tolist(), positions[kept].tolist(), strict=True))


def _chosen(collection: Collection, positions: Ints) -> NDArray[np.bool_]:
    """A few places of a run that many works have. Each value of rights is heard, as it may decide the outcome."""
    rights, chosen = collection.rights_at(positions), np.zeros(len(positions), bool)
    for value in np.bincount(rights).nonzero()[0]:
        chosen[(rights == value).nonzero()[0][:MOST_WORKS]] = True
    return chosen


def _ends_alike(text: Words, token: int, source: Source, last: int) -> bool:
    words = source.words
    first = run_ending(words, last) if last < len(words) else None
    if first is None:
        return False
    seed = words.letters[words.bounds[first] : words.bounds[last + 1]][-MOST_LETTERS:]
    return text.letters.endswith(seed, 0, text.bounds[token + 1])
