"""LangChain's messages and documents as the guard reads them, and back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import AddableDict

from guardrail import Decision, Passage

SPANS = "guardrail_documents"  # in a tool message's metadata: where each retrieved document lies in its text

Source = Document | Passage | str
Request = tuple[list[dict[str, str]], list[Passage | str]]
M = TypeVar("M", bound=BaseMessage)
_ROLES = {HumanMessage: "user", AIMessage: "assistant", SystemMessage: "system"}
_TEXT_BLOCKS = ("text", "input_text", "output_text", "text-plain")


def documents_in(value: object) -> list[Document]:
    if isinstance(value, str):  # as each chunk of a stream is; the tests below are slow
        return []
    if isinstance(value, Document):
        return [value]
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return [document for item in items for document in documents_in(item)]


def same_kind(original: Mapping[Any, Any], fields: dict[Any, Any]) -> dict[Any, Any]:
    """The chunks of a stream must still add up."""
    return AddableDict(fields) if isinstance(original, AddableDict) else fields


def with_documents(value: Any, texts: Mapping[str, str]) -> Any:
    """A copy in which each document has the new text for its old one."""
    if isinstance(value, Document):
        return value.model_copy(update={"page_content": texts[value.page_content]})
    if not documents_in(value):
        return value
    if isinstance(value, Mapping):
        return same_kind(value, {key: with_documents(item, texts) for key, item in value.items()})
    items = [with_documents(item, texts) for item in value]
    return items if isinstance(value, list) else tuple(items)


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


def as_passages(documents: Iterable[Source]) -> list[Passage | str]:
    return [as_passage(document) if isinstance(document, Document) else document for document in documents]


def as_passage(document: Document) -> Passage:
    return Passage(document.page_content, document.metadata)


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


def source_text(source: Source) -> str:
    if isinstance(source, Document):
        return source.page_content
    return source.text if isinstance(source, Passage) else source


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
