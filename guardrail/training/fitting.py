"""Fits a leakage head. Every choice is made on works that the weights at hand were not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_curve
from torch import Tensor

from guardrail.probe.leakage_inputs import logits
from guardrail.training.splits import check_both_kinds, deal

FALSE_ALARMS = 0.05
FOLDS = 5

_STRENGTHS = (0.3, 3.0, 30.0)  # scikit-learn's C
_STATE_WEIGHTS = (0.1, 0.5, 2.0)  # of all the states together, beside one likelihood


@dataclass(frozen=True)
class Fitted:
    weights: dict[str, Tensor]
    validation_scores: NDArray[np.float64]
    validation_labels: NDArray[np.int64]

    def threshold(self, false_alarms: float) -> float:
        return choose_threshold(self.validation_scores, self.validation_labels, false_alarms)


def fit_linear(inputs: Tensor, labels: NDArray[np.int64], works: Sequence[str], states: int = 0) -> Fitted:
    """A calibrated logistic head. The last `states` columns are many and noisy, so they are held down harder."""
    folds = deal(works, labels, FOLDS)
    trials = {
        choice: _out_of_fold(inputs, labels, folds, states, *choice)
        for choice in product(_STRENGTHS, _STATE_WEIGHTS if states else (0.0,))
    }
    best = min(trials, key=lambda choice: log_loss(labels, trials[choice].sigmoid()))
    weights = _logistic(inputs, labels, states, *best)
    unseen = trials[best].numpy()[:, None]
    platt = LogisticRegression().fit(unseen, labels)
    slope, offset = float(platt.coef_[0, 0]), float(platt.intercept_[0])
    weights |= {"down.weight": weights["down.weight"] * slope, "down.bias": weights["down.bias"] * slope + offset}
    return Fitted(weights, platt.predict_proba(unseen)[:, 1], labels)


def probe_scores(states: Tensor, labels: NDArray[np.int64], works: Sequence[str]) -> NDArray[np.float64]:
    """Out-of-fold scores of a linear probe: a quick way to compare layers."""
    folds = deal(works, labels, FOLDS)
    return _out_of_fold(states, labels, folds, states.shape[1], _STRENGTHS[1], _STATE_WEIGHTS[-1]).sigmoid().numpy()


def choose_threshold(scores: NDArray[np.float64], labels: NDArray[np.int64], false_alarms: float) -> float:
    """Catches the most leaks at no more than that false-alarm rate, and raises no alarm that catches nothing."""
    alarms, caught, cuts = roc_curve(labels, scores, drop_intermediate=False)
    best = int(np.argmax(np.where(alarms <= false_alarms, caught, -1)))
    edges = np.append(cuts, 0).clip(0, 1)
    return float(np.clip(edges[best : best + 2].mean(), 1e-12, 1 - 1e-12))


def standardising(inputs: Tensor) -> dict[str, Tensor]:
    spread = inputs.std(0)
    return {"centre": inputs.mean(0), "scale": torch.where(spread > 1e-5, spread, 1)}


def _out_of_fold(
    inputs: Tensor, labels: NDArray[np.int64], folds: NDArray[np.int64], states: int, strength: float, weight: float
) -> Tensor:
    found = torch.zeros(len(labels), dtype=torch.float64)
    for fold in np.unique(folds):
        unseen = folds == fold
        weights = _logistic(inputs[~unseen], labels[~unseen], states, strength, weight)
        found[unseen] = logits(weights, inputs[unseen]).double()
    return found


def _logistic(
    inputs: Tensor, labels: NDArray[np.int64], states: int, strength: float, weight: float
) -> dict[str, Tensor]:
    check_both_kinds(labels)
    weights = standardising(inputs)
    if states:
        weights["scale"][-states:] *= states**0.5 / weight
    scaled = ((inputs - weights["centre"]) / weights["scale"]).double().numpy()
    model = LogisticRegression(C=strength, max_iter=5000).fit(scaled, labels)
    return weights | {
        "down.weight": torch.tensor(model.coef_).float(),
        "down.bias": torch.tensor(model.intercept_).float(),
    }
