"""The hook in every engine: it sees the query and the final nodes, and its output comes before chat memory."""

import asyncio
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    PydanticResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.llms import ChatMessage
from llama_index.core.llms.structured_llm import StructuredLLM
from llama_index.core.prompts.mixin import PromptDictType
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import NodeWithScore, QueryBundle, QueryType, TextNode

from guardrail import Decision, GuardrailError
from llama_index_guardrail.answer import afilter_tokens, filter_model, filter_text, filter_tokens
from llama_index_guardrail.gate import Gate, Turn
from llama_index_guardrail.handlers import shielded_synthesizer
from llama_index_guardrail.messages import as_dicts, history_to_send
from llama_index_guardrail.nodes import nodes_to_send, passage_of
from llama_index_guardrail.refusals import StructuredRefusal, aonce, once
from llama_index_guardrail.results import record
from llama_index_guardrail.shield import Shield

Nodes = Sequence[NodeWithScore]


def guard_synthesizer(synthesizer: BaseSynthesizer, gate: Gate, combines: bool = False) -> BaseSynthesizer:
    if isinstance(synthesizer, GuardedSynthesizer):
        return guard_synthesizer(synthesizer.inner, gate.after(synthesizer.gate), combines)
    return GuardedSynthesizer(copy(synthesizer), gate, combines)


@dataclass(frozen=True)
class _Checked:
    decision: Decision
    synthesizer: BaseSynthesizer
    query: QueryType
    nodes: list[NodeWithScore]
    shown: list[NodeWithScore]
    shield: Shield


class GuardedSynthesizer(BaseSynthesizer):
    """Attributes are read from and written to the inner synthesizer, since engines switch its streaming on and off."""

    inner: BaseSynthesizer
    gate: Gate
    _combines: bool
    _for_history: Callable[[list[ChatMessage]], BaseSynthesizer] | None

    def __init__(
        self,
        inner: BaseSynthesizer,
        gate: Gate,
        combines: bool = False,
        for_history: Callable[[list[ChatMessage]], BaseSynthesizer] | None = None,
    ) -> None:
        """With `combines`, its nodes are other engines' answers. `for_history` builds one for a changed history."""
        vars(self).update(inner=inner, gate=gate, _combines=combines, _for_history=for_history)

    def __getattr__(self, name: str) -> Any:
        if name == "inner" or name.startswith("__"):  # asked for while a copy is being made
            raise AttributeError(name)
        return getattr(self.inner, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.inner, name, value)

    def synthesize(
        self, query: QueryType, nodes: Nodes, additional_source_nodes: Nodes | None = None, **kwargs: Any
    ) -> RESPONSE_TYPE:
        checked = self._check(query, nodes, additional_source_nodes or ())
        if checked.decision.action == "refuse":
            return self._described(self._refusal(checked, lambda text: StreamingResponse(once(text))), checked)
        with checked.shield.raised():
            response = checked.synthesizer.synthesize(checked.query, checked.nodes, **kwargs)
        return self._filtered(response, checked)

    async def asynthesize(
        self, query: QueryType, nodes: Nodes, additional_source_nodes: Nodes | None = None, **kwargs: Any
    ) -> RESPONSE_TYPE:
        checked = await asyncio.to_thread(self._check, query, nodes, additional_source_nodes or ())
        if checked.decision.action == "refuse":
            return self._described(self._refusal(checked, lambda text: AsyncStreamingResponse(aonce(text))), checked)
        with checked.shield.raised():
            response = await checked.synthesizer.asynthesize(checked.query, checked.nodes, **kwargs)
        return self._filtered(response, checked)

    def get_response(self, query_str: str, text_chunks: Sequence[str], **kwargs: Any) -> Any:
        return _bare(self.synthesize(query_str, _as_nodes(text_chunks), **kwargs))

    async def aget_response(self, query_str: str, text_chunks: Sequence[str], **kwargs: Any) -> Any:
        return _bare(await self.asynthesize(query_str, _as_nodes(text_chunks), **kwargs))

    def _get_prompts(self) -> PromptDictType:
        return self.inner.get_prompts()

    def _update_prompts(self, prompts_dict: PromptDictType) -> None:
        self.inner.update_prompts(prompts_dict)

    def _check(self, query: QueryType, nodes: Nodes, additional: Nodes) -> _Checked:
        gate, turn = self.gate, self.gate.turn or Turn()
        asked = str(query) if turn.query is None else turn.query
        given = list(turn.retrieved) if self._combines else [*nodes, *additional]
        decision = gate.guard.check(asked, map(passage_of, given), as_dicts(turn.history), gate.user)
        shown = gate.shown(given, decision)
        turn.decision = decision
        turn.shown.update((scored.node_id, scored) for scored in shown)
        if self._combines:
            sent, shown = list(nodes), [*nodes, *additional]
        else:
            sent = nodes_to_send(nodes, decision)
            turn.retrieved += given
        synthesizer = self.inner
        if self._for_history and (history := history_to_send(turn.history, decision)) != list(turn.history):
            synthesizer = self._for_history(history)
        query = query if decision.query == asked else QueryBundle(decision.query)
        # Drafts that only handlers see take nothing from the user's allowance.
        shield = Shield(gate.guard, replace(decision, user=None, message=None))
        return _Checked(decision, shielded_synthesizer(synthesizer), query, sent, shown, shield)

    def _refusal(self, checked: _Checked, streamed: Callable[[str], RESPONSE_TYPE]) -> RESPONSE_TYPE:
        message, llm = checked.decision.message or "", self.inner._llm
        if self.inner._streaming:
            return streamed(message)
        output_cls = llm.output_cls if isinstance(llm, StructuredLLM) else self.inner._output_cls
        return StructuredRefusal(output_cls, message) if output_cls else Response(message)

    def _filtered(self, response: RESPONSE_TYPE, checked: _Checked) -> RESPONSE_TYPE:
        guard, decision = self.gate.guard, checked.decision
        if isinstance(response, Response):
            response.response = response.response and filter_text(guard, decision, response.response)
        elif isinstance(response, PydanticResponse):
            response.response = response.response and filter_model(guard, decision, response.response)
        elif isinstance(response, StreamingResponse):
            response.response_gen = filter_tokens(guard, decision, checked.shield.iterate(response.response_gen))
        elif isinstance(response, AsyncStreamingResponse):
            response.response_gen = afilter_tokens(guard, decision, checked.shield.aiterate(response.response_gen))
        else:
            raise GuardrailError(f"The synthesizer returned a {type(response).__name__}, which cannot be filtered.")
        return self._described(response, checked)

    def _described(self, response: RESPONSE_TYPE, checked: _Checked) -> RESPONSE_TYPE:
        response.source_nodes = checked.shown
        response.metadata = {**(response.metadata or {}), **{n.node_id: n.metadata for n in checked.shown}}
        record(response, checked.decision)
        return response


def _as_nodes(texts: Sequence[str]) -> list[NodeWithScore]:
    return [NodeWithScore(node=TextNode(text=text)) for text in texts]


def _bare(response: RESPONSE_TYPE) -> Any:
    streams = isinstance(response, StreamingResponse | AsyncStreamingResponse)
    return response.response_gen if streams else response.response  # type: ignore[union-attr]
