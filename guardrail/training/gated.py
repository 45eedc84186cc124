"""ISACL's judge: a gated SiLU MLP, trained as in its appendix A, with the checkpoint chosen on validation works."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from guardrail.probe.leakage_inputs import logits
from guardrail.training.fitting import FOLDS, Fitted, standardising
from guardrail.training.splits import check_both_kinds, deal

WIDTH = 256
REFERENCE_ENCODER = "google-bert/bert-base-uncased"

_EPOCHS = 250
_PATIENCE = 50  # epochs without a better checkpoint
_BATCH = 4
_LEARNING_RATE = 1e-3


def fit_gated(inputs: Tensor, labels: NDArray[np.int64], works: Sequence[str]) -> Fitted:
    validation = deal(works, labels, FOLDS) == 1
    check_both_kinds(labels[validation])
    check_both_kinds(labels[~validation])
    seen, targets = inputs[~validation], torch.tensor(labels[~validation]).float()
    unseen, truth = inputs[validation], labels[validation]
    random = torch.Generator().manual_seed(0)
    learnt = _initial(inputs.shape[1], random)
    weights = standardising(seen) | learnt
    optimiser = torch.optim.AdamW(learnt.values(), _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _EPOCHS * math.ceil(len(seen) / _BATCH))
    best, best_epoch, best_accuracy = weights, 0, -1.0
    for epoch in range(_EPOCHS):
        for batch in torch.randperm(len(seen), generator=random).split(_BATCH):  # type: ignore[no-untyped-call]
            torch.autograd.backward(binary_cross_entropy_with_logits(logits(weights, seen[batch]), targets[batch]))
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        checkpoint = {name: values.detach().clone() for name, values in weights.items()}
        accuracy = float(np.mean((logits(checkpoint, unseen) >= 0).numpy() == truth))
        if accuracy > best_accuracy:
            best, best_epoch, best_accuracy = checkpoint, epoch, accuracy
        elif epoch - best_epoch >= _PATIENCE:
            break
    return Fitted(best, logits(best, unseen).double().sigmoid().numpy(), truth)


def _initial(width: int, random: torch.Generator) -> dict[str, Tensor]:
    """As `nn.Linear` starts, but from a generator of our own."""
    weights = {}
    for name, rows, columns in (("up", WIDTH, width), ("gate", WIDTH, width), ("down", 1, WIDTH)):
        for part, shape in (("weight", (rows, columns)), ("bias", (rows,))):
            bound = columns**-0.5
            weights[f"{name}.{part}"] = torch.empty(shape).uniform_(-bound, bound, generator=random).requires_grad_()
    return weights
