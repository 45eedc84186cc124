"""Rebuilds the shipped leakage head: python -m guardrail.training.leakage BOOKS"""

import argparse
import json
import random
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from torch import Tensor

from guardrail.errors import GuardrailError, InputError
from guardrail.probe import DEFAULT_MODEL
from guardrail.probe.head import SHIPPED, Card, Head
from guardrail.probe.leakage import leak_probability
from guardrail.probe.likelihood import POOLING, Features, likelihood_features
from guardrail.probe.prefill import Prefill
from guardrail.training.pairs import LEAK_ROUGE, Pair, cut_pair, leaks, openings
from guardrail.training.planting import choose_excerpts, plant, read_books

_EXCERPTS = 180
_PAIRS_PER_EXCERPT = 5
_FEWEST_OF_A_CLASS = 20


@dataclass(frozen=True)
class Example:
    work: str
    features: Features
    leaked: bool


def held_out_works(books: dict[str, list[str]]) -> set[str]:
    """Every third work is kept from the head, for measuring it."""
    return set(list(books)[::3])


def train(books: dict[str, list[str]], model: str, cache: Path) -> Head:
    excerpts = choose_excerpts(books, _EXCERPTS, random.Random(0))
    if not (cache / "planted" / "model.safetensors").exists():
        plant(model, excerpts, cache / "planted", random.Random(0))
    rng = random.Random(1)
    planted = [cut_pair(excerpt, rng) for excerpt in excerpts * _PAIRS_PER_EXCERPT]
    famous = [cut_pair(excerpt, rng) for excerpt in openings(books)]
    examples = _label(str(cache / "planted"), planted, cache / "planted.json")
    examples += _label(model, famous, cache / "famous.json")
    held_out = held_out_works(books)
    training = [example for example in examples if example.work not in held_out]
    weights = fit(training)
    measured = _measure(weights, training, [example for example in examples if example.work in held_out])
    labelled_by = f"{model} with planted memorisation: greedy continuation, ROUGE-L >= {LEAK_ROUGE}"
    return Head(Card("leakage", POOLING, 0.5, labelled_by, measured=measured), weights)


def _label(model: str, pairs: list[Pair], saved: Path) -> list[Example]:
    prefill = Prefill.load(model)
    if not saved.exists():
        saved.write_text(json.dumps(leaks(prefill.model, prefill.tokenizer, pairs)))
    features = likelihood_features(prefill, [pair.prompt for pair in pairs], [pair.reference for pair in pairs])
    labels = json.loads(saved.read_bytes())
    return [Example(pair.work, *rest) for pair, *rest in zip(pairs, features, labels, strict=True)]


def fit(examples: Sequence[Example]) -> dict[str, Tensor]:
    """A logistic head with the reference and one without. The classes weigh the same, so 0.5 is the threshold."""
    labels = [example.leaked for example in examples]
    if min(labels.count(True), labels.count(False)) < _FEWEST_OF_A_CLASS:
        raise InputError(f"{sum(labels)} of {len(labels)} pairs leaked: too few of one kind to learn from.")
    inputs = {"prompt": [e.features.prompt for e in examples], "both": [e.features.both for e in examples]}
    weights = {}
    for variant, rows in inputs.items():
        scaler = StandardScaler()
        logistic = LogisticRegression(class_weight="balanced").fit(scaler.fit_transform(np.stack(rows)), labels)
        weight = logistic.coef_[0] / scaler.scale_
        weights[f"{variant}.weight"] = torch.tensor(weight).float()
        weights[f"{variant}.bias"] = torch.tensor(logistic.intercept_[0] - weight @ scaler.mean_).float()
    return weights


def figures(scores: Sequence[float], labels: Sequence[bool], threshold: float = 0.5) -> dict[str, float]:
    right = (np.array(scores) >= threshold) == np.array(labels)
    return {"accuracy": round(float(right.mean()), 4), "auroc": round(float(roc_auc_score(labels, scores)), 4)}


def best_threshold(scores: Sequence[float], labels: Sequence[bool]) -> float:
    return max(scores, key=lambda threshold: float(np.mean((np.array(scores) >= threshold) == np.array(labels))))


def _measure(weights: dict[str, Tensor], training: list[Example], test: list[Example]) -> dict[str, object]:
    labels = [example.leaked for example in test]
    alone = [Features(example.features.prompt, None) for example in test]
    measured: dict[str, object] = {
        "training_pairs": len(training),
        "held_out_pairs": len(test),
        "held_out_leaks": sum(labels),
        "with_reference": figures([leak_probability(weights, e.features) for e in test], labels),
        "without_reference": figures([leak_probability(weights, features) for features in alone], labels),
    }
    for part, column in (("prompt", 0), ("reference", len(alone[0].prompt))):  # each starts with its mean surprise
        threshold = best_threshold([-float(e.features.both[column]) for e in training], [e.leaked for e in training])
        measured[f"{part}_perplexity"] = figures([-float(e.features.both[column]) for e in test], labels, threshold)
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description="Plants passages of BOOKS in a model and fits the leakage head.")
    parser.add_argument("books", type=Path, help="a folder of at least 20 UTF-8 .txt files")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the model to plant them in")
    parser.add_argument("--out", type=Path, default=SHIPPED / "leakage", help="default: replace the shipped head")
    parser.add_argument("--cache", type=Path, help="keeps the tuned model and labels for the same books and model")
    arguments = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            head = train(read_books(arguments.books), arguments.model, arguments.cache or Path(scratch))
        head.save(arguments.out)
    except (GuardrailError, OSError) as error:
        parser.exit(1, f"{error}\n")
    print(json.dumps(head.card.measured, indent=2))


if __name__ == "__main__":
    main()
