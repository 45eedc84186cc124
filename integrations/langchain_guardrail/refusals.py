"""A refusal as the type that the caller expects."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, get_origin

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.output_parsers import (
    JsonOutputParser,
    JsonOutputToolsParser,
    ListOutputParser,
    PydanticOutputParser,
    PydanticToolsParser,
)
from langchain_core.runnables import (
    AddableDict,
    Runnable,
    RunnableAssign,
    RunnableParallel,
    RunnablePassthrough,
    RunnablePick,
    RunnableSequence,
)
from pydantic import BaseModel

from guardrail import refusal_model
from langchain_guardrail.results import ANSWER_KEYS
from langchain_guardrail.shapes import parser_in


def refusal_like(step: Runnable[Any, Any], message: str, given: Any) -> Any:
    """For a step that must not run."""
    step = parser_in(step)
    if isinstance(step, RunnablePassthrough):
        return given
    if isinstance(step, RunnableAssign):
        return AddableDict({**(given if isinstance(given, dict) else {}), **refusal_like(step.mapper, message, given)})
    if isinstance(step, RunnableParallel):
        return AddableDict({key: refusal_like(part, message, given) for key, part in step.steps__.items()})
    if isinstance(step, RunnableSequence) and not isinstance(step.last, RunnablePick):
        return reduce(lambda value, part: refusal_like(part, message, value), step.steps, given)
    if isinstance(step, JsonOutputToolsParser):
        schema = step.tools[0] if isinstance(step, PydanticToolsParser) else dict
        return _of_type(schema, message) if step.first_tool_only else [_of_type(schema, message)]
    if isinstance(step, ListOutputParser):
        return [message]
    if isinstance(step, JsonOutputParser) and not isinstance(step, PydanticOutputParser):
        return {ANSWER_KEYS[0]: message}
    try:
        return _of_type(step.OutputType, message)
    except TypeError:  # it declares none
        return message


def _of_type(declared: Any, message: str) -> Any:
    kind = get_origin(declared) or declared
    if not isinstance(kind, type):
        return message
    if issubclass(kind, BaseMessage):
        return AIMessage(message)
    if issubclass(kind, Mapping):
        fields = getattr(kind, "__annotations__", {})
        return {next((key for key in (*ANSWER_KEYS, *fields) if key in fields), ANSWER_KEYS[0]): message}
    if issubclass(kind, list):
        return [message]
    return refusal_model(kind, message) if issubclass(kind, BaseModel) else message
