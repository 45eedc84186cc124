"""Refuses engines whose way of answering is unknown, as the guard's hooks might never be reached."""

from collections.abc import Collection
from typing import Any

from guardrail import InputError

_ANSWERING = frozenset(
    {"query", "aquery", "_query", "_aquery", "synthesize", "asynthesize"}
    | {"chat", "achat", "stream_chat", "astream_chat", "_run_c3", "_arun_c3"}
)


def known_kind(engine: object, kinds: Collection[type]) -> type:
    """A subclass is known unless it answers in its own way."""
    for kind in type(engine).__mro__:
        if kind in kinds:
            return kind
        if not _ANSWERING.isdisjoint(vars(kind)):
            break
    raise InputError(
        f"protect does not know how {type(engine).__name__} answers. Protect the engines, synthesizer or LLM "
        f"that it is built from instead. It knows {', '.join(kind.__name__ for kind in kinds)}."
    )


def private(owner: object, name: str) -> Any:
    """Read before an attribute is replaced: after a rename, the replacement would silently guard nothing."""
    if not hasattr(owner, name):
        raise InputError(f"{type(owner).__name__} has no {name}, so this version of LlamaIndex cannot be guarded.")
    return getattr(owner, name)
