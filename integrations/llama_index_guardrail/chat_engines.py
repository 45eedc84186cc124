"""A guarded chat engine is a copy that shares the memory. Each turn runs on a copy of its own, with hooks inside."""

from collections.abc import Awaitable, Callable
from copy import copy
from typing import Any

from llama_index.core.chat_engine import (
    CondensePlusContextChatEngine,
    CondenseQuestionChatEngine,
    ContextChatEngine,
    SimpleChatEngine,
)
from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.tools import ToolOutput

from guardrail import Decision, GuardrailError
from llama_index_guardrail.gate import Gate, Turn
from llama_index_guardrail.llm import guard_llm
from llama_index_guardrail.messages import as_dicts, history_to_send
from llama_index_guardrail.query_engines import guard_query_engine
from llama_index_guardrail.results import record
from llama_index_guardrail.shapes import known_kind, private
from llama_index_guardrail.synthesizer import GuardedSynthesizer
from llama_index_guardrail.values import map_strings

History = list[ChatMessage]

_CALLS = ("chat", "stream_chat", "achat", "astream_chat")


def guard_chat_engine(engine: BaseChatEngine, gate: Gate) -> BaseChatEngine:
    if isinstance(earlier := getattr(engine.chat, "__self__", None), _Turns):
        gate = gate.after(earlier.gate)
    guarded = copy(engine)
    turns = _Turns(guarded, gate)
    turns.engine_for(Turn())  # an engine that cannot be guarded is an error now, not at the first question
    vars(guarded).update({name: getattr(turns, name) for name in _CALLS})
    return guarded


class _Turns:
    def __init__(self, engine: BaseChatEngine, gate: Gate) -> None:
        self._engine, self.gate = engine, gate
        self._hooks = _HOOKS[known_kind(engine, _HOOKS)]

    def chat(self, message: str, *args: Any, **kwargs: Any) -> Any:
        turn = Turn(str(message))
        return self._described(self.engine_for(turn).chat(message, *args, **kwargs), turn)

    def stream_chat(self, message: str, *args: Any, **kwargs: Any) -> Any:
        turn = Turn(str(message))
        return self._described(self.engine_for(turn).stream_chat(message, *args, **kwargs), turn)

    async def achat(self, message: str, *args: Any, **kwargs: Any) -> Any:
        turn = Turn(str(message))
        return self._described(await self.engine_for(turn).achat(message, *args, **kwargs), turn)

    async def astream_chat(self, message: str, *args: Any, **kwargs: Any) -> Any:
        turn = Turn(str(message))
        return self._described(await self.engine_for(turn).astream_chat(message, *args, **kwargs), turn)

    def engine_for(self, turn: Turn) -> BaseChatEngine:
        engine = copy(self._engine)
        for name in _CALLS:
            vars(engine).pop(name, None)
        for hook in self._hooks:
            hook(engine, self.gate.during(turn), turn)
        return engine

    def _described(self, response: Any, turn: Turn) -> Any:
        if turn.decision is None:
            raise GuardrailError(f"{type(self._engine).__name__} answered without passing the guard.")
        response.source_nodes = [turn.shown.get(scored.node_id, scored) for scored in response.source_nodes]
        response.sources = [self._source(source, turn, turn.decision) for source in response.sources]
        record(response, turn.decision)
        return response

    def _source(self, source: ToolOutput, turn: Turn, decision: Decision) -> ToolOutput:
        def question(text: str) -> str:  # a condensed question is the LLM's own writing
            return text if text == turn.query else self.gate.guard.filter(text, decision).text

        source.raw_input = map_strings(source.raw_input, question)
        if isinstance(source.raw_output, list):
            shown = [turn.shown[scored.node_id] for scored in source.raw_output]
            if any(new is not old for new, old in zip(shown, source.raw_output, strict=True)):
                source.raw_output, source.content = shown, str(shown)
        return source


def _guard_llm(engine: Any, gate: Gate, turn: Turn) -> None:
    engine._llm = guard_llm(private(engine, "_llm"), gate)


def _guard_query_engine(engine: Any, gate: Gate, turn: Turn) -> None:
    engine._query_engine = guard_query_engine(private(engine, "_query_engine"), gate)


def _guard_synthesizer(engine: Any, gate: Gate, turn: Turn) -> None:
    build = private(engine, "_get_response_synthesizer")
    prefixed = isinstance(engine, ContextChatEngine)
    system_prompt = None if prefixed else private(engine, "_system_prompt")
    prefix = private(engine, "_prefix_messages") if prefixed else []
    if system_prompt:
        prefix = [ChatMessage(role="system", content=system_prompt)]

    def guarded(chat_history: History, streaming: bool = False) -> GuardedSynthesizer:
        def for_history(messages: History) -> BaseSynthesizer:
            if prefixed:
                engine._prefix_messages = messages[: len(prefix)]
            elif prefix:
                engine._system_prompt = messages[0].content
            return build(messages[len(prefix) :], streaming=streaming)  # type: ignore[no-any-return]

        turn.history = [*prefix, *chat_history]
        return GuardedSynthesizer(build(chat_history, streaming=streaming), gate, for_history=for_history)

    engine._get_response_synthesizer = guarded


def _guard_condensing(engine: Any, gate: Gate, turn: Turn) -> None:
    """The LLM condenses before retrieval. It gets the harmless history, and nothing of a request headed for refusal."""
    condense: Callable[[History, str], str] = private(engine, "_condense_question")
    acondense: Callable[[History, str], Awaitable[str]] = private(engine, "_acondense_question")

    def guarded(history: History, message: str) -> str:
        turn.history = history
        if not history:
            return condense(history, message)
        decision = gate.guard.check(message, history=as_dicts(history), user=gate.user)
        return message if decision.action == "refuse" else condense(history_to_send(history, decision), message)

    async def aguarded(history: History, message: str) -> str:
        turn.history = history
        if not history:
            return await acondense(history, message)
        decision = await gate.guard.acheck(message, history=as_dicts(history), user=gate.user)
        return message if decision.action == "refuse" else await acondense(history_to_send(history, decision), message)

    engine._condense_question, engine._acondense_question = guarded, aguarded


_HOOKS: dict[type, tuple[Callable[[Any, Gate, Turn], None], ...]] = {
    ContextChatEngine: (_guard_synthesizer,),
    CondensePlusContextChatEngine: (_guard_condensing, _guard_synthesizer),
    CondenseQuestionChatEngine: (_guard_condensing, _guard_query_engine),
    SimpleChatEngine: (_guard_llm,),
}
