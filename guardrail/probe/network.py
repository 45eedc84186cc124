"""What a pass of a causal model takes and gives, and the pass of any model in transformers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor


class Output(NamedTuple):
    logits: Tensor | None  # of the wanted places, row after row
    states: dict[int, Tensor]  # by layer: rows × tokens × width. The last layer's are normalised


@dataclass
class Past:
    """The last pass over a single row, so that the next need not repeat the tokens that it starts with."""

    tokens: list[int] = field(default_factory=list)
    keys: dict[int, Tensor] = field(default_factory=dict)  # by layer
    values: dict[int, Tensor] = field(default_factory=dict)
    states: Tensor = field(default_factory=lambda: torch.zeros(0))


class Network(Protocol):
    def __call__(self, tokens: Tensor, wanted: Sequence[slice], layers: Sequence[int], past: Past | None) -> Output:
        """`tokens` is padded on the right. `wanted` is empty, or holds the places of each row that need logits."""


class StockNetwork:
    def __init__(self, model: Any) -> None:
        self._model = model

    def __call__(self, tokens: Tensor, wanted: Sequence[slice], layers: Sequence[int], past: Past | None) -> Output:
        tokens, options = tokens.to(self._model.device), {"use_cache": False, "output_hidden_states": bool(layers)}
        if wanted:
            kept = tokens.shape[1] - min(places.start for places in wanted)
            output = self._model(tokens, logits_to_keep=kept, **options)
            skipped = tokens.shape[1] - output.logits.shape[1]  # some models give logits for every token anyway
            logits = pick(output.logits, [slice(each.start - skipped, each.stop - skipped) for each in wanted])
        else:
            output, logits = self._model.base_model(tokens, **options), None
        return Output(logits, {layer: output.hidden_states[layer] for layer in layers})


def pick(rows: Tensor, wanted: Sequence[slice]) -> Tensor:
    return torch.cat([row[places] for row, places in zip(rows, wanted, strict=True)])
