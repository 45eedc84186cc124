"""Puts the decision, and a rewrite's message, on each kind of result."""

import weakref
from collections.abc import Mapping
from typing import Any, cast

from langchain_core.messages import BaseMessage
from langchain_core.runnables import (
    AddableDict,
)
from pydantic import BaseModel

from guardrail import Decision
from langchain_guardrail.sources import same_kind

KEY = "guardrail"
ANSWER_KEYS = ("answer", "result", "output", "response", "text")
_JSON_OPENINGS = ("{", "[{", '["', "[\n", "```json")
_of_objects: dict[int, dict[str, Any]] = {}  # by id, as an app's schema has no field for the decision


class _Text(str):
    guardrail: dict[str, Any]

    def __add__(self, other: str) -> str:  # so that a stream's chunks add up to a result with the decision
        return cast(str, _marked(_Text(super().__add__(other)), self.guardrail))


class _Fields(dict[str, Any]):
    guardrail: dict[str, Any]


class _AddableFields(AddableDict):
    guardrail: dict[str, Any]

    def __add__(self, other: AddableDict) -> AddableDict:
        return cast(AddableDict, _marked(_AddableFields(super().__add__(other)), self.guardrail))


def decision_of(result: object) -> dict[str, Any] | None:
    """`Decision.to_dict()` for a guarded string, message, dict or Pydantic object, or for an agent's state."""
    if isinstance(result, _Text | _Fields | _AddableFields):
        return result.guardrail
    if isinstance(result, BaseMessage):
        return result.response_metadata.get(KEY)
    if isinstance(result, Mapping):
        return next(filter(None, map(decision_of, reversed(result.get("messages") or []))), None)
    return _of_objects.get(id(result))


def with_decision(result: Any, decision: Decision) -> Any:
    """Strings and dicts stay equal to plain ones."""
    if isinstance(result, BaseMessage):
        return result.model_copy(update={"response_metadata": {**result.response_metadata, KEY: decision.to_dict()}})
    if isinstance(result, str | dict):
        kind: Any = _Text if isinstance(result, str) else _AddableFields if isinstance(result, AddableDict) else _Fields
        return _marked(kind(result), decision.to_dict())
    if isinstance(result, BaseModel):
        _of_objects[id(result)] = decision.to_dict()
        weakref.finalize(result, _of_objects.pop, id(result), None)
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
                return same_kind(answer, {**answer, key: told})
    return None


def _is_text_block(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") == "text"


def _marked(result: Any, decision: dict[str, Any]) -> Any:
    result.guardrail = decision
    return result
