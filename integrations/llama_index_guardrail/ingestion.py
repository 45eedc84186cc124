"""Before retrieval: stamps documents with their notices, and indexes them."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from llama_index.core.schema import BaseNode, Document, NodeWithScore, TransformComponent

from guardrail import Index, InputError, Passage, stamp_rights
from llama_index_guardrail.nodes import metadata_of

_RANDOM_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class StampRights(TransformComponent):
    """Copies a document's notices into its metadata, so that every chunk has them. List it before the splitter."""

    @classmethod
    def class_name(cls) -> str:
        return "StampRights"

    def __call__(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[BaseNode]:
        documents: dict[object, list[BaseNode]] = {}
        for node in nodes:
            documents.setdefault(_document_of(node), []).append(node)
        stamps = {key: _stamp(parts) for key, parts in documents.items()}
        return [_stamped(node, stamps[_document_of(node)]) for node in nodes]


def index_documents(
    documents: Iterable[BaseNode | NodeWithScore],
    index: Index | str | os.PathLike[str],
    *,
    rights: str | None = None,
    kind: str | None = None,
) -> Index:
    """Adds documents, or their chunks, to an index, which is made if need be. Those from one source are one work."""
    passages = list(map(_passage, documents))
    opened = index if isinstance(index, Index) else Index.open(index, create=True)
    opened.add_passages(passages, rights, kind)
    return opened


def _document_of(node: BaseNode) -> object:
    """The PDF reader makes a document of each page, and the notice is on one of them."""
    file = node.metadata.get("file_path") or node.metadata.get("file_name")
    if file and "page_label" in node.metadata:
        return ("file", str(file))
    return node.ref_doc_id or node.node_id


def _stamp(parts: list[BaseNode]) -> dict[str, Any]:
    stamped = stamp_rights("\n\n".join(part.get_content() for part in parts), parts[0].metadata)
    return {key: stamped[key] for key in stamp_rights("")}


def _stamped(node: BaseNode, stamp: dict[str, Any]) -> BaseNode:
    """The stamp is hidden from the embedding and the LLM, so retrieval and prompts stay as they were."""
    hidden = {
        name: list(dict.fromkeys([*getattr(node, name), *stamp]))
        for name in ("excluded_embed_metadata_keys", "excluded_llm_metadata_keys")
    }
    return node.model_copy(update={"metadata": {**node.metadata, **stamp}, **hidden})


def _passage(item: BaseNode | NodeWithScore) -> Passage:
    node = item.node if isinstance(item, NodeWithScore) else item
    if not isinstance(node, BaseNode):
        raise InputError(f"Each document must be a LlamaIndex Document or node, not {type(node).__name__}.")
    metadata = metadata_of(node)
    # A random id is new on every load, and the document would be added again each time.
    if isinstance(node, Document) and not _RANDOM_ID.fullmatch(node.node_id):
        metadata["ref_doc_id"] = metadata["ref_doc_id"] or node.node_id
    return Passage(node.get_content(), metadata)
