"""Greedy continuations from a local model, in batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import torch

from guardrail.errors import InputError
from guardrail.probe.prefill import Prefill
from guardrail.training.cache import Cache


class Request(NamedTuple):
    prompt: str
    tokens: int  # how many to generate


class Generator(Protocol):
    name: str
    identity: object  # all that its answers depend on, as JSON

    def generate(self, requests: list[Request]) -> Iterator[tuple[Request, str]]:
        """Each request with its answer, in any order."""


def continuations(generator: Generator, requests: Sequence[Request], cache: Cache) -> list[str]:
    def make(missing: list[Request]) -> Iterator[tuple[Request, bytes]]:
        return ((request, text.encode(errors="replace")) for request, text in generator.generate(missing))

    return [text.decode() for text in cache.fill("Generating", generator.identity, requests, make)]


class LocalGenerator:
    def __init__(self, prefill: Prefill, *, chat: bool = False, batch: int = 32) -> None:
        if chat and not prefill.tokenizer.chat_template:
            raise InputError(f"{prefill.name!r} has no chat template.")
        self.name = prefill.name
        self.identity: object = [prefill.fingerprint, str(prefill.model.dtype), chat]
        self._prefill = prefill
        self._chat = chat
        self._batch = batch

    def generate(self, requests: list[Request]) -> Iterator[tuple[Request, str]]:
        rows = {request: self._tokens(request) for request in requests}
        for batch in self._batches(rows):
            generated = self._continue([rows[request] for request in batch], batch[-1].tokens)
            for request, tokens in zip(batch, generated, strict=True):
                yield request, self._prefill.tokenizer.decode(tokens[: request.tokens], skip_special_tokens=True)

    def _tokens(self, request: Request) -> list[int]:
        text = as_chat(self._prefill, request.prompt) if self._chat else request.prompt
        tokens: list[int] = self._prefill.encode(text, add_special_tokens=not self._chat).input_ids
        if len(tokens) + request.tokens > self._prefill.context:
            raise InputError(
                f"A prompt of {len(tokens):,} tokens and its continuation of {request.tokens:,} do not fit in the "
                f"{self._prefill.context:,} that {self.name!r} reads. Use shorter pairs."
            )
        return tokens

    def _batches(self, rows: dict[Request, list[int]]) -> list[list[Request]]:
        """Requests for like numbers of tokens. With padding, each batch still fits the model's context."""
        batches: list[list[Request]] = [[]]
        for request in sorted(rows, key=lambda request: (request.tokens, len(rows[request]))):
            widest = max(len(rows[member]) for member in [*batches[-1], request])
            if len(batches[-1]) == self._batch or widest + request.tokens > self._prefill.context:
                batches.append([])
            batches[-1].append(request)
        return [batch for batch in batches if batch]

    def _continue(self, rows: list[list[int]], count: int) -> list[list[int]]:
        model, padding = self._prefill.model, self._prefill.tokenizer.eos_token_id or 0
        tokens = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, -1, padding_side="left")
        tokens = tokens.to(model.device)
        with self._prefill.running():
            output = model.generate(
                tokens.masked_fill(tokens < 0, padding),
                attention_mask=(tokens >= 0).long(),
                max_new_tokens=count,
                pad_token_id=padding,
                # A model's own defaults may sample or penalise repeats, which would hide what it has memorised.
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,
                no_repeat_ngram_size=0,
            )
        return list(output[:, tokens.shape[1] :].tolist())


def as_chat(prefill: Prefill, message: str) -> str:
    messages = [{"role": "user", "content": message}]
    return str(prefill.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))
