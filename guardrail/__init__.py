"""Stops a RAG app from handing over protected text. Names load on first use, so importing this is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from guardrail.errors import CatalogueError, GuardrailError, InputError, ModelError
from guardrail.types import Entry, Match, Notice, Passage, Work

if TYPE_CHECKING:
    from guardrail.decoding import Detection, MemFree, Watermark
    from guardrail.guard import Decision, Guard, refusal_model
    from guardrail.index import Index
    from guardrail.notices import read_notice, stamp_rights
    from guardrail.output import Allowance, Filtered, MemoryAllowance, OutputFilter
    from guardrail.policy import Limit, Policy, Reason
    from guardrail.probe import LeakageJudge, RequestJudge

_HOMES = {
    "decoding": ("Detection", "MemFree", "Watermark"),
    "guard": ("Decision", "Guard", "refusal_model"),
    "index": ("Index",),
    "notices": ("read_notice", "stamp_rights"),
    "output": ("Allowance", "Filtered", "MemoryAllowance", "OutputFilter"),
    "policy": ("Limit", "Policy", "Reason"),
    "probe": ("LeakageJudge", "RequestJudge"),
}

__all__ = [
    "Allowance",
    "CatalogueError",
    "Decision",
    "Detection",
    "Entry",
    "Filtered",
    "Guard",
    "GuardrailError",
    "Index",
    "InputError",
    "LeakageJudge",
    "Limit",
    "Match",
    "MemFree",
    "MemoryAllowance",
    "ModelError",
    "Notice",
    "OutputFilter",
    "Passage",
    "Policy",
    "Reason",
    "RequestJudge",
    "Watermark",
    "Work",
    "read_notice",
    "refusal_model",
    "stamp_rights",
]

if not TYPE_CHECKING:  # so that type checkers still catch a misspelt name

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"guardrail.{home}"), name)
        raise AttributeError(f"module 'guardrail' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
