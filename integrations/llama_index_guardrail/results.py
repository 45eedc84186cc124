"""Where the decision travels on each kind of result."""

import weakref
from typing import Any

from llama_index.core.agent.workflow import AgentOutput
from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse

from guardrail import Decision
from llama_index_guardrail.answer import Model

KEY = "guardrail"

_CALLS = {"tool_calls", "function_call"}
_of_objects: dict[int, dict[str, Any]] = {}  # by id, as an app's output class has no field for it


def decision_of(result: object) -> dict[str, Any] | None:
    """`Decision.to_dict()` for the result of a guarded call, or None if it carries none."""
    if isinstance(result, AgentOutput):
        result = result.response
    if isinstance(result, ChatMessage | ChatResponse | CompletionResponse):
        return result.additional_kwargs.get(KEY) or _of_objects.get(id(getattr(result, "raw", None)))
    metadata = getattr(result, "metadata", None)
    return _of_objects.get(id(result)) or (metadata.get(KEY) if isinstance(metadata, dict) else None)


def marked(message: ChatMessage, decision: Decision) -> ChatMessage:
    """An agent's result keeps only the message. One that calls tools is left alone: providers get it whole."""
    if any(isinstance(block, ToolCallBlock) for block in message.blocks) or _CALLS & message.additional_kwargs.keys():
        return message
    return message.model_copy(update={"additional_kwargs": {**message.additional_kwargs, KEY: decision.to_dict()}})


def recorded(model: Model, decision: Decision) -> Model:
    """For structured output."""
    _of_objects[id(model)] = decision.to_dict()
    weakref.finalize(model, _of_objects.pop, id(model), None)
    return model


def record(response: Any, decision: Decision) -> None:
    """For an engine's response. It gets the plain dict, as a `Decision` holds the protected text."""
    response.metadata = {**(getattr(response, "metadata", None) or {}), KEY: decision.to_dict()}
