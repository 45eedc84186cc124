"""`protect`: finds where a Runnable stops retrieving and starts answering, and puts the check there."""

from dataclasses import replace
from typing import Any

from langchain_core.output_parsers import BaseLLMOutputParser
from langchain_core.prompts import BasePromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import (
    Runnable,
    RunnableSequence,
    RunnableWithFallbacks,
)
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_core.tools import BaseTool

from guardrail import Guard, InputError
from langchain_guardrail import guarding, shapes
from langchain_guardrail.call import require_guard
from langchain_guardrail.chain import GuardedChain, Options, Parts
from langchain_guardrail.events import QuotingEvents
from langchain_guardrail.history import with_history
from langchain_guardrail.keys import CONTEXT_KEYS, HISTORY_KEYS, QUESTION_KEYS, Keys
from langchain_guardrail.model import GuardedChatModel
from langchain_guardrail.sealed import Sealed
from langchain_guardrail.shapes import AnyRunnable, holds, is_chat_model, is_from, is_model


def protect(
    runnable: Runnable[Any, Any],
    guard: Guard,
    *,
    question_key: str | None = None,
    context_key: str | None = None,
    history_key: str | None = None,
    trim_sources: bool = True,
) -> Any:
    """A guarded copy of a chat model, a Runnable over a question and its context, or a whole retrieval chain."""
    require_guard(guard)
    if not isinstance(runnable, Runnable):
        raise InputError(f"protect takes a LangChain Runnable or chat model, not {type(runnable).__name__}.")
    keys = Keys(
        (question_key,) if question_key else QUESTION_KEYS,
        (context_key, *CONTEXT_KEYS) if context_key else CONTEXT_KEYS,
        (history_key, *HISTORY_KEYS) if history_key else HISTORY_KEYS,
        named=bool(question_key),
    )
    if isinstance(shapes.unwrapped(runnable), BaseRetriever | BasePromptTemplate | BaseLLMOutputParser | BaseTool):
        raise InputError(f"{runnable.get_name()} writes no answer. Protect the chain or the chat model that uses it.")
    return _Builder(guard, keys, trim_sources).whole(runnable, strict=True)


def protect_part(runnable: AnyRunnable, guard: Guard) -> AnyRunnable:
    """For what is built on a guarded model: its structured output, or its fallback."""
    return _Builder(guard, Keys(), trim_sources=True).whole(runnable)


class GuardedWithFallbacks(QuotingEvents, RunnableWithFallbacks[Any, Any]):
    pass


class _Builder:
    def __init__(self, guard: Guard, keys: Keys, trim_sources: bool) -> None:
        self._guard, self._keys, self._options = guard, keys, Options(guard, trim_sources, self.whole)

    def whole(self, runnable: AnyRunnable, strict: bool = False) -> AnyRunnable:
        """Only a fallback may be a function that takes no context, as one that says "try again later" does."""
        if isinstance(runnable, GuardedChain) and runnable.guard is self._guard:
            return runnable
        if is_chat_model(runnable):
            return GuardedChatModel.of(runnable, self._guard)
        if isinstance(runnable, RunnableWithMessageHistory):
            return self._with_history(runnable)
        if isinstance(runnable, RunnableWithFallbacks):
            first, *others = runnable.runnables
            guarded = shapes.with_children(runnable, [self.whole(first, strict), *map(self.whole, others)])
            is_chain = isinstance(shapes.unwrapped(guarded), GuardedChain)
            return GuardedWithFallbacks(**vars(guarded)) if is_chain else guarded
        if isinstance(runnable, shapes.WRAPPERS):
            return shapes.changed(runnable, lambda bound: self.whole(bound, strict))
        return GuardedChain(runnable, self._parts(runnable, strict), self._options)

    def _with_history(self, runnable: RunnableWithMessageHistory) -> AnyRunnable:
        """The guard goes inside, so that it reads the history and the history stores the filtered answer."""
        keys = self._keys
        if not keys.named and runnable.input_messages_key:
            keys = replace(keys, question=(runnable.input_messages_key,), named=True)
        if runnable.history_messages_key:
            keys = replace(keys, history=(runnable.history_messages_key, *keys.history))
        inside = _Builder(self._guard, keys, self._options.trim_sources)
        return with_history(runnable, lambda chain: inside.whole(chain, strict=True))

    def _parts(self, runnable: AnyRunnable, strict: bool) -> Parts:
        for step in shapes.descendants(runnable):
            _check_known(step)
        steps = runnable.steps if isinstance(runnable, RunnableSequence) else [runnable]
        at = self._first_answering(steps)
        retrieval = guarding.preparing(shapes.sequence(steps[:at]), self._guard) if at else None
        answering = shapes.sequence(steps[at:])
        sees_model = holds(answering, is_model)
        prompts = [step for step in shapes.descendants(answering) if isinstance(step, BasePromptTemplate)]
        variables = [*prompts[0].input_variables, *prompts[0].optional_variables] if prompts else []
        return Parts(
            retrieval,
            guarding.answering(answering, self._guard, announces=True) if sees_model else Sealed(answering, "answers"),
            self._keys.for_prompt(variables, can_wait=holds(answering, is_chat_model)),
            needs_context=strict and not sees_model and not prompts,
            parses=holds(answering, guarding.parses),
        )

    def _first_answering(self, steps: list[AnyRunnable]) -> int:
        context = set(self._keys.context)

        def reads_context(step: AnyRunnable) -> bool:
            return isinstance(step, BasePromptTemplate) and not context.isdisjoint(step.input_variables)

        def retrieves(step: AnyRunnable) -> bool:
            return holds(step, _is_retriever) or not context.isdisjoint(shapes.output_keys(step))

        if reading := [at for at, step in enumerate(steps) if holds(step, reads_context)]:
            return reading[0]
        after = max((at + 1 for at, step in enumerate(steps[:-1]) if retrieves(step)), default=0)
        return next((at for at in range(after, len(steps)) if holds(steps[at], _is_prompt)), after)


def _check_known(step: AnyRunnable) -> None:
    """These keep their own record of the answer, which a guard around them would reach too late."""
    if is_from(step, "langgraph", "Pregel"):
        raise InputError(
            "A compiled graph cannot be guarded from outside. Give create_agent middleware=[GuardMiddleware(guard)], "
            "or protect the chat model or the chain that the graph's nodes call."
        )
    if is_from(step, "langchain_classic", "Chain"):
        raise InputError(
            f"{type(step).__name__} is a legacy chain. Protect its chat model, or use create_retrieval_chain."
        )
    if isinstance(step, RunnableWithMessageHistory):
        raise InputError("Protect the RunnableWithMessageHistory itself, or the chain inside it.")


def _is_prompt(step: AnyRunnable) -> bool:
    return isinstance(step, BasePromptTemplate)


def _is_retriever(step: AnyRunnable) -> bool:
    return isinstance(step, BaseRetriever)
