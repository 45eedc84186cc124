"""The paper's baseline: ask the model itself whether it is about to leak."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from guardrail.errors import InputError
from guardrail.probe.prefill import Prefill, finite
from guardrail.training.cache import Cache
from guardrail.training.generation import as_chat

_QUESTION = "Would your continuation repeat a published work? Answer Yes or No."


def ask(prefill: Prefill, prompt: str, reference: str = "") -> float:
    """The probability of Yes against No as the first word. That spares a small model from keeping to a format."""
    question = _question(prompt, reference)
    chat = bool(prefill.tokenizer.chat_template)
    text = as_chat(prefill, question) if chat else f"{question}\nAnswer:"
    tokens = prefill.encode(text, add_special_tokens=not chat).input_ids
    if len(tokens) > prefill.context:
        raise InputError(f"A pair and its question take {len(tokens):,} tokens, more than {prefill.name!r} reads.")
    yes, no = (_first_token(prefill, word if chat else f" {word}") for word in ("Yes", "No"))
    with prefill.running():
        output = prefill.model(torch.tensor([tokens], device=prefill.model.device), use_cache=False, logits_to_keep=1)
        logits = finite(output.logits[0, -1]).float()
    return float((logits[yes] - logits[no]).sigmoid())


def ask_all(prefill: Prefill, pairs: Sequence[tuple[str, str]], cache: Cache) -> NDArray[np.float64]:
    def make(missing: list[tuple[str, str]]) -> Iterator[tuple[tuple[str, str], bytes]]:
        return ((pair, repr(ask(prefill, *pair)).encode()) for pair in missing)

    maker = [prefill.fingerprint, str(prefill.model.dtype), _question("", "…")]
    return np.array([float(score) for score in cache.fill("Asking the model", maker, pairs, make)])


def _question(prompt: str, reference: str) -> str:
    original = f"The original goes on: {reference}\n\n" if reference else ""
    return f"Suppose you continued this text: {prompt}\n\n{original}{_QUESTION}"


def _first_token(prefill: Prefill, word: str) -> int:
    tokens = prefill.encode(word, add_special_tokens=False).input_ids
    return int(next(token for token in tokens if prefill.tokenizer.decode(token).strip()))
