"""LangChain's messages as the guard reads them, and back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, HumanMessage, SystemMessage, ToolMessage

from guardrail import Decision, Passage
from langchain_guardrail.call import documents_in

M = TypeVar("M", bound=BaseMessage)
_ROLES = {HumanMessage: "user", AIMessage: "assistant", SystemMessage: "system"}
_TEXT_BLOCKS = ("text", "input_text", "output_text", "text-plain")


def as_dicts(messages: Iterable[BaseMessage]) -> list[dict[str, str]]:
    return [{"role": _role(message), "content": text_of(message)} for message in messages]


def as_passages(documents: Iterable[Document | Passage | str]) -> list[Passage | str]:
    return [as_passage(document) if isinstance(document, Document) else document for document in documents]


def as_passage(document: Document) -> Passage:
    return Passage(document.page_content, document.metadata)


def tool_documents(messages: Sequence[BaseMessage]) -> list[Document]:
    """Retrieval tools keep their documents, with metadata, in the message's artifact."""
    return unique(documents_in([message.artifact for message in messages if isinstance(message, ToolMessage)]))


def unique(documents: Iterable[Document]) -> list[Document]:
    return list({(document.page_content, repr(document.metadata)): document for document in documents}.values())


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
