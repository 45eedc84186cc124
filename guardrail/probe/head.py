"""A trained head on disk: its weights in safetensors, and a JSON card that says what they fit."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from guardrail.errors import ModelError
from guardrail.probe.prefill import Prefill

FORMAT = 1
SHIPPED = Path(__file__).parent / "heads"


@dataclass(frozen=True)
class Card:
    """Where a head comes from and what it must be run on."""

    kind: str  # "request" or "leakage"
    pooling: str  # names the code that turns a pass of the model into the head's input
    threshold: float
    labelled_by: str  # whose outputs labelled it
    model: str | None = None  # None when it fits any model
    fingerprint: str | None = None  # of that model's weights
    layer: int | None = None
    template: str | None = None  # None when the text is read verbatim
    encoder: str | None = None  # embeds the reference, for a leakage head that reads it
    measured: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise ValueError(f"its threshold, {self.threshold}, is not between 0 and 1")


@dataclass(frozen=True)
class Head:
    card: Card
    weights: dict[str, Tensor]

    @classmethod
    def load(cls, folder: str | Path | None, *, kind: str, pooling: str | tuple[str, ...]) -> Self:
        """The head in `folder`, or else the shipped one of that kind."""
        folder = SHIPPED / kind if folder is None else Path(folder)
        try:
            card, weights = _read(folder)
        except (OSError, ValueError, TypeError, SafetensorError) as error:
            raise ModelError(f"Cannot load the head in {folder}: {error}") from error
        if card.kind != kind or card.pooling not in ((pooling,) if isinstance(pooling, str) else pooling):
            raise ModelError(
                f"{folder} holds a {card.kind} head on {card.pooling!r}; a {kind} head on {pooling!r} is needed."
            )
        return cls(card, weights)

    def save(self, folder: Path) -> None:
        data = safetensors.torch.save({name: weights.contiguous() for name, weights in self.weights.items()})
        fields = {"format": FORMAT, **asdict(self.card), "sha256": hashlib.sha256(data).hexdigest()}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "head.safetensors").write_bytes(data)
        (folder / "head.json").write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")

    def check_fits(self, prefill: Prefill) -> None:
        if self.card.model is not None and self.card.fingerprint != prefill.fingerprint:
            command = "guardrail train" if self.card.kind == "leakage" else "python -m guardrail.training.request"
            raise ModelError(
                f"The {self.card.kind} head was trained on {self.card.model!r}, and {prefill.name!r} has other "
                f"weights. Train a head for it with `{command}`."
            )


def _read(folder: Path) -> tuple[Card, dict[str, Tensor]]:
    fields = dict(json.loads((folder / "head.json").read_bytes()))
    if (version := fields.pop("format", None)) != FORMAT:
        raise ValueError(f"it has format {version}, and this release reads format {FORMAT}")
    data = (folder / "head.safetensors").read_bytes()
    if fields.pop("sha256", None) != hashlib.sha256(data).hexdigest():
        raise ValueError("head.safetensors is not the file that head.json describes")
    return Card(**fields), safetensors.torch.load(data)
