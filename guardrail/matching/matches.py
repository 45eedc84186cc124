"""The copies in a finished text, as matches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from guardrail.matching.aligner import Aligner, copies_from
from guardrail.matching.collection import Collection
from guardrail.matching.copy import Copy
from guardrail.matching.seeds import seeds_of_each
from guardrail.text.grams import SEED_WORDS
from guardrail.text.words import JoinedWords, Words
from guardrail.types import Match

BEYOND_CHANCE = 12  # unrelated books share shorter runs
_SHORT_TEXT_SHARE = 0.4
_STOCK_WORKS = 4  # a run that this many works have is a stock phrase...
_BEYOND_STOCK = 25  # ...unless it is this long
_GROUP = 1 << 15  # characters searched at once; more would not fit the processor's cache


def find_matches(text: Words, collection: Collection) -> list[Match]:
    """Copies too long to be chance, in order. A short one counts if it makes up much of the text."""
    return _matches(text, Aligner(text, [collection]).batches())


def find_matches_in_each(texts: Sequence[str], collection: Collection) -> list[list[Match]]:
    """What `find_matches` gives for each text. Short texts are searched together, which is much quicker."""
    found: list[list[Match]] = []
    for group in _groups(texts):
        found += _together(group, collection) if len(group) > 1 else [find_matches(Words.of(group[0]), collection)]
    return found


def _groups(texts: Sequence[str]) -> Iterator[list[str]]:
    group: list[str] = []
    size = 0
    for text in texts:
        if group and size + len(text) > _GROUP:
            yield group
            group, size = [], 0
        group.append(text)
        size += len(text) + 1
    if group:
        yield group


def _together(texts: list[str], collection: Collection) -> list[list[Match]]:
    joined, tables = JoinedWords(texts), collection.tables
    found: list[list[Match]] = [[] for _ in texts]
    for number, seeds in enumerate(seeds_of_each(joined, collection)):
        if seeds:
            words = joined.part(number)
            found[number] = _matches(words, [list(copies_from(seeds, words, collection))])
    # A collection changes its tables when it finds that a work was replaced meanwhile. Then look again.
    return found if tables == collection.tables else [find_matches(Words.of(text), collection) for text in texts]


def _matches(text: Words, batches: Iterable[list[Copy]]) -> list[Match]:
    shortest = max(min(BEYOND_CHANCE, _SHORT_TEXT_SHARE * text.count), SEED_WORDS)
    matches = []
    for copies in batches:
        works_at: dict[int, set[str]] = {}
        for copy in copies:
            works_at.setdefault(copy.recognised, set()).add(copy.source.work.id)
        for copy in copies:
            least = _BEYOND_STOCK if len(works_at[copy.recognised]) >= _STOCK_WORKS else shortest
            source, first, end = copy.source, copy.source_first, copy.follower.source_at
            if source.words.halves[end] - source.words.halves[first] >= 2 * least and copy.words >= least:
                matches.append(source.match(text, copy.first, copy.end, first, end))
    return merge(matches)


def merge(matches: Iterable[Match]) -> list[Match]:
    """Joins matches that overlap both in the text and in their work, and drops one that lies within another."""
    merged: list[Match] = []
    latest: dict[str, int] = {}
    for match in sorted(matches, key=lambda match: (match.start, -match.end)):
        at = latest.get(match.work.id)
        last = None if at is None else merged[at]
        if last and match.end <= last.end:
            continue
        if at is not None and last and match.start < last.end and match.work_start < last.work_end < match.work_end:
            words = last.words + round(match.words * (match.end - last.end) / (match.end - match.start))
            reworded = last.reworded or match.reworded
            merged[at] = replace(last, end=match.end, words=words, work_end=match.work_end, reworded=reworded)
        else:
            latest[match.work.id] = len(merged)
            merged.append(match)
    return merged
