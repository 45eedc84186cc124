"""`protect`: finds where a Runnable stops retrieving and starts answering, and guards each step."""

from typing import Any

from langchain_core.output_parsers import BaseLLMOutputParser, StrOutputParser
from langchain_core.prompts import BasePromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnablePassthrough, RunnablePick, RunnableSequence

from guardrail import Guard, InputError
from langchain_guardrail import shapes
from langchain_guardrail.chain import GuardedChain, Options, Parts
from langchain_guardrail.inputs import CONTEXT_KEYS, HISTORY_KEYS, QUESTION_KEYS, Keys
from langchain_guardrail.model import GuardedChatModel
from langchain_guardrail.sealed import Sealed
from langchain_guardrail.shapes import AnyRunnable, holds, is_chat_model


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
    if not isinstance(guard, Guard):
        raise InputError(f"The guard must come from Guard.load, not be a {type(guard).__name__}.")
    if not isinstance(runnable, Runnable):
        raise InputError(f"protect takes a LangChain Runnable or chat model, not {type(runnable).__name__}.")
    keys = Keys(
        (question_key,) if question_key else QUESTION_KEYS,
        (context_key, *CONTEXT_KEYS) if context_key else CONTEXT_KEYS,
        (history_key, *HISTORY_KEYS) if history_key else HISTORY_KEYS,
    )
    return _Builder(guard, Options(keys, trim_sources)).whole(runnable)


class _Builder:
    def __init__(self, guard: Guard, options: Options) -> None:
        self._guard, self._options = guard, options

    def whole(self, runnable: AnyRunnable) -> AnyRunnable:
        if isinstance(runnable, GuardedChatModel | GuardedChain) and runnable.guard is self._guard:
            return runnable
        if is_chat_model(runnable):
            return GuardedChatModel.of(runnable, self._guard)
        if isinstance(runnable, shapes.WRAPPERS):
            return shapes.changed(runnable, self.whole)
        steps = runnable.steps if isinstance(runnable, RunnableSequence) else [runnable]
        at = self._first_answering(steps)
        retrieval = self._preparing(shapes.sequence(steps[:at])) if at else None
        answering = shapes.sequence(steps[at:])
        sees_model = holds(answering, is_chat_model)
        guarded = self._answering(answering, True) if sees_model else Sealed(answering, self._guard, "answers")
        parts = Parts(retrieval, guarded, sees_model or holds(answering, _is_prompt), holds(answering, _parses))
        return GuardedChain(runnable, parts, self._guard, self._options)

    def _first_answering(self, steps: list[AnyRunnable]) -> int:
        context = set(self._options.keys.context)

        def reads_context(step: AnyRunnable) -> bool:
            return isinstance(step, BasePromptTemplate) and not context.isdisjoint(step.input_variables)

        def retrieves(step: AnyRunnable) -> bool:
            return holds(step, _is_retriever) or not context.isdisjoint(shapes.output_keys(step))

        if reading := [at for at, step in enumerate(steps) if holds(step, reads_context)]:
            return reading[0]
        after = max((at + 1 for at, step in enumerate(steps[:-1]) if retrieves(step)), default=0)
        return next((at for at in range(after, len(steps)) if holds(steps[at], _is_prompt)), after)

    def _preparing(self, step: AnyRunnable) -> AnyRunnable:
        """For a step whose output goes to a model, and so must stay whole."""
        if is_chat_model(step):
            return self._model(step, announces=False)
        if shapes.children(step):
            return shapes.changed(step, self._preparing)
        return step if _is_plain(step) else Sealed(step, self._guard, "prepares")

    def _answering(self, step: AnyRunnable, announces: bool) -> AnyRunnable:
        """For a step whose output goes to the caller."""
        if is_chat_model(step):
            return self._model(step, announces)
        if not holds(step, is_chat_model):
            return step if _is_plain(step) else Sealed(step, self._guard, "finishes")
        if not isinstance(step, RunnableSequence):
            return shapes.changed(step, lambda child: self._answering(child, announces))
        steps = step.steps
        last = max(at for at, part in enumerate(steps) if holds(part, is_chat_model))
        after = steps[last + 1 :]
        model = self._answering(steps[last], announces and all(map(_is_plain, after)))
        return shapes.sequence([*map(self._preparing, steps[:last]), model, *self._finishing(after)], step.name)

    def _finishing(self, steps: list[AnyRunnable]) -> list[AnyRunnable]:
        """One seal for all, as a step between two functions may be the prompt of a hidden model."""
        at = next((at for at, step in enumerate(steps) if not _is_plain(step)), len(steps))
        return [*steps[:at], Sealed(shapes.sequence(steps[at:]), self._guard, "finishes")] if steps[at:] else steps

    def _model(self, model: AnyRunnable, announces: bool) -> AnyRunnable:
        if isinstance(model, GuardedChatModel) and model.guard is self._guard:
            return model.model_copy(update={"in_chain": True, "announces": announces})
        return GuardedChatModel.of(model, self._guard, in_chain=True, announces=announces)


def _is_plain(step: AnyRunnable) -> bool:
    """It calls no model and none of the app's code."""
    if isinstance(step, RunnablePassthrough):
        return step.func is None and step.afunc is None
    return isinstance(step, BasePromptTemplate | RunnablePick) or type(step) is StrOutputParser


def _is_prompt(step: AnyRunnable) -> bool:
    return isinstance(step, BasePromptTemplate)


def _is_retriever(step: AnyRunnable) -> bool:
    return isinstance(step, BaseRetriever)


def _parses(step: AnyRunnable) -> bool:
    return isinstance(step, BaseLLMOutputParser) and not isinstance(step, StrOutputParser)
