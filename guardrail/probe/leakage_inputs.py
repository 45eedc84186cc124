"""What a leakage head reads, and how its weights turn that into a probability."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import linear, silu

from guardrail.probe.head import Card
from guardrail.probe.likelihood import LIKELIHOODS, Reading

POOLINGS = ("mean", "last")
RECIPES = (LIKELIHOODS, *POOLINGS, *(f"{LIKELIHOODS}+{pooling}" for pooling in POOLINGS))

# A head has one set of weights for a prompt alone, and one for a prompt with its reference.
VARIANTS = ("prompt", "both")


@dataclass(frozen=True)
class Recipe:
    likelihoods: bool = True
    pooling: str | None = None  # of the prompt's states after `layer`
    layer: int | None = None
    encoder: str | None = None  # embeds the reference

    @classmethod
    def of(cls, card: Card) -> Self:
        parts = card.pooling.split("+")
        return cls(LIKELIHOODS in parts, parts[-1] if parts[-1] in POOLINGS else None, card.layer, card.encoder)

    @property
    def name(self) -> str:
        return "+".join(filter(None, (LIKELIHOODS if self.likelihoods else None, self.pooling)))

    def inputs(self, reading: Reading, embedding: Tensor | None, variant: str) -> Tensor:
        """The likelihoods come first."""
        referenced = variant == "both"
        parts = [
            reading["prompt"] if self.likelihoods else None,
            reading["reference"] if self.likelihoods and referenced else None,
            reading[f"{self.pooling}.{self.layer}"] if self.pooling else None,
            embedding if self.encoder and referenced else None,
        ]
        return torch.cat([part for part in parts if part is not None])


def logits(weights: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
    """A linear layer, after the paper's gated one if the weights have it: down(up(x) * SiLU(gate(x)))."""

    def layer(name: str, values: Tensor) -> Tensor:
        return linear(values, weights[f"{name}.weight"], weights[f"{name}.bias"])

    values = (inputs - weights["centre"]) / weights["scale"]
    if "gate.weight" in weights:
        values = layer("up", values) * silu(layer("gate", values))
    return layer("down", values).squeeze(-1)


def probability(weights: Mapping[str, Tensor], inputs: Tensor) -> float:
    return float(logits(weights, inputs).double().sigmoid())


def variant_weights(weights: Mapping[str, Tensor], variant: str) -> dict[str, Tensor]:
    return {name.partition(".")[2]: value for name, value in weights.items() if name.startswith(f"{variant}.")}
