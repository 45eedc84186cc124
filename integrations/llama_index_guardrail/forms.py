"""An LLM replies as a chat, a completion or a bare string. The filter reads them all as a chat."""

from typing import Any, Literal

from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse

Form = Literal["chat", "completion", "text"]


def as_chat(response: ChatResponse | CompletionResponse | str, streamed: bool = False) -> ChatResponse:
    if isinstance(response, ChatResponse):
        return response
    if isinstance(response, str):
        return ChatResponse(message=ChatMessage("" if streamed else response, role="assistant"), delta=response)
    return ChatResponse(message=ChatMessage(response.text, role="assistant"), **_shared_fields(response))


def in_form(response: ChatResponse, form: Form) -> Any:
    if form == "chat":
        return response
    text = response.message.content or ""
    if form == "text":
        return text if response.delta is None else response.delta
    return CompletionResponse(text=text, **_shared_fields(response))


def _shared_fields(response: ChatResponse | CompletionResponse) -> dict[str, Any]:
    return {name: getattr(response, name) for name in ("delta", "raw", "logprobs", "additional_kwargs")}
