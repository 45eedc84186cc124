"""LangChain's documents at ingestion: their rights, and an index of them."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from langchain_core.documents import BaseDocumentTransformer, Document

from guardrail import Index, InputError, stamp_rights
from langchain_guardrail.sources import as_passage


class StampRights(BaseDocumentTransformer):
    """Run it before the splitter, so that every chunk carries the notice that only one of them holds."""

    def transform_documents(self, documents: Sequence[Document], **kwargs: Any) -> Sequence[Document]:
        given = _checked(documents)
        # Loaders return a PDF page by page, and its notice is on one page.
        files: dict[object, list[Document]] = {}
        for at, document in enumerate(given):
            files.setdefault(_file_of(document) or at, []).append(document)
        stamps = {file: _stamp(pages) for file, pages in files.items()}
        return [
            document.model_copy(update={"metadata": {**document.metadata, **stamps[_file_of(document) or at]}})
            for at, document in enumerate(given)
        ]


def index_documents(
    documents: Iterable[Document],
    index: Index | str | os.PathLike[str],
    *,
    rights: str | None = None,
    kind: str | None = None,
) -> Index:
    """Adds documents, or their chunks, to an index, which is created if need be. One source is one work."""
    passages = [as_passage(document) for document in _checked(documents)]
    opened = index if isinstance(index, Index) else Index.open(index, create=True)
    opened.add_passages(passages, rights, kind)
    return opened


def _file_of(document: Document) -> str | None:
    """Rows of a table share a source too, but each has rights of its own."""
    is_page = "page" in document.metadata or "page_number" in document.metadata
    return str(document.metadata["source"]) if is_page and document.metadata.get("source") else None


def _stamp(pages: list[Document]) -> dict[str, Any]:
    stamped = stamp_rights("\n\n".join(page.page_content for page in pages), pages[0].metadata)
    return {key: stamped[key] for key in stamp_rights("")}


def _checked(documents: Iterable[Document]) -> list[Document]:
    listed = [documents] if isinstance(documents, Document) else list(documents)
    for at, document in enumerate(listed):
        if not isinstance(document, Document):
            raise InputError(f"documents[{at}] must be a LangChain Document, not {type(document).__name__}.")
    return listed
