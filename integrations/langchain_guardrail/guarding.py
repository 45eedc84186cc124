"""Swaps each model in a chain for a guarded one, and seals each step that may hide a model."""

from langchain_core.language_models import BaseLLM
from langchain_core.output_parsers import BaseLLMOutputParser, StrOutputParser
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import (
    RunnablePassthrough,
    RunnablePick,
    RunnableSequence,
)

from guardrail import Guard
from langchain_guardrail import shapes
from langchain_guardrail.model import GuardedChatModel
from langchain_guardrail.sealed import Sealed
from langchain_guardrail.shapes import AnyRunnable, holds, is_model


def preparing(step: AnyRunnable, guard: Guard) -> AnyRunnable:
    """For a step whose output goes to a model, and so must stay whole."""
    if is_model(step):
        return _model(step, guard, announces=False)
    if shapes.children(step):
        return shapes.changed(step, lambda child: preparing(child, guard))
    return step if _is_plain(step) else Sealed(step, "prepares")


def answering(step: AnyRunnable, guard: Guard, announces: bool) -> AnyRunnable:
    """For a step whose output goes to the caller."""
    if is_model(step):
        return _model(step, guard, announces)
    if not holds(step, is_model):
        return step if _is_plain(step) else Sealed(step, "finishes")
    if not isinstance(step, RunnableSequence):
        return shapes.changed(step, lambda child: answering(child, guard, announces))
    steps = step.steps
    last = max(at for at, part in enumerate(steps) if holds(part, is_model))
    before, after = [preparing(part, guard) for part in steps[:last]], steps[last + 1 :]
    model = answering(steps[last], guard, announces and all(map(_is_plain, after)))
    return shapes.sequence([*before, model, *_finishing(after)], step.name)


def _finishing(steps: list[AnyRunnable]) -> list[AnyRunnable]:
    """One seal for all, as a step between two functions may be the prompt of a hidden model."""
    at = next((at for at, step in enumerate(steps) if not _is_plain(step)), len(steps))
    if at == len(steps):
        return steps
    if not _only_parses(steps[at]):
        return [*steps[:at], Sealed(shapes.sequence(steps[at:]), "finishes")]
    return [*steps[:at], Sealed(steps[at], "parses"), *_finishing(steps[at + 1 :])]


def _model(model: AnyRunnable, guard: Guard, announces: bool) -> AnyRunnable:
    if not isinstance(model, BaseLLM):
        return GuardedChatModel.of(model, guard, in_chain=True, announces=announces)
    if not model.callbacks:
        return Sealed(model, "answers")
    quiet = model.model_copy(update={"callbacks": None})  # they would see the unfiltered tokens
    return Sealed(quiet, "answers").with_config(callbacks=model.callbacks)


def _is_plain(step: AnyRunnable) -> bool:
    """It calls no model and none of the app's code."""
    if isinstance(step, RunnablePassthrough):
        return step.func is None and step.afunc is None
    return isinstance(step, BasePromptTemplate | RunnablePick) or type(step) is StrOutputParser


def parses(step: AnyRunnable) -> bool:
    parser = shapes.parser_in(step)
    return isinstance(parser, BaseLLMOutputParser) and not isinstance(parser, StrOutputParser)


def _only_parses(step: AnyRunnable) -> bool:
    """Other packages have parsers that ask a model to mend the answer."""
    return parses(step) and type(shapes.parser_in(step)).__module__.startswith("langchain_core.")
