"""Low-rank changes to the model's projections. They are part of the request head, and cost nothing once merged."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

PREFIX = "adapters."


def projections(model: nn.Module) -> dict[str, Tensor]:
    """The weights of the later two thirds of the linear maps, where intent takes shape, as outputs × inputs."""
    found = [
        (name, part.weight.T if isinstance(part, Conv1D) else part.weight)  # GPT-2 stores them the other way round
        for name, part in model.named_modules()
        if isinstance(part, nn.Linear | Conv1D)
    ]
    return dict(found[len(found) // 3 :])


@torch.no_grad()
def merge(model: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Adds a head's adapters to the model, in place."""
    for name, weight in projections(model).items():
        up, down = (weights[f"{PREFIX}{name}.{half}"].to(weight.device, torch.float32) for half in ("up", "down"))
        weight.copy_(weight.float() + up @ down)
