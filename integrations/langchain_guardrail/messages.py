"""LangChain's messages and documents as the guard reads them, and back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, HumanMessage, SystemMessage, ToolMessage

from guardrail import Decision, Passage
from langchain_guardrail.sources import Source, as_passages, documents_in, source_text, unique

SPANS = "guardrail_documents"  # in a tool message's metadata: where each retrieved document lies in its text

Request = tuple[list[dict[str, str]], list[Passage | str]]
M = TypeVar("M", bound=BaseMessage)
_ROLES = {HumanMessage: "user", AIMessage: "assistant", SystemMessage: "system"}
_TEXT_BLOCKS = ("text", "input_text", "output_text", "text-plain")


def as_request(messages: Sequence[BaseMessage], documents: Iterable[Source]) -> Request:
    """The first two arguments of `Guard.check_messages`."""
    passages = as_passages([*documents, *unique(d for message in messages for d in _tool_documents(message))])
    texts = [text for passage in passages if (text := source_text(passage)).strip()]
    chat = [{"role": _role(message), "content": text_of(message)} for message in messages]
    if any(message["role"] == "user" for message in chat):
        for message in chat:
            # What formatting puts around known documents is the app's own text, not one more document.
            if message["role"] == "tool" and any(text in message["content"] for text in texts):
                message["role"] = "system"
    return chat, passages


def _tool_documents(message: BaseMessage) -> list[Document]:
    """With their metadata, which the text of a tool's result lacks."""
    if not isinstance(message, ToolMessage):
        return []
    if SPANS not in message.response_metadata:
        return documents_in(message.artifact)
    text = text_of(message)
    return [
        Document(text[span["start"] : span["end"]], metadata=span["metadata"])
        for span in message.response_metadata[SPANS]
    ]


def to_send(messages: Sequence[BaseMessage], decision: Decision, first: int = 0) -> list[BaseMessage]:
    """`first` is the place of the first of these among the messages that were checked."""
    changed = decision.contents
    return [with_text(message, changed[at]) if at in changed else message for at, message in enumerate(messages, first)]


def text_of(message: BaseMessage) -> str:
    if isinstance(message.content, str):
        return message.content
    return "\n".join(text for block in message.content if (text := _block_text(block)) is not None)


def with_text(message: M, text: str) -> M:
    """Images and other blocks stay."""
    if isinstance(message.content, str):
        return message.model_copy(update={"content": text})
    others = [block for block in message.content if _block_text(block) is None]
    return message.model_copy(update={"content": [{"type": "text", "text": text}, *others]})


def _block_text(block: str | Mapping[str, Any]) -> str | None:
    if isinstance(block, str):
        return block
    return block.get("text") if block.get("type", "text") in _TEXT_BLOCKS else None


def _role(message: BaseMessage) -> str:
    if isinstance(message, ChatMessage):
        return message.role
    return next((role for kind, role in _ROLES.items() if isinstance(message, kind)), "tool")
