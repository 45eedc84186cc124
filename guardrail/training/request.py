"""Fits the request head. With no options it rebuilds the one that ships in the package."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import torch

from guardrail.errors import GuardrailError, InputError
from guardrail.models import DEFAULT_MODEL
from guardrail.probe.head import SHIPPED, Card, Head
from guardrail.probe.prefill import Prefill
from guardrail.probe.request_network import POOLING
from guardrail.training.request_fit import calibrate, fit, odds_of
from guardrail.training.request_states import examples
from guardrail.training.samples import Sample, training_samples, validation_samples

TEMPLATE = "<|im_start|>user\n{request}<|im_end|>\n<|im_start|>assistant\n"
LAYER = 16
FALSE_ALARMS = 0.01


def train(
    prefill: Prefill, training: Sequence[Sample], validation: Sequence[Sample], cache: Path | None = None
) -> Head:
    """A head on the last layer that `prefill` has, with its calibration and threshold from `validation`."""
    network = fit([example for group in examples(prefill, TEMPLATE, training, cache) for example in group])
    copies = torch.tensor([sample.intent in ("copy", "continue") for sample in validation])
    risks = calibrate(network, odds_of(network, examples(prefill, TEMPLATE, validation, cache)), copies)
    threshold = round(float(risks[~copies].quantile(1 - FALSE_ALARMS).clamp(0.05, 0.95)), 3)
    stopped = (risks >= threshold).double()
    card = Card(
        kind="request",
        pooling=POOLING,
        threshold=threshold,
        labelled_by="model-written, model-labelled requests",
        model=prefill.name,
        fingerprint=prefill.fingerprint,
        layer=prefill.layers,
        template=TEMPLATE,
        measured={
            "training_samples": len(training),
            "validation_samples": len(validation),
            "validation_copies_stopped": round(float(stopped[copies].mean()), 4),
            "validation_others_stopped": round(float(stopped[~copies].mean()), 4),
        },
    )
    return Head(card, network.state_dict())


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m guardrail.training.request", description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a causal model's hub name or folder")
    parser.add_argument("--layer", type=int, default=LAYER, help="the layer to read; a little past half-way is best")
    parser.add_argument("--out", type=Path, help="the folder for the head; needed with --model")
    parser.add_argument("--cache", type=Path, help="a folder for states, so that a killed or repeated run resumes")
    parser.add_argument("--device", help="by default CUDA, else MPS, else the CPU")
    options = parser.parse_args(arguments)
    try:
        if options.model != DEFAULT_MODEL and not options.out:
            raise InputError("Give --out with --model, so that the shipped head is not replaced.")
        folder = options.out or SHIPPED / "request"
        prefill = Prefill.load(options.model, options.device, layers=options.layer)
        folder.mkdir(parents=True, exist_ok=True)  # fails now, not after the training
        head = train(prefill, training_samples(), validation_samples(), options.cache)
        head.save(folder)
    except (GuardrailError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"Wrote {folder}, with threshold {head.card.threshold}.\n{json.dumps(head.card.measured, indent=2)}")


if __name__ == "__main__":
    main()
