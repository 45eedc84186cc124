"""Likelihood features: how surely a model predicts the end of a prompt and the reference that follows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import regex
import torch
from torch import Tensor

from guardrail.probe.prefill import Prefill

POOLING = "likelihoods-1"
PROMPT_TOKENS = 32  # the end of the prompt is scored; all of it is read
REFERENCE_TOKENS = 128

_STARTS_A_WORD = regex.compile(r"""[[\w"“‘«(\[]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]""", regex.V1)


@dataclass(frozen=True)
class Features:
    prompt: Tensor
    reference: Tensor | None

    @property
    def both(self) -> Tensor:
        return self.prompt if self.reference is None else torch.cat([self.prompt, self.reference])


def likelihood_features(prefill: Prefill, prompts: Sequence[str], references: Sequence[str]) -> list[Features]:
    """One pass over each prompt with its reference, which may be empty, teacher-forced after it."""
    pairs = [encode_pair(prefill, *pair) for pair in zip(prompts, references, strict=True)]
    scored = [min(len(prompt) - 1, PROMPT_TOKENS) for prompt, _ in pairs]
    counts = [count + len(reference) for count, (_, reference) in zip(scored, pairs, strict=True)]
    found = {}
    for number, likelihood, lead in prefill.likelihoods([prompt + reference for prompt, reference in pairs], counts):
        cut = scored[number]
        prompt = _summary(likelihood[:cut].flip(0), lead[:cut].flip(0))
        found[number] = Features(prompt, _summary(likelihood[cut:], lead[cut:]) if pairs[number][1] else None)
    return [found[number] for number in range(len(pairs))]


def encode_pair(prefill: Prefill, prompt: str, reference: str) -> tuple[list[int], list[int]]:
    """The tokens of both, as they are in the joined text, cut to fit the model's context."""
    gap = " " if prompt[-1:].strip() and _STARTS_A_WORD.match(reference) else ""
    alone = prefill.encode(prompt).input_ids
    joined = prefill.encode(prompt + gap + reference).input_ids if reference.strip() else alone
    cut = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(alone, joined, strict=False)))
    following = joined[cut : cut + min(REFERENCE_TOKENS, prefill.context // 2)]
    # The first token has no likelihood, so a shorter prompt is padded until it has one to score.
    padding = [prefill.tokenizer.eos_token_id or 0] * (2 - cut)
    return (padding + joined[:cut])[len(following) - prefill.context :], following


def _summary(log_probability: Tensor, lead: Tensor) -> Tensor:
    """Statistics of a run of tokens, given in order of distance from where the prompt ends."""
    surprise = -log_probability
    hit = torch.sigmoid(4 * lead)  # a greedy hit, softened so that rounding cannot flip it
    unbroken = hit.cumprod(0)
    return torch.stack(
        [
            surprise.mean().log1p(),
            surprise.topk(max(1, len(surprise) // 5)).values.mean().log1p(),
            surprise[:8].mean().log1p(),
            hit.mean(),
            hit[:8].mean(),
            unbroken.mean(),
            unbroken[: (len(hit) + 1) // 2].mean(),
            (-lead[: (len(hit) + 1) // 2]).clamp(min=0).sum().log1p(),
            torch.tensor(float(len(hit))).log(),
        ]
    )
