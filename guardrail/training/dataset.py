"""Labelled examples with what the judge's model reads in them. Training and serving read with the same code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor

from guardrail.encoder import load_encoder
from guardrail.probe.head import Head
from guardrail.probe.leakage_inputs import Recipe, probability, variant_weights
from guardrail.probe.likelihood import LIKELIHOODS, Reading, read
from guardrail.probe.prefill import Prefill
from guardrail.training.cache import Cache
from guardrail.training.examples import Example
from guardrail.training.fitting import Fitted, fit_linear
from guardrail.training.gated import fit_gated

Mask = NDArray[np.bool_]


@dataclass
class Dataset:
    examples: Sequence[Example]
    readings: Sequence[Reading]
    embeddings: Sequence[Tensor] | None = None  # of the references

    @property
    def works(self) -> list[str]:
        return [example.work for example in self.examples]

    @property
    def overlaps(self) -> list[float]:
        return [example.overlap for example in self.examples]

    @property
    def referenced(self) -> Mask:
        return np.array([bool(example.reference) for example in self.examples])

    def fit(self, recipe: Recipe, variant: str, labels: NDArray[np.int64], chosen: Mask) -> Fitted:
        """Ours is linear, as it has likelihoods to go on; the paper's is the gated MLP."""
        chosen = chosen & self.referenced if variant == "both" else chosen
        inputs, works = self.inputs(recipe, variant, chosen), list(np.array(self.works)[chosen])
        if not recipe.likelihoods:
            return fit_gated(inputs, labels[chosen], works)
        states = len(self.readings[0][f"{recipe.pooling}.{recipe.layer}"]) if recipe.pooling else 0
        return fit_linear(inputs, labels[chosen], works, states)

    def scores(self, head: Head, chosen: Mask, *, references: bool = True) -> NDArray[np.float64]:
        """What `LeakageJudge.score` gives with that head, when it does not stop early."""
        recipe, both = Recipe.of(head.card), self.referenced & references
        found = np.zeros(len(self.examples))
        for variant, rows in (("both", chosen & both), ("prompt", chosen & ~both)):
            weights = variant_weights(head.weights, variant)
            if rows.any():
                found[rows] = [probability(weights, inputs) for inputs in self.inputs(recipe, variant, rows)]
        return found[chosen]

    def inputs(self, recipe: Recipe, variant: str, chosen: Mask) -> Tensor:
        embeddings: Sequence[Tensor | None] = self.embeddings or [None] * len(self.examples)
        return torch.stack(
            [recipe.inputs(self.readings[row], embeddings[row], variant) for row in chosen.nonzero()[0].tolist()]
        )


def read_examples(
    examples: Sequence[Example], prefill: Prefill, cache: Cache, layers: Sequence[int] = (), encoder: str | None = None
) -> Dataset:
    def make(missing: list[tuple[str, str]]) -> Iterator[tuple[tuple[str, str], bytes]]:
        return ((pair, safetensors.torch.save(read(prefill, *pair, layers))) for pair in missing)

    maker = [LIKELIHOODS, prefill.fingerprint, str(prefill.model.dtype), sorted(layers)]
    stored = cache.fill("Reading", maker, [(example.prompt, example.reference) for example in examples], make)
    dataset = Dataset(examples, [safetensors.torch.load(reading) for reading in stored])
    if encoder:
        dataset.embeddings = _embed([example.reference for example in examples], encoder, prefill, cache)
    return dataset


def _embed(references: list[str], name: str, prefill: Prefill, cache: Cache) -> list[Tensor]:
    encoder = load_encoder(name, str(prefill.model.device))

    def make(missing: list[str]) -> Iterator[tuple[str, bytes]]:
        return ((reference, encoder.encode([reference]).tobytes()) for reference in missing)

    # A folder keeps its name when its weights change, so the cache also knows it by what it makes of one text.
    maker = [encoder.name, encoder.encode(["A sample."]).tolist()]
    return [torch.tensor(np.frombuffer(row, np.float32)) for row in cache.fill("Embedding", maker, references, make)]
