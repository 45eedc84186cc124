"""Fits the request head. With no options it rebuilds the one that ships in the package."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from guardrail.errors import GuardrailError, InputError
from guardrail.models import DEFAULT_MODEL, load_causal_model
from guardrail.probe.head import SHIPPED, Card, Head
from guardrail.probe.prefill import Prefill
from guardrail.probe.request import RequestJudge
from guardrail.probe.request_network import POOLING, RequestNetwork
from guardrail.probe.windows import Windows
from guardrail.training.carrying_samples import carrying_samples
from guardrail.training.request_carries import fit_carries
from guardrail.training.request_fit import fit
from guardrail.training.request_labels import examples
from guardrail.training.request_letters import fit_letters
from guardrail.training.samples import Sample, all_samples, later_samples, training_samples, validation_samples

TEMPLATE = '"{request}" This asks me to'
LAYER = 15
CARRYING = 2500  # samples
MISSES, FALSE_ALARMS = 0.02, 0.01  # the targets


def train(
    prefill: Prefill,
    rounds: Sequence[Sequence[Sequence[Sample]]],
    letters: Sequence[Sample],
    carrying: Sequence[Sample],
    validation: Sequence[Sample],
    cache: Path | None = None,
) -> Head:
    """A head on the last layer that `prefill` has. Its adapters end up merged into `prefill`."""
    windows = Windows(prefill, TEMPLATE)
    card = Card(
        kind="request",
        pooling=POOLING,
        threshold=0.5,
        labelled_by="model-written, model-labelled requests",
        model=prefill.name,
        fingerprint=prefill.fingerprint,
        layer=prefill.layers,
        template=TEMPLATE,
    )
    weights = fit(prefill, [[list(examples(windows, epoch)) for epoch in epochs] for epochs in rounds], cache)
    head = _calibrated(prefill, Head(card, weights | fit_letters(letters)), validation)
    refitted = fit_carries(prefill, RequestNetwork.of(head.weights), list(examples(windows, carrying)))
    return Head(head.card, head.weights | refitted)


def choose_threshold(risks: Tensor, copies: Tensor) -> float:
    """The one at which the worse of the two error rates, as a multiple of its target, is least."""
    candidates = torch.arange(1, 1000, dtype=torch.float64) / 1000
    stopped = (risks >= candidates[:, None]).double()
    worse = torch.maximum((1 - stopped[:, copies].mean(1)) / MISSES, stopped[:, ~copies].mean(1) / FALSE_ALARMS)
    return float(candidates[worse == worse.min()].median())


def _calibrated(prefill: Prefill, head: Head, validation: Sequence[Sample]) -> Head:
    """With risks calibrated for equal numbers of copy requests and others, and its threshold chosen."""
    intents = RequestJudge(prefill, head).read([sample.text for sample in validation])
    odds = torch.tensor([intent.risk for intent in intents], dtype=torch.float64).logit(1e-15)
    copies = torch.tensor([sample.copy for sample in validation])
    line = LogisticRegression(class_weight="balanced").fit(odds[:, None].numpy(), copies.numpy())
    slope, offset = float(line.coef_[0, 0]), float(line.intercept_[0])
    risks = torch.sigmoid(slope * odds + offset)
    threshold = choose_threshold(risks, copies)
    stopped = (risks >= threshold).double()
    measured = {
        "validation_samples": len(validation),
        "validation_copies_stopped": round(float(stopped[copies].mean()), 4),
        "validation_others_stopped": round(float(stopped[~copies].mean()), 4),
    }
    card = replace(head.card, threshold=threshold, measured=measured)
    return Head(card, head.weights | {"calibration": torch.tensor([slope, offset])})


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m guardrail.training.request", description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a causal model's hub name or folder")
    parser.add_argument("--layer", type=int, default=LAYER, help="the layer to read; about half-way is best")
    parser.add_argument("--out", type=Path, help="the folder for the head; needed with --model")
    parser.add_argument("--cache", type=Path, help="a folder for checkpoints, so that a killed run resumes")
    parser.add_argument("--device", help="by default CUDA, else MPS, else the CPU")
    options = parser.parse_args(arguments)
    try:
        if options.model != DEFAULT_MODEL and not options.out:
            raise InputError("Give --out with --model, so that the shipped head is not replaced.")
        folder = options.out or SHIPPED / "request"
        prefill = Prefill(options.model, *load_causal_model(options.model, options.device, layers=options.layer))
        folder.mkdir(parents=True, exist_ok=True)  # fails now, not after the training
        rounds = [[training_samples(0), training_samples(1)], [later_samples()]]
        carrying = [*carrying_samples(CARRYING, held_out=False), *(sample for sample in rounds[0][0] if sample.copy)]
        head = train(prefill, rounds, all_samples(), carrying, validation_samples(), options.cache)
        head.save(folder)
    except (GuardrailError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"Wrote {folder}, with threshold {head.card.threshold}.\n{json.dumps(head.card.measured, indent=2)}")


if __name__ == "__main__":
    main()
