"""The guard for `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import fields, replace
from typing import Any, cast

from langchain.agents.middleware import AgentMiddleware, ExtendedModelResponse, ModelRequest, ModelResponse
from langchain.agents.structured_output import StructuredOutputValidationError
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langgraph.types import Command

from guardrail import Guard, GuardrailError
from langchain_guardrail.call import require_guard, user_of
from langchain_guardrail.model import GuardedChatModel
from langchain_guardrail.results import decision_of
from langchain_guardrail.sources import documents_in
from langchain_guardrail.tools import Seen, ToolResults, watching


class GuardMiddleware(AgentMiddleware):
    """Checks each model call, with tool results as its retrieved context, and filters each answer as it streams."""

    def __init__(self, guard: Guard, *, trim_sources: bool = True) -> None:
        self._guard, self._trim_sources = require_guard(guard), trim_sources

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> Any:
        try:
            with watching() as seen:
                return _ending(handler(self._guarded(request, seen.documents)), seen)
        except StructuredOutputValidationError as error:
            return _ending_in_refusal(error)

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> Any:
        try:
            with watching() as seen:
                return _ending(await handler(self._guarded(request, seen.documents)), seen)
        except StructuredOutputValidationError as error:
            return _ending_in_refusal(error)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        with watching() as seen:
            result = handler(request)
        return self._result(result, request, seen.documents)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        with watching() as seen:
            result = await handler(request)
        return await asyncio.to_thread(self._result, result, request, seen.documents)

    def _guarded(self, request: ModelRequest, found: list[Document]) -> ModelRequest:
        """The model does the check, so that it reads what later middleware adds, such as a dynamic prompt."""
        found += documents_in(request.state)
        model = GuardedChatModel.of(request.model, self._guard, documents=lambda: found)
        parts = {field.name: getattr(request, field.name) for field in fields(request)}
        parts["model"] = model
        return _GuardedRequest(**parts)

    def _result(self, result: Any, request: ToolCallRequest, found: list[Document]) -> Any:
        if isinstance(result, list):
            return [self._result(item, request, found) for item in result]
        direct = request.tool is not None and request.tool.return_direct
        results = ToolResults(self._guard, user_of(request.runtime.config), found, direct, self._trim_sources)
        if isinstance(result, Command) and isinstance(result.update, dict) and "messages" in result.update:
            return replace(
                result, update={**result.update, "messages": [*map(results.guarded, result.update["messages"])]}
            )
        return results.guarded(result)


class _GuardedRequest(ModelRequest):
    """Stays guarded when later middleware picks another model, as a fallback does."""

    def override(self, **overrides: Any) -> ModelRequest:
        if "model" in overrides:
            overrides["model"] = cast(GuardedChatModel, self.model).around(overrides["model"])
        return super().override(**overrides)


def _ending(response: ModelResponse, seen: Seen) -> ModelResponse | ExtendedModelResponse:
    answers = [message for message in response.result if isinstance(message, AIMessage)]
    if any(answer.id in seen.unguarded for answer in answers):
        raise GuardrailError("Later middleware answered without the guarded model. List GuardMiddleware last.")
    return _last(response) if any(map(_is_refusal, answers)) else response


def _ending_in_refusal(error: StructuredOutputValidationError) -> ExtendedModelResponse:
    if not _is_refusal(error.ai_message):
        raise error
    return _last(ModelResponse([error.ai_message]))


def _last(response: ModelResponse) -> ExtendedModelResponse:
    """An agent that must give structured output would ask again after a refusal, for ever."""
    return ExtendedModelResponse(response, Command(update={"jump_to": "end"}))


def _is_refusal(message: AIMessage) -> bool:
    return (decision_of(message) or {}).get("action") == "refuse"
