"""The work that a passage outside the index belongs to, from its metadata."""

import hashlib
import os
from collections.abc import Mapping
from typing import Any

from guardrail.types import KINDS, RIGHTS, Passage, Work, check_choice

RIGHTS_KEY = "guardrail_rights"
KIND_KEY = "guardrail_kind"

_SOURCE_KEYS = ("source", "url", "file_path", "file_name", "doc_id", "document_id", "ref_doc_id", "id")


def marked_rights(metadata: Mapping[str, Any]) -> str | None:
    return _choice(metadata, RIGHTS_KEY, RIGHTS)


def source_of(metadata: Mapping[str, Any]) -> str | None:
    return next((value for key in _SOURCE_KEYS if (value := _text(metadata, key))), None)


def title_of(metadata: Mapping[str, Any]) -> str | None:
    return _text(metadata, "title")


def work_of(passage: Passage, rights: str, holder: str | None = None) -> Work:
    metadata = passage.metadata
    source = source_of(metadata)
    known_by = (f"source:{source}" if source else f"text:{passage.text}").encode(errors="surrogatepass")
    loose_kind = (_text(metadata, "kind") or "").lower()  # other tools use this key too
    return Work(
        id=f"passage-{hashlib.blake2b(known_by, digest_size=8).hexdigest()}",
        title=title_of(metadata),
        author=_text(metadata, "author"),
        holder=holder or _text(metadata, "holder"),
        rights=rights,
        kind=_choice(metadata, KIND_KEY, KINDS) or (loose_kind if loose_kind in KINDS else "prose"),
        url=_text(metadata, "url"),
        source=source,
    )


def _text(metadata: Mapping[str, Any], key: str) -> str | None:
    value = metadata.get(key)
    return (str(value).strip() or None) if isinstance(value, str | int | os.PathLike) else None


def as_key(name: str) -> str:
    """One spelling for "Public Domain", " public-domain" and "PUBLIC_DOMAIN"."""
    return "_".join(name.replace("-", " ").lower().split())


def _choice(metadata: Mapping[str, Any], key: str, choices: tuple[str, ...]) -> str | None:
    value = metadata.get(key)
    if isinstance(value, str):
        value = as_key(value)
    if value is None or value == "":
        return None
    check_choice(f"metadata[{key!r}]", value, choices)
    return str(value)
