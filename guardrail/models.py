"""Loads models, quietly, on the device and in the precision that suit the hardware."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils.logging import set_tqdm_hook

from guardrail.errors import ModelError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

Loaded = TypeVar("Loaded")

_loading = threading.RLock()


def pick_device() -> str:
    """CUDA, else MPS, else the CPU."""
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def pick_dtype(device: str) -> torch.dtype:
    """bfloat16 where the hardware has instructions for it; emulated, it is slower than float32."""
    kind = torch.device(device).type
    if kind == "cuda":
        native = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = kind == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def load_causal_model(
    name: str, device: str | None = None, *, dtype: torch.dtype | None = None, layers: int | None = None
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """A model and its tokenizer, by hub name or folder. The network is used only for what is not cached.

    With `layers`, only that many are built, and no output layer: the model then gives states, not likelihoods.
    With `device="auto"`, accelerate spreads the model over the GPUs.
    """
    chosen = device or pick_device()

    def read(local_files_only: bool) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
        spread = chosen == "auto"
        precision = dtype or pick_dtype(pick_device() if spread else chosen)
        model, tokenizer = _read(name, precision, layers, spread=spread, local_files_only=local_files_only)
        return (model if spread else model.to(chosen)).eval(), tokenizer

    return load_quietly(name, chosen, read)


def load_quietly(name: str, device: str, read: Callable[[bool], Loaded]) -> Loaded:
    """What `read(local_files_only)` returns, from the cache if it can. Any failure is a `ModelError`."""
    try:
        with _loading, _quiet():
            try:
                return read(True)
            except (OSError, ValueError):
                return read(False)
    except Exception as error:  # transformers, the hub and torch share no base class
        raise ModelError(f"Cannot load the model {name!r} on {device}: {first_line(error)}") from error


def first_line(error: Exception) -> str:
    """The part of a library's error that names the cause."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _read(
    name: str, dtype: torch.dtype, layers: int | None, *, spread: bool, local_files_only: bool
) -> tuple[Any, Any]:
    options: dict[str, Any] = {"local_files_only": local_files_only, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(name, **options)
    if layers is not None:
        most = config.get_text_config().num_hidden_layers
        if not 0 < layers <= most:
            raise IndexError(f"it has {most} layers, so there is no layer {layers}")
        config.get_text_config().num_hidden_layers = layers
    kind: Any = AutoModelForCausalLM if layers is None else AutoModel
    model, report = kind.from_pretrained(
        name,
        config=config,
        dtype=dtype,
        device_map="auto" if spread else None,
        use_safetensors=True,
        output_loading_info=True,
        **options,
    )
    # transformers fills in missing weights at random, and builds an empty tokenizer when its files are missing.
    if report["missing_keys"]:
        raise ValueError(f"its files lack weights that a causal model needs, such as {min(report['missing_keys'])}")
    if any(weights.is_meta for weights in model.parameters()):  # accelerate would fetch them anew for every pass
        raise MemoryError("it does not fit in the memory of the devices")
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    if not tokenizer.encode("text", add_special_tokens=False):
        raise ValueError("its tokenizer files are missing")
    return model, tokenizer


@contextmanager
def _quiet() -> Iterator[None]:
    """Hides load reports and the "Loading weights" bar. The hub's download bars still show."""
    levels = {logger: logger.level for logger in map(logging.getLogger, ("transformers", "huggingface_hub"))}
    hook = set_tqdm_hook(lambda make, args, kwargs: make(*args, **{**kwargs, "disable": True}))
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        set_tqdm_hook(hook)
        for logger, level in levels.items():
            logger.setLevel(level)
