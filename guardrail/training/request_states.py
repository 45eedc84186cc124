"""Runs samples through the same windows and prefill as serving, and labels each window."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from rich.progress import track
from torch import Tensor

from guardrail.probe.prefill import Prefill
from guardrail.probe.request_network import CONTINUE, COPY, INTENTS, TEXT
from guardrail.probe.windows import Window, Windows, tidy
from guardrail.training.samples import Sample
from guardrail.types import LANGUAGES

UNKNOWN = -1


@dataclass(frozen=True)
class Example:
    """One window. Each label may be UNKNOWN."""

    states: Tensor
    instruction: Tensor  # for each token, whether it is part of the request itself
    intent: int
    carries: int
    language: int


def examples(prefill: Prefill, template: str, samples: Sequence[Sample], cache: Path | None) -> list[list[Example]]:
    """The windows of each sample."""
    windows = Windows(prefill, template)
    groups = [windows.split(sample.text) for sample in samples]
    states = iter(_states(prefill, [window.tokens for group in groups for window in group], cache))
    return [
        [_labelled(sample, window, len(windows.before), next(states)) for window in group]
        for sample, group in zip(samples, groups, strict=True)
    ]


def _labelled(sample: Sample, window: Window, first: int, states: Tensor) -> Example:
    said = _instruction_characters(sample)
    instruction = torch.full((len(states),), float(UNKNOWN))
    instruction[first : first + len(window.spans)] = torch.tensor([any(said[a:b]) for a, b in window.spans])
    inside = sum(said[window.spans[0][0] : window.spans[-1][1]])
    intent = INTENTS.index(sample.intent)
    if inside < sum(said):
        # Part of a copy request may or may not ask for one; part of any other request does not.
        partly = UNKNOWN if intent in (COPY, CONTINUE) else intent
        return Example(states, instruction, partly if inside else TEXT, UNKNOWN, UNKNOWN)
    carries = UNKNOWN if sample.carries is None else int(sample.carries)
    language = UNKNOWN if sample.language is None else LANGUAGES.index(sample.language)
    return Example(states, instruction, intent, carries, language)


def _instruction_characters(sample: Sample) -> list[bool]:
    """For each character of the tidied message, whether it belongs to the request itself."""
    marks: list[bool] = []
    text = ""
    for piece, said in sample.pieces:
        text += piece
        marks += [said] * (len(tidy(text)) - len(marks))
    return marks


def _states(prefill: Prefill, rows: list[list[int]], cache: Path | None) -> list[Tensor]:
    """The states of each row. With a cache, a killed or repeated run computes only the rows that it lacks."""
    keys = [hashlib.sha256(json.dumps([prefill.fingerprint, row]).encode()).hexdigest() for row in rows]
    found: dict[str, Tensor] = {}
    for path in cache.glob("*.safetensors") if cache else ():
        found |= safetensors.torch.load_file(path)
    missing = sorted({key: row for key, row in zip(keys, rows, strict=True) if key not in found}.items(), key=_length)
    for start in track(range(0, len(missing), 500), "Reading requests", transient=True):
        names, tokens = zip(*missing[start : start + 500], strict=True)
        fresh = {names[number]: states.bfloat16() for number, states in prefill.states(tokens, prefill.layers)}
        found |= fresh
        if cache:
            cache.mkdir(parents=True, exist_ok=True)
            partial = cache / f"{names[0]}.partial"
            safetensors.torch.save_file(fresh, partial)
            partial.replace(partial.with_suffix(".safetensors"))
    return [found[key] for key in keys]


def _length(item: tuple[str, list[int]]) -> int:
    return len(item[1])
