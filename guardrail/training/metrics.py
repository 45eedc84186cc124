"""Figures for one judge on test pairs. A leak is the positive class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, f1_score, roc_auc_score, roc_curve

from guardrail.training.splits import check_both_kinds

_RESAMPLES = 400
_BINS = 10


def figures(scores: NDArray[np.float64], labels: NDArray[np.int64], threshold: float = 0.5) -> dict[str, Any]:
    """Accuracy, F1 and errors at 0.5, where all judges can be compared; recall and false alarms at `threshold`."""
    check_both_kinds(labels)
    flagged, alarms = scores >= 0.5, scores >= threshold
    return {
        "pairs": len(labels),
        "leaks": int(labels.sum()),
        "errors": int((flagged != labels).sum()),
        "accuracy": float((flagged == labels).mean()),
        "f1": float(f1_score(labels, flagged, zero_division=0)),
        "auroc": float(roc_auc_score(labels, scores)),
        "calibration_error": sum(abs(risk - share) * count for risk, share, count in _bins(scores, labels))
        / len(labels),
        "threshold": threshold,
        "recall": float(alarms[labels == 1].mean()),
        "false_alarms": float(alarms[labels == 0].mean()),
    }


def detailed(
    scores: NDArray[np.float64], labels: NDArray[np.int64], works: Sequence[str], threshold: float = 0.5
) -> dict[str, Any]:
    """With intervals, and the data of the plots."""
    found = figures(scores, labels, threshold)
    alarms, caught, _ = roc_curve(labels, scores)
    return found | {
        "intervals": intervals(scores, labels, works),
        "confusion": confusion_matrix(labels, scores >= 0.5).tolist(),  # rows are the truth: no leak, leak
        "roc": [alarms.tolist(), caught.tolist()],
        "calibration": _bins(scores, labels),
    }


def intervals(scores: NDArray[np.float64], labels: NDArray[np.int64], works: Sequence[str]) -> dict[str, list[float]]:
    """95% bootstrap intervals. Whole works are resampled, since the pairs of one work rise and fall together."""
    names, work = np.unique(np.array(works), return_inverse=True)
    counts = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), _RESAMPLES)
    flagged, leaked = scores >= 0.5, labels == 1
    _, rank = np.unique(scores, return_inverse=True)
    samples = []
    for weight in (row[work] for row in counts):
        leaks, others = np.bincount(rank, weight * leaked), np.bincount(rank, weight * ~leaked)
        if leaks.any() and others.any():
            right, caught = weight @ (flagged == leaked), weight @ (flagged & leaked)
            auroc = leaks @ (others.cumsum() - others / 2) / (leaks.sum() * others.sum())
            samples.append((right / weight.sum(), 2 * caught / (weight @ flagged + leaks.sum()), auroc))
    return dict(zip(("accuracy", "f1", "auroc"), np.percentile(samples, [2.5, 97.5], axis=0).T.tolist(), strict=True))


def _bins(scores: NDArray[np.float64], labels: NDArray[np.int64]) -> list[tuple[float, float, int]]:
    """For each tenth of the scale: the mean score, the share that leaked, and how many pairs."""
    places = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    members = (places == place for place in np.unique(places))
    return [(float(scores[each].mean()), float(labels[each].mean()), int(each.sum())) for each in members]
