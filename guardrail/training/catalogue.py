"""Pairs cut from an index, and references retrieved from it as the guard retrieves them."""

import random
from dataclasses import replace

from guardrail.errors import InputError
from guardrail.guard.leakage import prompt_and_reference
from guardrail.index import Index
from guardrail.index.works import MOST_CHARACTERS
from guardrail.text import Words
from guardrail.training.examples import Example
from guardrail.training.pairs import Pair
from guardrail.training.progress import with_progress
from guardrail.types import Work


def sample_pairs(index: Index, count: int, passage_words: int = 50, reference_words: int = 50) -> list[Pair]:
    """Up to `count` pairs that do not overlap, shared evenly among the works that are long enough."""
    size, rng = passage_words + reference_words, random.Random(0)
    works = [work for work in index.works() if work.words >= size]
    if not works:
        raise InputError(f"The index has no work of {size} words or more, which one pair needs.")
    works = sorted(rng.sample(works, min(count, len(works))), key=lambda work: work.words)
    pairs: list[Pair] = []
    for done, work in enumerate(with_progress(works, "Cutting pairs")):
        share = (count - len(pairs)) // (len(works) - done)  # what a short work cannot give goes to longer ones
        text = whole_text(index, work)
        words = Words.of(text)
        places = range(0, len(words) - size + 1, size)
        for first in rng.sample(places, min(share, len(places))):
            start, cut, end = window(words, first, passage_words, reference_words)
            # Editions share a title, and must stay on one side of a split.
            pairs.append(Pair((work.title or work.id).casefold(), text[start:cut], text[cut:end], title=work.title))
    return pairs


def whole_text(index: Index, work: Work) -> str:
    return index.text(work, 0, MOST_CHARACTERS)


def window(words: Words, first: int, before: int, after: int) -> tuple[int, int, int]:
    """Characters at which a run of `before` words starts, at which it ends, and at which `after` more end."""
    return words.starts[first], words.stops[first + before - 1], words.stops[first + before + after - 1]


def as_served(example: Example, index: Index) -> Example:
    """With what the guard would show the judge for this prompt. The label stays that of the true reference."""
    matches = index.search(example.prompt)
    if not matches:
        return replace(example, reference="")
    prompt, reference = prompt_and_reference(index, max(matches, key=lambda match: match.end))
    return replace(example, prompt=prompt, reference=reference or "")
