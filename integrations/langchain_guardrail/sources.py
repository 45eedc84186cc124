"""Retrieved documents: finds them in any value, and puts other text in them."""

from collections.abc import Iterable, Mapping
from typing import Any

from langchain_core.documents import Document
from langchain_core.runnables import AddableDict

from guardrail import Passage

Source = Document | Passage | str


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


def as_passages(documents: Iterable[Source]) -> list[Passage | str]:
    return [as_passage(document) if isinstance(document, Document) else document for document in documents]


def as_passage(document: Document) -> Passage:
    return Passage(document.page_content, document.metadata)


def source_text(source: Source) -> str:
    if isinstance(source, Document):
        return source.page_content
    return source.text if isinstance(source, Passage) else source


def unique(documents: Iterable[Document]) -> list[Document]:
    return list({(document.page_content, repr(document.metadata)): document for document in documents}.values())
