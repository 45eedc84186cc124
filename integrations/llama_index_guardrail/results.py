"""Where the decision travels on each kind of result."""

from typing import Any

from llama_index.core.agent.workflow import AgentOutput
from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse

from guardrail import Decision

KEY = "guardrail"


def decision_of(result: object) -> dict[str, Any] | None:
    """`Decision.to_dict()` for the result of a guarded call, or None if it carries none."""
    if isinstance(result, AgentOutput):
        result = result.response
    if isinstance(result, ChatMessage | ChatResponse | CompletionResponse):
        return result.additional_kwargs.get(KEY)
    return (getattr(result, "metadata", None) or {}).get(KEY)


def record(response: Any, decision: Decision) -> None:
    """For an engine's response. It gets the plain dict, as a `Decision` holds the protected text."""
    response.metadata = {**(getattr(response, "metadata", None) or {}), KEY: decision.to_dict()}
