"""A guarded tool tells the guard what it retrieved, and filters output that goes straight to the user."""

import asyncio
from copy import copy
from typing import Any

from llama_index.core.base.response.schema import Response
from llama_index.core.schema import BaseNode, NodeWithScore
from llama_index.core.tools import AsyncBaseTool, BaseTool, QueryEngineTool, ToolOutput, adapt_to_async_tool
from pydantic import BaseModel

from llama_index_guardrail.answer import filter_model
from llama_index_guardrail.gate import Gate, Turn
from llama_index_guardrail.messages import blocks_with_text, text_of
from llama_index_guardrail.nodes import passage_of
from llama_index_guardrail.query_engines import guard_query_engine
from llama_index_guardrail.retrieved import remember
from llama_index_guardrail.shapes import private


def guard_tool(tool: BaseTool, gate: Gate, direct: bool = False) -> AsyncBaseTool:
    """A copy of the same class, as agents hand their context only to a `FunctionTool`."""
    tool = adapt_to_async_tool(tool)
    if earlier := _calls_of(tool):
        tool, gate = earlier.tool, gate.after(earlier.gate)
    calls = _Calls(tool, gate, direct or tool.metadata.return_direct)
    guarded = copy(calls.tool_for(None))
    vars(guarded).update(call=calls.call, acall=calls.acall)
    return guarded


def is_guarded(tool: BaseTool) -> bool:
    return _calls_of(tool) is not None


class _Calls:
    def __init__(self, tool: AsyncBaseTool, gate: Gate, direct: bool) -> None:
        self.tool, self.gate, self._direct = tool, gate, direct

    def call(self, /, *args: Any, **kwargs: Any) -> ToolOutput:
        turn = Turn()
        return self._guarded(self.tool_for(turn).call(*args, **kwargs), turn)

    async def acall(self, /, *args: Any, **kwargs: Any) -> ToolOutput:
        turn = Turn()
        return await asyncio.to_thread(self._guarded, await self.tool_for(turn).acall(*args, **kwargs), turn)

    def tool_for(self, turn: Turn | None) -> AsyncBaseTool:
        if not isinstance(self.tool, QueryEngineTool):
            return self.tool
        tool = copy(self.tool)
        gate = self.gate.during(turn) if turn else self.gate
        tool._query_engine = guard_query_engine(private(tool, "_query_engine"), gate)
        return tool

    def _guarded(self, output: ToolOutput, turn: Turn) -> ToolOutput:
        guard, text, raw = self.gate.guard, text_of(output.blocks), output.raw_output
        nodes = turn.retrieved or _nodes_in(raw)
        documents = list(map(passage_of, nodes))
        if documents:
            remember(guard, text, documents)
        if turn.decision or not (nodes or self._direct):  # an engine has filtered its own answer
            return output
        decision = guard.check("", documents or [text], user=self.gate.user)
        if nodes:
            raw = _with_nodes(raw, self.gate.shown(nodes, decision))
        if not self._direct or (safe := guard.filter(text, decision).text) == text:
            return output.model_copy(update={"raw_output": raw})
        if not nodes:
            raw = filter_model(guard, decision, raw) if isinstance(raw, BaseModel) else safe
        elif hasattr(raw, "source_nodes"):
            raw = Response(safe, raw.source_nodes)
        return output.model_copy(update={"raw_output": raw, "blocks": blocks_with_text(output.blocks, safe)})


def _calls_of(tool: BaseTool) -> _Calls | None:
    owner = getattr(vars(tool).get("acall"), "__self__", None)
    return owner if isinstance(owner, _Calls) else None


def _nodes_in(raw: Any) -> list[NodeWithScore]:
    """Of a retriever's list, a node by itself or an engine's response."""
    items = getattr(raw, "source_nodes", raw)
    items = items if isinstance(items, list) else [items]
    if not all(isinstance(item, BaseNode | NodeWithScore) for item in items):
        return []
    return [NodeWithScore(node=item) if isinstance(item, BaseNode) else item for item in items]


def _with_nodes(raw: Any, nodes: list[NodeWithScore]) -> Any:
    if isinstance(raw, list):
        return [_with_nodes(item, [scored]) for item, scored in zip(raw, nodes, strict=True)]
    if isinstance(raw, BaseNode | NodeWithScore):
        return nodes[0].node if isinstance(raw, BaseNode) else nodes[0]
    response = copy(raw)
    response.source_nodes, response.metadata = nodes, {scored.node_id: scored.metadata for scored in nodes}
    return response
