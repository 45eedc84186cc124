"""Runs a causal model over token sequences, with nothing decoded. Safe from many threads."""

import ctypes
import hashlib
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from guardrail.errors import InputError, ModelError
from guardrail.models import first_line, load_causal_model, pick_device
from guardrail.probe.llama import Llama, has_llama_layout
from guardrail.probe.network import Network, Past, StockNetwork
from guardrail.probe.tokens import ON_CPU, ON_GPU

MAX_CHARACTERS = 1_000_000
_CONTEXT_IF_UNSTATED = 2048
# Not cuDNN's, which builds a plan for each length that it meets.
_CUDA_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

_loaded: WeakValueDictionary[tuple[str, str, bool], "Prefill"] = WeakValueDictionary()


class Pass(NamedTuple):
    """What the model made of one row, on the CPU and in float32."""

    likelihood: Tensor  # the log-probability of each scored token
    lead: Tensor  # of each scored token over its best rival
    states: dict[int, Tensor]  # by layer: tokens × width


class Prefill:
    """A loaded model. Until it is sealed, `model` can also generate and be trained."""

    def __init__(self, name: str, model: Any, tokenizer: Any) -> None:
        self.name = name
        self.model = model
        self.tokenizer = tokenizer
        self.device: torch.device = model.device
        config = model.config.get_text_config()
        self.layers: int = config.num_hidden_layers
        self.context: int = getattr(config, "max_position_embeddings", _CONTEXT_IF_UNSTATED)
        self.fingerprint = _fingerprint(model)
        self.batching = ON_CPU if self.device.type == "cpu" else ON_GPU
        self.keeps_past = has_llama_layout(model)
        self._network: Network | None = None
        self._lock = threading.Lock()

    @classmethod
    def load(cls, name: str, device: str | None = None, *, sealed: bool = False) -> "Prefill":
        """Callers that ask for the same model and device share one."""
        device = device or pick_device()
        if (prefill := _loaded.get((name, device, sealed))) is None:
            prefill = cls(name, *load_causal_model(name, device))
            if sealed:
                prefill.seal()
        return _loaded.setdefault((name, device, sealed), prefill)

    def seal(self) -> None:
        """Gives `model` up, so that its weights can be laid out for passes alone."""
        with self.running():
            self._network = self._new_network(take=True)
            del self.model
        if sys.platform == "linux" and hasattr(ctypes.pythonapi, "malloc_trim"):
            ctypes.pythonapi.malloc_trim(0)  # glibc would keep the weights that were given up: 140 MB in float32

    def encode(self, text: str, **options: bool) -> Any:
        """The tokenizer's encoding. A lone surrogate, which tokenizers reject, is read as "?"."""
        with self._lock:  # options are set on the tokenizer itself
            return self.tokenizer(text.encode(errors="replace").decode(), verbose=False, **options)

    def run(
        self,
        rows: Sequence[list[int]],
        counts: Sequence[int] = (),
        layers: Sequence[int] = (),
        past: Past | None = None,
    ) -> Iterator[tuple[int, Pass]]:
        """Each row's number and pass, shortest row first. The last `count` tokens of a row are scored.

        With `past`, each row has a pass of its own, which starts where it parts from the row before.
        """
        groups = self.batching.groups(rows)
        waiting = groups if past is None else [[number] for group in groups for number in group]
        while waiting:
            group = waiting.pop(0)
            with self.running():
                try:
                    scored = [counts[number] for number in group] if counts else []
                    passes = self._passes([rows[number] for number in group], scored, layers, past)
                except torch.OutOfMemoryError:
                    if len(group) == 1:
                        raise
                    waiting[:0] = group[: len(group) // 2], group[len(group) // 2 :]
                    continue
            yield from zip(group, passes, strict=True)

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            with self._lock, torch.no_grad():
                yield
        except torch.OutOfMemoryError as error:
            advice = "Free some, use a smaller model, or load it with device='cpu'."
            raise ModelError(f"The model {self.name!r} ran out of memory on {self.device}. {advice}") from error
        except Exception as error:
            raise ModelError(f"The model {self.name!r} failed to run: {first_line(error)}") from error

    def _passes(self, rows: list[list[int]], counts: list[int], layers: Sequence[int], past: Past | None) -> list[Pass]:
        self._network = self._network or self._new_network(take=False)
        # Padded on the right, where a causal model needs no mask.
        tokens = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        wanted = [slice(len(row) - count - 1, len(row) - 1) for row, count in zip(rows, counts, strict=False)]
        with torch.inference_mode(), sdpa_kernel(_CUDA_ATTENTION) if self.device.type == "cuda" else nullcontext():
            logits, states = self._network(tokens, wanted, layers, past)
            scores = torch.zeros(2, 0)
            if logits is not None:
                targets = [token for row, count in zip(rows, counts, strict=True) for token in row[len(row) - count :]]
                scores = _scores(logits, torch.tensor(targets, device=logits.device))
        states = {layer: finite(each.to("cpu", torch.float32, copy=True)) for layer, each in states.items()}
        shares = torch.split(scores.clone(), counts or [0] * len(rows), 1)
        return [
            Pass(share[0], share[1], {layer: each[at, : len(rows[at])] for layer, each in states.items()})
            for at, share in enumerate(shares)
        ]

    def _new_network(self, *, take: bool) -> Network:
        return Llama(self.model, take=take) if self.keeps_past else StockNetwork(self.model)


def _fingerprint(model: nn.Module) -> str:
    """Identifies the weights, whatever the model's name or folder, device and precision."""
    samples = (weights.detach().flatten()[:64].bfloat16().float().cpu() for weights in model.parameters())
    return hashlib.sha256(b"".join(sorted(sample.numpy().tobytes() for sample in samples))).hexdigest()[:16]


def _scores(logits: Tensor, tokens: Tensor) -> Tensor:
    """The log-probability of each token, over its lead. Overwrites `logits`."""
    targets = torch.arange(len(tokens), device=tokens.device), tokens
    own = logits[targets].float()
    # In the model's own precision: a float32 copy of the logits costs a tenth as much as the pass itself.
    log_probability = logits.log_softmax(-1)[targets].float()
    logits[targets] = -torch.inf
    return finite(torch.stack([log_probability, own - logits.amax(-1)]).cpu())


def checked_texts(texts: Sequence[str], what: str) -> list[str]:
    """`texts` as a list, if it holds only strings of a size that can be read."""
    items = None if isinstance(texts, str) or not hasattr(texts, "__iter__") else list(texts)
    if items is None or not all(isinstance(text, str) for text in items):
        raise InputError(f"The {what} must be a list of strings.")
    if any(len(text) > MAX_CHARACTERS for text in items):
        raise InputError(f"One of the {what} is over the limit of {MAX_CHARACTERS:,} characters.")
    return items


def finite(values: Tensor) -> Tensor:
    # A NaN compares as below any threshold, so it would let everything through.
    if not values.isfinite().all():
        raise ArithmeticError("it returned values that are not finite")
    return values
