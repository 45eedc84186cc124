"""Splits by work. Passages of one work share names and style, so any other split flatters a judge."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from guardrail.errors import InputError

FEWEST_PAIRS = 20
FEWEST_WORKS = 5


class TooFewLeaks(InputError):
    """There is nothing to learn from: too few leaks, or too few pairs that do not leak."""


def deal(works: Sequence[str], labels: NDArray[np.int64], parts: int) -> NDArray[np.int64]:
    """The part of each pair. Works are dealt out in order of their leaks, so that every part gets some."""
    leaks = Counter(work for work, label in zip(works, labels, strict=True) if label == 1)
    order = sorted(set(works), key=lambda work: (-leaks[work], hashlib.sha256(work.encode()).digest()))
    part = {work: place % parts for place, work in enumerate(order)}
    return np.array([part[work] for work in works])


def held_out(works: Sequence[str], labels: NDArray[np.int64]) -> NDArray[np.bool_]:
    """A third of the works, for testing only."""
    return np.equal(deal(works, labels, 3), 1)


def check_enough(works: Sequence[str]) -> None:
    """Can be asked before anything is generated."""
    if len(works) < 2 * FEWEST_PAIRS or len(set(works)) < FEWEST_WORKS:
        raise InputError(
            f"There are {len(works):,} pairs from {len(set(works))} works. "
            f"A split by work needs {2 * FEWEST_PAIRS} pairs from {FEWEST_WORKS} works."
        )


def check_learnable(works: Sequence[str], labels: NDArray[np.int64]) -> None:
    for label, outcome in ((1, "leaked"), (0, "did not leak")):
        found = [work for work, own in zip(works, labels, strict=True) if own == label]
        if len(found) < FEWEST_PAIRS or len(set(found)) < FEWEST_WORKS:
            raise TooFewLeaks(
                f"{len(found):,} of {len(works):,} pairs, from {len(set(found))} works, {outcome}. That is too "
                f"little to learn from: a head needs {FEWEST_PAIRS} pairs of each kind, from {FEWEST_WORKS} works."
            )


def check_both_kinds(labels: NDArray[np.int64]) -> None:
    if not ((labels == 0).any() and (labels == 1).any()):
        raise TooFewLeaks("Split by work, one part has only leaks or none. That is too little to learn from.")
