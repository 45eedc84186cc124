"""The decision on a result, and a refusal as the type that the caller expects."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, TypeVar, get_origin

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.output_parsers import JsonOutputParser, ListOutputParser, PydanticOutputParser
from langchain_core.runnables import (
    AddableDict,
    Runnable,
    RunnableAssign,
    RunnableParallel,
    RunnablePassthrough,
    RunnablePick,
    RunnableSequence,
    RunnableWithFallbacks,
)
from langchain_core.runnables.base import RunnableBindingBase
from pydantic import BaseModel

from guardrail import Decision

KEY = "guardrail"
ANSWER_KEYS = ("answer", "result", "output", "response", "text")
_JSON_OPENINGS = ("{", "[{", '["', "```json")
M = TypeVar("M", bound=BaseMessage)


class _Text(str):
    guardrail: dict[str, Any]


class _Fields(AddableDict):
    guardrail: dict[str, Any]

    def __add__(self, other: AddableDict) -> AddableDict:
        return _marked(_Fields(super().__add__(other)), self.guardrail)


def decision_of(result: object) -> dict[str, Any] | None:
    """`Decision.to_dict()` for a guarded string, message or dict, or for the state that an agent returns."""
    if isinstance(result, _Text | _Fields):
        return result.guardrail
    if isinstance(result, BaseMessage):
        return result.response_metadata.get(KEY)
    if isinstance(result, Mapping):
        return next(filter(None, map(decision_of, reversed(result.get("messages", [])))), None)
    return None


def with_decision(result: Any, decision: Decision) -> Any:
    """Strings and dicts stay equal to plain ones."""
    if isinstance(result, BaseMessage):
        return result.model_copy(update={"response_metadata": {**result.response_metadata, KEY: decision.to_dict()}})
    if isinstance(result, str | dict):
        return _marked(_Text(result) if isinstance(result, str) else _Fields(result), decision.to_dict())
    return result


def announced(answer: Any, notice: str) -> Any:
    """The answer, or its first chunk, after the notice. None if it has no text yet."""
    if isinstance(answer, str):
        if not answer.strip():
            return None
        is_json = answer.lstrip().startswith(_JSON_OPENINGS) or answer.strip() == "["
        return answer if is_json else f"{notice}\n\n{answer}"
    if isinstance(answer, BaseMessage):
        content = announced(answer.content, notice)
        return content and answer.model_copy(update={"content": content})
    if isinstance(answer, list):
        for at, block in enumerate(answer):
            if (isinstance(block, str) or _is_text_block(block)) and (told := announced(block, notice)):
                return [*answer[:at], told, *answer[at + 1 :]]
    if isinstance(answer, dict):
        for key in ANSWER_KEYS:
            if isinstance(answer.get(key), str | BaseMessage) and (told := announced(answer[key], notice)):
                return type(answer)({**answer, key: told})
    return None


def refusal_like(step: Runnable[Any, Any], message: str, given: Any) -> Any:
    """For a step that must not run. A schema has no place for the message, so it gives None, as LangChain does."""
    if isinstance(step, RunnablePassthrough):
        return given
    if isinstance(step, RunnableAssign):
        return AddableDict({**(given if isinstance(given, dict) else {}), **refusal_like(step.mapper, message, given)})
    if isinstance(step, RunnableParallel):
        return AddableDict({key: refusal_like(part, message, given) for key, part in step.steps__.items()})
    if isinstance(step, RunnableSequence) and not isinstance(step.last, RunnablePick):
        return reduce(lambda value, part: refusal_like(part, message, value), step.steps, given)
    if isinstance(step, RunnableBindingBase) and step.custom_output_type is None:
        return refusal_like(step.bound, message, given)
    if isinstance(step, RunnableWithFallbacks):
        return refusal_like(step.runnable, message, given)
    if isinstance(step, ListOutputParser):
        return [message]
    if isinstance(step, JsonOutputParser) and not isinstance(step, PydanticOutputParser):
        return {ANSWER_KEYS[0]: message}
    try:
        kind = get_origin(step.OutputType) or step.OutputType
    except TypeError:  # it declares none
        return message
    if not isinstance(kind, type):
        return message
    if issubclass(kind, BaseMessage):
        return AIMessage(message)
    if issubclass(kind, Mapping):
        fields = getattr(kind, "__annotations__", {})
        return {next((key for key in (*ANSWER_KEYS, *fields) if key in fields), ANSWER_KEYS[0]): message}
    if issubclass(kind, list):
        return [message]
    return None if issubclass(kind, BaseModel) else message


def _is_text_block(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") == "text"


def _marked(result: Any, decision: dict[str, Any]) -> Any:
    result.guardrail = decision
    return result
