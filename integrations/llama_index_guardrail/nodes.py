"""Nodes as the guard's passages, and back."""

from collections.abc import Sequence
from typing import Any

from llama_index.core.schema import BaseNode, MetadataMode, NodeWithScore

from guardrail import Decision, Passage
from llama_index_guardrail.values import strings_in

_LABEL_WORDS = 11  # a title or a name; longer values may be running text
_LABEL_WIDE_BYTES = 22  # the same for scripts without spaces, in bytes beyond one a character
_OWN_KEYS = "guardrail_"


def passage_of(scored: NodeWithScore) -> Passage:
    """What the LLM will read of a node, which may include running text in its metadata."""
    node = scored.node
    mode = MetadataMode.LLM if _shows_running_text(node) else MetadataMode.NONE
    return Passage(node.get_content(mode), metadata_of(node))


def metadata_of(node: BaseNode) -> dict[str, Any]:
    """With the parent document's id, by which the guard knows the chunks of a document without a source."""
    return {"ref_doc_id": node.ref_doc_id, **node.metadata}


def running_texts(metadata: dict[str, Any]) -> list[str]:
    """Such as the sentence windows that some parsers store beside a node."""
    return [
        text
        for text in strings_in([value for key, value in metadata.items() if not key.startswith(_OWN_KEYS)])
        if len(text.split(maxsplit=_LABEL_WORDS)) > _LABEL_WORDS
        or len(text.encode(errors="replace")) - len(text) > _LABEL_WIDE_BYTES
    ]


def nodes_to_send(nodes: Sequence[NodeWithScore], decision: Decision) -> list[NodeWithScore]:
    if decision.action == "allow":
        return list(nodes)
    kept = zip(decision.kept, decision.documents, strict=True)
    return [_as_read(nodes[at], passage.text) for at, passage in kept if at < len(nodes)]


def with_text(scored: NodeWithScore, text: str, **fields: Any) -> NodeWithScore:
    """A copy, as a retriever may hand out the very nodes that it stores."""
    node = scored.node.model_copy(update=fields)
    node.set_content(text)
    return scored.model_copy(update={"node": node})


def _as_read(scored: NodeWithScore, text: str) -> NodeWithScore:
    if text == passage_of(scored).text:
        return scored
    if _shows_running_text(scored.node):  # the metadata is now part of the text
        return with_text(scored, text, excluded_llm_metadata_keys=list(scored.metadata))
    return with_text(scored, text)


def _shows_running_text(node: BaseNode) -> bool:
    hidden = node.excluded_llm_metadata_keys
    return bool(running_texts({key: value for key, value in node.metadata.items() if key not in hidden}))
