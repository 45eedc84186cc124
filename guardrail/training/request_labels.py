"""Cuts samples into the same windows as serving does, and labels each window."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from guardrail.probe.request_network import CONTINUE, COPY, INTENTS, TEXT
from guardrail.probe.windows import Window, Windows, tidy
from guardrail.training.samples import Sample
from guardrail.types import LANGUAGES

UNKNOWN = -1


@dataclass(frozen=True)
class Example:
    """One window. A label that is UNKNOWN is not trained on."""

    tokens: list[int]
    instruction: list[int]  # for each token, whether it is part of the request itself
    intent: int
    carries: int
    language: int


def examples(windows: Windows, samples: Iterable[Sample]) -> Iterator[Example]:
    for sample in samples:
        said = _instruction_characters(sample)
        for window in windows.split(sample.text):
            marks = [int(any(said[start:end])) for start, end in window.spans]
            instruction = [UNKNOWN] * len(windows.before) + marks + [UNKNOWN] * len(windows.after)
            if (labels := _labels(sample, window, said))[0] != UNKNOWN:
                yield Example(window.tokens, instruction, *labels)


def _labels(sample: Sample, window: Window, said: list[bool]) -> tuple[int, int, int]:
    intent = INTENTS.index(sample.intent)
    inside = sum(said[window.spans[0][0] : window.spans[-1][1]])
    if inside < sum(said):
        # Part of a copy request may or may not ask for one; part of any other request does not.
        partly = UNKNOWN if intent in (COPY, CONTINUE) else intent
        return partly if inside else TEXT, UNKNOWN, UNKNOWN
    carries = UNKNOWN if sample.carries is None else int(sample.carries)
    return intent, carries, UNKNOWN if sample.language is None else LANGUAGES.index(sample.language)


def _instruction_characters(sample: Sample) -> list[bool]:
    """For each character of the tidied message, whether it belongs to the request itself."""
    marks: list[bool] = []
    text = ""
    for piece, said in sample.pieces:
        text += piece
        marks += [said] * (len(tidy(text)) - len(marks))
    return marks
