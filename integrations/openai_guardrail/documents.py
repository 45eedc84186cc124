"""Retrieved documents travel in the request's `guardrail` field, which never reaches the model."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from guardrail import InputError, Passage

FIELD = "guardrail"

Document = str | Passage | Mapping[str, Any]


def with_documents(documents: Iterable[Document] | Document) -> dict[str, Any]:
    """An `extra_body` that names the documents in the messages, so that their bounds and metadata are known."""
    listed = [documents] if isinstance(documents, str | Passage | Mapping) else list(documents)
    plain = [{"text": passage.text, "metadata": dict(passage.metadata)} for passage in passages(listed)]
    return {FIELD: {"documents": json.loads(json.dumps(plain, default=str, skipkeys=True))}}


def read_field(field: object) -> list[Passage]:
    if not isinstance(field, dict) or set(field) - {"documents"} or not isinstance(field.get("documents", []), list):
        raise InputError(f'The field "{FIELD}" must be {{"documents": [...]}}, and takes nothing else.')
    return passages(field.get("documents", []))


def passages(documents: Iterable[object]) -> list[Passage]:
    return [_passage(document, at) for at, document in enumerate(documents)]


def _passage(document: object, at: int) -> Passage:
    if isinstance(document, Passage):
        return document
    if isinstance(document, str):
        return Passage(document)
    if isinstance(document, Mapping) and set(document) <= {"text", "metadata"}:
        text, metadata = document.get("text"), document.get("metadata") or {}
        if isinstance(text, str) and isinstance(metadata, Mapping):
            return Passage(text, metadata)
    raise InputError(f'documents[{at}] must be a string, a Passage or {{"text": ..., "metadata": {{...}}}}.')
