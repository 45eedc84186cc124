"""For pipelines that only take a node postprocessor."""

from collections.abc import Callable

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeWithScore, QueryBundle
from pydantic import PrivateAttr

from guardrail import Decision, Guard, InputError
from llama_index_guardrail.gate import Gate
from llama_index_guardrail.nodes import passage_of


class GuardPostprocessor(BaseNodePostprocessor):
    """Cuts protected nodes to the quote limit on a rewrite, and returns no nodes on a refusal.

    A postprocessor can neither replace the query, show a message nor filter the answer. `protect` does all three.
    """

    _gate: Gate = PrivateAttr()
    _on_decision: Callable[[Decision], object] | None = PrivateAttr()

    def __init__(
        self, guard: Guard, *, user: str | None = None, on_decision: Callable[[Decision], object] | None = None
    ) -> None:
        super().__init__()
        self._gate, self._on_decision = Gate(guard, user), on_decision

    @classmethod
    def class_name(cls) -> str:
        return "GuardPostprocessor"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        gate = self._gate
        if query_bundle is None:
            raise InputError("GuardPostprocessor needs the query: pass query_str or query_bundle.")
        decision = gate.guard.check(query_bundle.query_str, map(passage_of, nodes), user=gate.user)
        if self._on_decision:
            self._on_decision(decision)
        if decision.action == "allow":
            return nodes
        # The copy request still reaches the LLM, so it may see only what it may repeat.
        shown = gate.shown(nodes, decision)
        return [shown[at] for at in decision.kept]
