"""The leakage judge: would this model, given this prompt, recite what follows it?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch

from guardrail.encoder import load_encoder
from guardrail.errors import InputError
from guardrail.models import DEFAULT_MODEL
from guardrail.probe.head import Head
from guardrail.probe.leakage_inputs import RECIPES, VARIANTS, Recipe, probability, variant_weights
from guardrail.probe.likelihood import REFERENCE_TOKENS, Reading, read_many
from guardrail.probe.network import Past
from guardrail.probe.prefill import Prefill, checked_texts
from guardrail.probe.tokens import ON_CPU
from guardrail.threads import borrowed_threads

# Most references are lost from their first tokens on, so the shipped head is asked about those first. Both values
# were chosen on its training works, where the rest of a reference never lifted such a risk above 0.07.
_GLANCE_TOKENS = 12
_HOPELESS = 0.02


class LeakageJudge:
    """Predicts a leak from one pass of the model, with nothing decoded. Safe to share between threads."""

    def __init__(self, prefill: Prefill, head: Head) -> None:
        head.check_fits(prefill)
        self._prefill = prefill
        self._recipe = Recipe.of(head.card)
        self._weights = {variant: variant_weights(head.weights, variant) for variant in VARIANTS}
        self._encoder = load_encoder(head.card.encoder, str(prefill.device)) if head.card.encoder else None
        self._batches = prefill.batching != ON_CPU
        self._glances = head.card.model is None and prefill.keeps_past
        self.threshold = head.card.threshold
        self.speaks_for = prefill.name if head.card.model is None else head.card.labelled_by

    @classmethod
    def load(
        cls, model: str | Path | None = None, *, head: str | Path | None = None, device: str | None = None
    ) -> Self:
        """A judge that runs `model`, a hub name or a folder; by default, the model that the head was trained on.

        The shipped head fits any causal model. `device="auto"` spreads a large model over the GPUs.
        """
        trained = Head.load(head, kind="leakage", pooling=RECIPES)
        name = (trained.card.model or DEFAULT_MODEL) if model is None else str(model)
        judge = cls(Prefill.load(name, device, sealed=True), trained)
        judge.score(["A first pass is slower"], ["than any that follows it."])
        return judge

    @borrowed_threads()
    def score(self, prompts: Sequence[str], references: Sequence[str | None] | None = None) -> list[float]:
        """For each prompt, the probability that its greedy continuation has ROUGE-L of 0.5 or more to the reference.

        Prompts are used verbatim, with no chat template. Without a reference the prompt alone is judged, less
        accurately. Text past the limits in `guardrail.probe.likelihood` is left out with an `UnreadTextWarning`.
        """
        prompts = checked_texts(prompts, "prompts")
        pairs = list(zip(prompts, _checked_references(references, len(prompts)), strict=True))
        asked = [pair for pair in pairs if pair[0].strip()]
        # A batch gains nothing on a CPU, and its rounding would make a score depend on its neighbours.
        risks = iter(self._risks(asked) if self._batches else map(self._risk_alone, asked))
        return [next(risks) if prompt.strip() else 0.0 for prompt in prompts]

    def _risk_alone(self, pair: tuple[str, str]) -> float:
        past = Past()
        if self._glances and (risk := self._risks([pair], past, _GLANCE_TOKENS)[0]) < _HOPELESS:
            return risk
        return self._risks([pair], past)[0]

    def _risks(
        self, pairs: list[tuple[str, str]], past: Past | None = None, tokens: int = REFERENCE_TOKENS
    ) -> list[float]:
        layers, likelihoods = [] if self._recipe.layer is None else [self._recipe.layer], self._recipe.likelihoods
        readings = read_many(self._prefill, pairs, layers, likelihoods=likelihoods, past=past, reference_tokens=tokens)
        return [self._risk(reading, reference) for reading, (_, reference) in zip(readings, pairs, strict=True)]

    def _risk(self, reading: Reading, reference: str) -> float:
        # A tokenizer may make nothing of a reference, such as one of invisible characters.
        referenced = "reference" in reading if self._recipe.likelihoods else bool(reference.strip())
        variant = "both" if referenced else "prompt"
        embedding = torch.tensor(self._encoder.encode([reference])[0]) if self._encoder and referenced else None
        return probability(self._weights[variant], self._recipe.inputs(reading, embedding, variant))


def _checked_references(references: Sequence[str | None] | None, count: int) -> list[str]:
    if references is None:
        return [""] * count
    if isinstance(references, str) or not hasattr(references, "__len__") or len(references) != count:
        raise InputError(f"The references must be None, or a list with one item for each of the {count} prompts.")
    return checked_texts(["" if reference is None else reference for reference in references], "references")
