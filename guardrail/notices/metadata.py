"""Reads the metadata keys in which loaders and publishers state rights."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from guardrail.notices.cues import Cue
from guardrail.notices.merge import Statement, merge
from guardrail.notices.patterns import Pattern
from guardrail.notices.scan import find_cues
from guardrail.notices.spdx import status_of, usual_identifier
from guardrail.types import NoticeStatus

_KEY = Pattern(
    r"(?i)(?:(?:dc|dcterms|dct|xmp|xmprights|prism|schema|og|meta|pdf|spdx)[:._ /-]?|\{[^}]{0,80}\})?"
    r"(?:(?P<holder>(?:copyright|rights)[_ -]?(?:holder|owner))|(?P<copyright>copyright(?:[_ -]?(?:notice|text))?)|"
    r"(?:rights|licen[sc]es?|usage[_ -]?terms)(?:[_ -]?(?:url|id|identifier|name|statement|expression))?)"
)
_PLAIN: dict[str, NoticeStatus] = {
    **dict.fromkeys(
        ("restricted", "proprietary", "commercial", "unlicensed", "copyrighted", "in copyright"), "restricted"
    ),
    **dict.fromkeys(("public domain", "publicdomain", "pd"), "public_domain"),
    "open": "open",
}
_SILENT = ("", "none", "null", "unknown", "n/a", "na", "no", "false", "other", "-", "owned", "licensed")
_LONGEST_NAME = 120


def read_metadata(metadata: Mapping[str, Any]) -> list[Statement]:
    """The statements in the rights keys. They are about one document, so a licence covers a bare copyright line."""
    statements = [
        replace(statement, notice=replace(statement.notice, span=None))
        for key, value in metadata.items()
        if isinstance(key, str) and (known := _KEY.regex.fullmatch(key))
        for text in _texts(value)
        for statement in _read_value(text, names_holder=bool(known.lastgroup))
    ]
    return _joined(statements)


def _texts(value: object) -> Iterator[str]:
    values = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else [value]
    for item in values:
        if isinstance(item, str | int):
            yield "copyrighted" if item is True else str(item or "").strip()


def _read_value(text: str, names_holder: bool) -> list[Statement]:
    plain = text.lower().replace("_", " ").replace("-", " ").strip(". ")
    if plain in _SILENT:
        return []
    if plain in _PLAIN:
        return merge(text, [Cue("licence", 0, 0, _PLAIN[plain])])
    if licence := _expression(text):
        return merge(text, [Cue("licence", 0, 0, status_of(licence), licence)])
    if names_holder and not (cues := find_cues(text)):
        return _claim(text)
    # The key itself says that a licence named here is granted.
    text = f"{'©' if names_holder and cues[0].start and not cues[0].holder else 'License:'} {text}"
    return merge(text, find_cues(text))


def _expression(text: str) -> str | None:
    parts = re.split(r" (OR|AND) ", text)
    identifiers = [part if part in ("OR", "AND") else usual_identifier(part.strip("()")) for part in parts]
    return " ".join(filter(None, identifiers)) if all(identifiers) else None


def _claim(text: str) -> list[Statement]:
    line = f"© {text}"
    cues = find_cues(line) or [Cue("claim", 0, 0, holder=text[:_LONGEST_NAME])]
    return merge(line, cues)


def _joined(statements: list[Statement]) -> list[Statement]:
    holder = next((found.notice.holder for found in statements if found.notice.holder), None)
    licence = next((found for found in statements if found.kinds == {"licence"} and found.notice.licence), None)
    if licence and any(found.is_bare_claim for found in statements):
        statements = [
            found.under(licence.notice) if found.is_bare_claim else found
            for found in statements
            if found is not licence
        ]
    return [replace(found, notice=replace(found.notice, holder=found.notice.holder or holder)) for found in statements]
