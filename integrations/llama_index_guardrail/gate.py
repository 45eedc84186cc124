"""What `protect` was given, and what one call has seen so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from llama_index.core.llms import ChatMessage
from llama_index.core.schema import NodeWithScore

from guardrail import Decision, Guard, InputError
from llama_index_guardrail.sources import cut_sources


@dataclass
class Turn:
    """One call of an engine that has several parts. They all judge the user's own words, not an LLM's rewording."""

    query: str | None = None
    history: Sequence[ChatMessage] = ()
    retrieved: list[NodeWithScore] = field(default_factory=list)
    shown: dict[str, NodeWithScore] = field(default_factory=dict)  # by node id
    decision: Decision | None = None


@dataclass(frozen=True)
class Gate:
    guard: Guard
    user: str | None = None
    cut_sources: bool = True
    guards_tools: bool = False  # the whole agent is protected, not its LLM alone
    turn: Turn | None = None  # only on copies made for one call; context variables do not survive LlamaIndex's threads

    def __post_init__(self) -> None:
        if not isinstance(self.guard, Guard):
            raise InputError(f"The guard must come from Guard.load, not be a {type(self.guard).__name__}.")

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def during(self, turn: Turn) -> Self:
        return replace(self, turn=turn)

    def after(self, earlier: "Gate") -> Self:
        """Protecting a thing again changes its settings, so that nothing is checked twice."""
        if earlier.guard is not self.guard:
            raise InputError("This is already protected by another guard. Protect the original instead.")
        return replace(self, user=earlier.user) if self.user is None else self

    def shown(self, nodes: Sequence[NodeWithScore], decision: Decision) -> list[NodeWithScore]:
        """The nodes that `decision` is about, as the caller may have them."""
        return cut_sources(nodes, decision, self.guard) if self.cut_sources else list(nodes)
