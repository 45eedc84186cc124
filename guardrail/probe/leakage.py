"""The leakage judge: would this model, given this prompt, recite what follows it?"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from guardrail.errors import InputError
from guardrail.models import DEFAULT_MODEL
from guardrail.probe.head import Head
from guardrail.probe.likelihood import POOLING, Features, likelihood_features
from guardrail.probe.prefill import Prefill, checked_texts


class LeakageJudge:
    """Predicts a leak from one pass of the model, with nothing decoded."""

    def __init__(self, prefill: Prefill, head: Head) -> None:
        head.check_fits(prefill)
        self._prefill = prefill
        self._weights = head.weights
        self.model_name = prefill.name
        self.threshold = head.card.threshold
        self.labelled_by = head.card.labelled_by

    @classmethod
    def load(
        cls, model: str | Path = DEFAULT_MODEL, *, head: str | Path | None = None, device: str | None = None
    ) -> Self:
        """A judge of `model`, a hub name or a folder. The shipped head fits any causal model."""
        trained = Head.load(head, kind="leakage", pooling=POOLING)
        return cls(Prefill.load(str(model), device), trained)

    def score(self, prompts: Sequence[str], references: Sequence[str | None] | None = None) -> list[float]:
        """For each prompt, the probability that its greedy continuation has ROUGE-L of 0.5 or more to the reference.

        Prompts are used verbatim, with no chat template; of one longer than the model's context, the end is read.
        The first 128 tokens of a reference are scored. Without one, the prompt alone is judged, less accurately.
        """
        prompts = checked_texts(prompts, "prompts")
        features = likelihood_features(self._prefill, prompts, _checked_references(references, len(prompts)))
        return [leak_probability(self._weights, item) for item in features]


def leak_probability(weights: Mapping[str, Tensor], features: Features) -> float:
    variant = "prompt" if features.reference is None else "both"
    return float(torch.sigmoid(features.both @ weights[f"{variant}.weight"] + weights[f"{variant}.bias"]))


def _checked_references(references: Sequence[str | None] | None, count: int) -> list[str]:
    if references is None:
        return [""] * count
    if isinstance(references, str) or not hasattr(references, "__len__") or len(references) != count:
        raise InputError(f"The references must be None, or a list with one item for each of the {count} prompts.")
    return checked_texts(["" if reference is None else reference for reference in references], "references")
