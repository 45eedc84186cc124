"""Finds the copies in a text as it grows."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from guardrail.matching.collection import Collection
from guardrail.matching.copy import Copy
from guardrail.matching.seeds import Seeds, seeds_between
from guardrail.matching.source import Source
from guardrail.text.grams import MOST_LETTERS, run_ending
from guardrail.text.words import Words

_SLICE = 4096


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
        for number, seeds in enumerate(seeds_between(self._text, first, end, self._collections)):
            if seeds:
                near = [copy for copy in self._near if copy.collection == number]
                found += copies_from(seeds, self._text, self._collections[number], number, near)
        self._near += found
        # A collection changes its tables when it finds that a work was replaced meanwhile. Then look again.
        if tables == [collection.tables for collection in self._collections]:
            self._seen = end
        return found


def copies_from(
    seeds: Seeds, text: Words, collection: Collection, number: int = 0, near: Sequence[Copy] = ()
) -> Iterator[Copy]:
    """A copy for each seed that is real, unless an earlier copy, or one of those `near`, already holds it."""
    covered: dict[int, int] = {}  # by diagonal, the token up to which seeds are known to be held
    for diagonal, tokens in seeds:
        at = 0
        while (at := bisect_left(tokens, covered.get(diagonal, 0), at)) < len(tokens):
            token, position = tokens[at], tokens[at] + diagonal
            near = [copy for copy in near if copy.end > token]
            until = max([c.covered_until(token) for c in near if position in c.source.positions], default=0)
            if not until and (copy := _confirm(text, token, collection.open(position), position, number)):
                near.append(copy)
                until = copy.covered_until(token)
                yield copy
            covered[diagonal] = until
            at += 1


def _confirm(text: Words, token: int, source: Source | None, position: int, number: int) -> Copy | None:
    if source is None:
        return None
    source_token = source.token_at(position)
    source.reach(source_token + 1)
    if not _ends_alike(text, token, source, source_token):
        return None
    copy = Copy(text, token + 1, source, source_token + 1, number)
    copy.follower.advance()
    return copy


def _ends_alike(text: Words, token: int, source: Source, last: int) -> bool:
    words = source.words
    first = run_ending(words, last) if last < len(words) else None
    if first is None:
        return False
    seed = words.letters[words.bounds[first] : words.bounds[last + 1]][-MOST_LETTERS:]
    return text.letters.endswith(seed, 0, text.bounds[token + 1])
