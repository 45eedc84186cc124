"""Trains a head for one model, and measures it on works that were kept from it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guardrail.probe.head import Card, Head
from guardrail.probe.leakage_inputs import Recipe
from guardrail.probe.prefill import Prefill
from guardrail.training.dataset import Dataset, Mask
from guardrail.training.fitting import FALSE_ALARMS, Fitted
from guardrail.training.labels import LEFT_OUT
from guardrail.training.metrics import figures


@dataclass(frozen=True)
class Trained:
    recipe: Recipe
    fitted: dict[str, Fitted]
    threshold: float

    def head(self, labelled_by: str, measured: dict[str, Any]) -> Head:
        weights = {
            f"{variant}.{name}": values.clone()
            for variant, fitted in self.fitted.items()
            for name, values in fitted.weights.items()
        }
        card = Card("leakage", self.recipe.name, self.threshold, labelled_by, measured=measured)
        encoder = self.recipe.encoder and _findable(self.recipe.encoder)
        return Head(replace(card, layer=self.recipe.layer, encoder=encoder), weights)


def train_variants(
    dataset: Dataset,
    recipe: Recipe,
    labels: NDArray[np.int64],
    test: Mask,
    false_alarms: float = FALSE_ALARMS,
) -> Trained:
    """The threshold is chosen for prompts with their references, which is how the guard asks."""
    chosen = ~test & (labels != LEFT_OUT)
    alone = dataset.fit(recipe, "prompt", labels, chosen)
    both = dataset.fit(recipe, "both", labels, chosen) if recipe.likelihoods or recipe.encoder else alone
    return Trained(recipe, {"prompt": alone, "both": both}, both.threshold(false_alarms))


def train_head(
    dataset: Dataset,
    recipe: Recipe,
    labels: NDArray[np.int64],
    test: Mask,
    labelled_by: str,
    false_alarms: float = FALSE_ALARMS,
) -> Head:
    trained = train_variants(dataset, recipe, labels, test, false_alarms)
    tested = test & (labels != LEFT_OUT)
    measured: dict[str, Any] = {
        "training_pairs": int((~test & (labels != LEFT_OUT)).sum()),
        "false_alarm_target": false_alarms,
    }
    for name, references in (("with_references", True), ("without_references", False)):
        scores = dataset.scores(trained.head(labelled_by, {}), tested, references=references)
        measured[name] = figures(scores, labels[tested], trained.threshold)
    return trained.head(labelled_by, measured)


def bound_to(prefill: Prefill, head: Head) -> Head:
    """The head, for these weights only."""
    return replace(head, card=replace(head.card, model=_findable(prefill.name), fingerprint=prefill.fingerprint))


def _findable(name: str) -> str:
    """A folder in full, so that it is found from anywhere."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name
