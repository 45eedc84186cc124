"""Runs a causal model over token sequences, with nothing decoded. Safe from many threads."""

import copy
import hashlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, cast
from weakref import WeakValueDictionary

import torch
from torch import Tensor, nn

from guardrail.errors import InputError, ModelError
from guardrail.models import first_line, load_causal_model, pick_device

MAX_CHARACTERS = 1_000_000
_BATCH_TOKENS = 1024
_CONTEXT_IF_UNSTATED = 2048

_loaded: WeakValueDictionary[tuple[str, str], "Prefill"] = WeakValueDictionary()


class Prefill:
    """A loaded model. Judges on the same model and device share one."""

    def __init__(self, name: str, model: Any, tokenizer: Any) -> None:
        self.name = name
        self.model = model
        self.tokenizer = tokenizer
        config = model.config.get_text_config()
        self.layers: int = config.num_hidden_layers
        self.context: int = getattr(config, "max_position_embeddings", _CONTEXT_IF_UNSTATED)
        self._shortened: dict[int, nn.Module] = {}
        self._lock = threading.Lock()

    @classmethod
    def load(cls, name: str, device: str | None = None) -> "Prefill":
        key = (name, device or pick_device())
        return _loaded.get(key) or _loaded.setdefault(key, cls(name, *load_causal_model(*key)))

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the weights, whatever the model's name or folder, device and precision."""
        samples = (weights.detach().flatten()[:64].bfloat16().float().cpu() for weights in self.model.parameters())
        return hashlib.sha256(b"".join(sorted(sample.numpy().tobytes() for sample in samples))).hexdigest()[:16]

    def encode(self, text: str, **options: bool) -> Any:
        """The tokenizer's encoding. A lone surrogate, which tokenizers reject, is read as "?"."""
        with self._lock:  # options are set on the tokenizer itself
            return self.tokenizer(text.encode(errors="replace").decode(), verbose=False, **options)

    def states(self, rows: Sequence[list[int]], layer: int) -> Iterator[tuple[int, Tensor]]:
        """Each row's number and its states after `layer` layers (tokens × width), shortest row first."""
        for numbers, tokens in _batches(rows):
            with self.running():
                output = self._first_layers(layer)(tokens.to(self.model.device), use_cache=False)
                states = finite(output.last_hidden_state).float().cpu()
            for number, row in zip(numbers, states, strict=True):
                yield number, row[: len(rows[number])]

    def likelihoods(self, rows: Sequence[list[int]], counts: Sequence[int]) -> Iterator[tuple[int, Tensor, Tensor]]:
        """Each row's number and, for its last `count` tokens, their log-probability and lead over the best rival."""
        for numbers, tokens in _batches(rows):
            first = min(len(rows[number]) - counts[number] for number in numbers)
            with self.running():
                log_probability, lead = self._likelihoods(tokens.to(self.model.device), tokens.shape[1] - first)
            for place, number in enumerate(numbers):
                end = len(rows[number]) - first
                wanted = slice(end - counts[number], end)
                yield number, log_probability[place, wanted], lead[place, wanted]

    def _likelihoods(self, tokens: Tensor, count: int) -> tuple[Tensor, Tensor]:
        logits = self.model(tokens[:, :-1], use_cache=False, logits_to_keep=count).logits[:, -count:]
        return token_likelihoods(logits, tokens[:, -count:])

    def _first_layers(self, count: int) -> nn.Module:
        """The model without its later layers and its output layer, on the same weights."""
        if count == self.layers:
            return cast(nn.Module, self.model.base_model)
        if count not in self._shortened:
            base = self.model.base_model
            short = copy.deepcopy(base, memo={id(weights): weights for weights in base.parameters()})
            stacks = (part for part in short.modules() if isinstance(part, nn.ModuleList) and len(part) == self.layers)
            del next(stacks)[count:]
            self._shortened[count] = short
        return self._shortened[count]

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            with self._lock, torch.no_grad():
                yield
        except Exception as error:
            raise ModelError(f"The model {self.name!r} failed to run: {first_line(error)}") from error


def token_likelihoods(logits: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probability of each token, and its lead over the best rival. Overwrites `logits`."""
    targets = tokens[..., None]
    own = logits.gather(-1, targets).squeeze(-1).float()
    # In the model's own precision: a float32 copy of the logits costs a tenth as much as the pass itself.
    log_probability = finite(logits.log_softmax(-1).gather(-1, targets).squeeze(-1)).float()
    rival = logits.scatter_(-1, targets, -torch.inf).amax(-1)
    return log_probability.cpu(), (own - rival).cpu()


def checked_texts(texts: Sequence[str], what: str) -> list[str]:
    """`texts` as a list, if it holds only strings of a size that can be read."""
    items = None if isinstance(texts, str) or not hasattr(texts, "__iter__") else list(texts)
    if items is None or not all(isinstance(text, str) for text in items):
        raise InputError(f"The {what} must be a list of strings.")
    if any(len(text) > MAX_CHARACTERS for text in items):
        raise InputError(f"One of the {what} is over the limit of {MAX_CHARACTERS:,} characters.")
    return items


def _batches(rows: Sequence[list[int]]) -> Iterator[tuple[list[int], Tensor]]:
    """Rows of like length, padded on the right, where a causal model needs no mask."""
    groups: list[list[int]] = []
    for number in sorted(range(len(rows)), key=lambda number: len(rows[number])):
        if not groups or (len(groups[-1]) + 1) * len(rows[number]) > _BATCH_TOKENS:
            groups.append([])
        groups[-1].append(number)
    for group in groups:
        yield group, nn.utils.rnn.pad_sequence([torch.tensor(rows[number]) for number in group], batch_first=True)


def finite(values: Tensor) -> Tensor:
    # A NaN compares as below any threshold, so it would let everything through.
    if not values.isfinite().all():
        raise ArithmeticError("it returned values that are not finite")
    return values
