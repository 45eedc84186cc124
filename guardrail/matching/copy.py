"""One copy of one work, from where it began to where it has got."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from guardrail.matching.follow import Follower
from guardrail.matching.source import LOOK_BACK, Source
from guardrail.text.words import Words

_LOOK_BACK_IN_TEXT = 4 * LOOK_BACK  # its tokens may be single letters


class Step(NamedTuple):
    """Tokens `first:end` of the text take a copy over tokens `source_first:source_end` of its source."""

    known: int  # the text's length when this became known
    first: int
    end: int
    source_first: int
    source_end: int


class Copy:
    def __init__(self, text: Words, end: int, source: Source, source_end: int, collection: int) -> None:
        """The text's tokens before `end` are known to equal a seed of the source before `source_end`."""
        self.text, self.source, self.collection = text, source, collection
        self.recognised = end
        mirror = text.mirrored(max(end - _LOOK_BACK_IN_TEXT, 0), end)
        source_mirror = source.words.mirrored(max(source_end - LOOK_BACK, 0), source_end)
        backwards = Follower(mirror, 0, source_mirror, 0, lambda tokens: None)
        backwards.advance()
        self.first, self.source_first = end - backwards.at, source_end - backwards.source_at
        self.follower = Follower(text, end, source.words, source_end, source.reach)
        self._last: Step | None = None
        self._stretch = 0

    @property
    def end(self) -> int:
        return self.follower.at

    @property
    def words(self) -> int:
        """How many of the work's words it spans, leaving out those that belong to nobody."""
        return (self.source.counted[self.follower.source_at] - self.source.counted[self.source_first]) // 2

    def covered_until(self, token: int) -> int:
        """Where the stretch that held `token` as it arrived ends, or 0."""
        stretches = self.follower.stretches
        known = bisect_right(stretches, token + 1, key=lambda stretch: stretch.confirmed)
        return stretches[known - 1].end if known and token < stretches[known - 1].end else 0

    def new_steps(self) -> Iterator[Step]:
        """Word by word. The first step brings in all the words up to the one by which the copy was recognised."""
        stretches = self.follower.stretches
        if self._last is None:
            end = self.recognised
            self._last = Step(end, end - 1, end, self.source_first, stretches[0].source_first)
            yield self._last
        bounds, source = self.text.bounds, self.source.words
        for stretch in stretches[self._stretch :]:
            first, source_end = max(stretch.first, self._last.end), max(stretch.source_first, self._last.source_end)
            shift = source.bounds[stretch.source_first] - bounds[stretch.first]
            for end in range(first + 1, stretch.end + 1):
                while source.bounds[source_end] < bounds[end] + shift:
                    source_end += 1
                if source.bounds[source_end] == bounds[end] + shift:
                    self._last = Step(max(end, stretch.confirmed), first, end, self._last.source_end, source_end)
                    yield self._last
                    first = end
        self._stretch = len(stretches) - 1
