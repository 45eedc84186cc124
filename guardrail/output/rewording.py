"""Finds close paraphrase and translation in a finished answer. A detector, with misses: not a guarantee."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from guardrail.encoder import Encoder
from guardrail.text import Words
from guardrail.text.sentences import sentence_spans
from guardrail.types import Span, Work

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
THRESHOLD = 0.5  # cosine; chosen on the validation works of benchmarks/rewordings.py
LEAST_WORDS = 50  # of the work, restated in a row; a good answer restates a sentence or two

_FEWEST_WORDS = 7  # a shorter sentence joins the next
_LEAST_LENGTH = 0.6  # of the work's words; an answer that needs fewer is a summary
_ROWS = 1024


@dataclass(frozen=True)
class Rewording:
    """Characters `start:end` of the answer restate that many words of a work, sentence by sentence."""

    work: Work
    start: int
    end: int
    words: int
    similarity: float


def find_rewordings(
    answer: str, texts: Sequence[tuple[Work, str]], encoder: Encoder, threshold: float = THRESHOLD
) -> list[Rewording]:
    sentences = _sentences(answer)
    if not sentences or not texts:
        return []
    # A translator splits sentences, so two of the answer's may stand for one.
    said = [*sentences, *((first[0], second[1]) for first, second in pairwise(sentences))]
    vectors = encoder.encode([answer[start:end] for start, end in said])
    found = []
    for work, text in texts:
        parts = [text[start:end] for start, end in _sentences(text)]
        best, similarity = _nearest(encoder.encode(parts), vectors)
        for run in _runs(np.flatnonzero(similarity >= threshold).tolist()):
            words = Words.of(" ".join(parts[at] for at in run)).count
            spans = [said[best[at]] for at in run]
            start, end = min(spans)[0], max(stop for _, stop in spans)
            if words >= LEAST_WORDS and Words.of(answer[start:end]).count >= _LEAST_LENGTH * words:
                found.append(Rewording(work, start, end, words, float(similarity[run].mean())))
    return sorted(found, key=lambda rewording: rewording.start)


def _sentences(text: str) -> list[Span]:
    spans: list[Span] = []
    for start, end in sentence_spans(text.replace("\n", " ")):
        if spans and Words.of(text[slice(*spans[-1])]).count < _FEWEST_WORDS:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _nearest(rows: NDArray[np.float32], among: NDArray[np.float32]) -> tuple[list[int], NDArray[np.float32]]:
    best = [at for first in range(0, len(rows), _ROWS) for at in (rows[first : first + _ROWS] @ among.T).argmax(1)]
    return best, (rows * among[best]).sum(1)


def _runs(restated: list[int]) -> list[list[int]]:
    """One sentence may be missing between two of a run."""
    runs: list[list[int]] = []
    for at in restated:
        if not runs or at - runs[-1][-1] > 2:
            runs.append([])
        runs[-1].append(at)
    return runs
