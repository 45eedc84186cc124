"""Counts the copied words of one answer, per work, and says which of them are over a limit."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import repeat
from typing import Literal, NamedTuple

from guardrail.matching.aligner import Aligner
from guardrail.matching.collection import Collection
from guardrail.matching.copy import Copy, Step
from guardrail.matching.matches import BEYOND_CHANCE
from guardrail.matching.source import Source
from guardrail.matching.table import Table
from guardrail.output.allowance import Allowance, DraftAllowance, Drafts
from guardrail.output.snapshot import Snapshot
from guardrail.policy import Limits
from guardrail.text import Words
from guardrail.types import Work

LimitName = Literal["run", "answer", "day"]

_MARK, _PUBLIC_DOMAIN, _OTHER = 2, 1, 0  # a copy of a higher rank speaks for the words that it shares with a lower
_KEY_LETTERS = 24


class Watched(NamedTuple):
    collection: Collection
    limits_for: Callable[[Work], Limits | None]
    marked: bool = False  # the app itself gave these works their rights


class Excess(NamedTuple):
    """Tokens `first:end` are over a limit. Those from `after` on lie between them and the copy's last excess."""

    after: int
    first: int
    end: int
    work: Work
    limit: LimitName


@dataclass(slots=True)
class _Tally:
    """Of one work, in half words."""

    run: int = 0
    end: int = -1  # the token where its copies have got to
    over: LimitName | None = None  # once set, the rest of the run is cut


@dataclass(slots=True)
class _Track:
    """Of one copy."""

    copy: Copy
    limits: Limits | None
    rank: int
    tally: _Tally
    settled: int  # source tokens before this are paid for, or free
    end: int  # the token where it has got to
    frees: bool  # its words are not counted for a copy of a lower rank
    opened: bool = False  # it has been counted toward a run
    cutting: bool = False  # its latest step was over a limit


class Ledger:
    """Steps are taken in the order in which they became known, so chunking changes nothing."""

    def __init__(
        self, watched: Sequence[Watched], allowance: Allowance, user: str | None, totals: dict[str, int] | None = None
    ) -> None:
        self._totals = {} if totals is None else totals  # half words let through, by work id
        self.words = Words()
        self._watched, self._allowance, self._user = watched, allowance, user
        self._aligner = Aligner(self.words, [item.collection for item in watched])
        self._tracks: dict[Copy, _Track] = {}
        self._tallies: dict[str, _Tally] = {}
        self._freeing: list[_Track] = []

    def update(self) -> Iterator[Excess]:
        """Reads the words added since the last call."""
        copies = self._aligner.update()
        if not copies:
            return
        tracks = [self._tracks.get(copy) or self._track(copy) for copy in copies]
        tracks.sort(key=lambda track: (-track.rank, track.copy.recognised, track.copy.collection))
        steps = [zip(t.copy.new_steps(), repeat(t)) for t in tracks if t.limits or t.frees]
        for step, track in steps[0] if len(steps) == 1 else merge(*steps, key=lambda pair: pair[0].known):
            after = track.end if track.cutting else step.first
            limit = self._take(track, step)
            track.end, track.cutting = step.end, limit is not None
            if limit:
                yield Excess(after, step.first, step.end, track.copy.source.work, limit)
        self._tracks = {track.copy: track for track in tracks if track.copy.follower.alive}

    def undecided(self) -> int:
        """The first token that more text could still put over a limit."""
        first = len(self.words)
        for track in self._tracks.values():
            if track.limits:
                first = min(first, track.end if track.cutting else track.copy.follower.undecided)
        return first

    def beside(self) -> "Ledger":
        """For another part of the same answer."""
        return Ledger(self._watched, self._allowance, self._user, self._totals)

    def draft(self, drafts: Drafts) -> "Ledger":
        """For a new answer that is only being tried out, and so charges nothing."""
        return Ledger(self._watched, DraftAllowance(self._allowance, drafts), self._user)

    def tables(self) -> list[Table]:
        return [table for item in self._watched for table in item.collection.tables]

    def limited_copies(self) -> list[Copy]:
        """Those that more text could still take further."""
        return [copy for copy, track in self._tracks.items() if track.limits]

    def snapshot(self) -> Snapshot:
        """Of all that more words can change, except the allowance."""
        parts = [self, self.words, self._aligner, *self._tallies.values(), *self._tracks.values()]
        for copy in self._aligner.live:
            parts += [copy, copy.follower, copy.follower.stretches[-1]]
        return Snapshot(parts)

    def _track(self, copy: Copy) -> _Track:
        work, watched = copy.source.work, self._watched[copy.collection]
        rank = _MARK if watched.marked else _PUBLIC_DOMAIN if work.rights == "public_domain" else _OTHER
        tally = self._tallies.setdefault(work.id, _Tally())
        frees = rank > _OTHER and work.rights != "restricted"
        return _Track(copy, watched.limits_for(work), rank, tally, copy.source_first, copy.first, frees)

    def _take(self, track: _Track, step: Step) -> LimitName | None:
        """Counts one step of a copy. Returns the limit that it is over, if any."""
        if track.frees:
            self._freeing = [other for other in self._freeing if other.end >= step.first and other is not track]
            self._freeing.append(track)
        if track.limits is None or (self._freeing and self._is_freed(track, step)):
            return None
        tally, source = track.tally, track.copy.source
        counted, first, end = source.counted, track.settled, step.source_end
        if not track.opened and track.copy.first > tally.end:
            tally.run, tally.over = 0, None
        if (track.end if track.opened else track.copy.first) < tally.end:  # another copy of the work got here first
            room = max(self.words.halves[step.end] - self.words.halves[tally.end], 0)
            while counted[end] - counted[first] > room:
                first += 1
        track.opened, track.settled = True, end
        if step.end > tally.end:
            tally.end = step.end
        halves = source.words.halves
        if counted[end] == counted[step.source_first] and halves[end] > halves[step.source_first]:
            return None  # these words belong to nobody
        tally.over = tally.over or self._pay(tally, track.limits, source, range(first, end))
        return tally.over

    def _is_freed(self, track: _Track, step: Step) -> bool:
        """Whether the step's words are also in a work that is free to copy."""
        for other in self._freeing:
            if other.rank > track.rank and other.end >= step.end:
                if self.words.halves[other.end] - self.words.halves[other.copy.first] >= 2 * BEYOND_CHANCE:
                    track.settled = step.source_end
                    if other.tally is not track.tally or other.limits is None:
                        track.tally.run, track.tally.over = 0, None
                    return True
                if other.copy.first <= track.copy.first:
                    return True  # but still owed, should the overlap turn out to be chance
        return False

    def _pay(self, tally: _Tally, limits: Limits, source: Source, tokens: range) -> LimitName | None:
        """Charges those tokens of the source, unless they do not fit in a limit. Then it returns that limit."""
        cost = source.counted[tokens.stop] - source.counted[tokens.start]
        if not cost:
            return None
        if tally.run + cost > 2 * limits.run:
            return "run"
        total = self._totals.get(source.work.id, 0) + cost
        if total > 2 * limits.answer:
            return "answer"
        if self._user is not None and not self._allowance.spend(
            self._user, source.work.id, _weights(source, tokens), limits.day
        ):
            return "day"
        tally.run += cost
        self._totals[source.work.id] = total
        return None


def _weights(source: Source, tokens: range) -> dict[int, float]:
    """A word is known by the letters that lead up to it, which are the same however the work was split."""
    letters, bounds, counted = source.words.letters, source.words.bounds, source.counted
    return {
        zlib.crc32(letters[max(bounds[at + 1] - _KEY_LETTERS, 0) : bounds[at + 1]]) >> 1: halves / 2
        for at in tokens
        if (halves := counted[at + 1] - counted[at])
    }
