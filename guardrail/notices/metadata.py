"""Reads the metadata keys in which loaders and publishers state rights."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from guardrail.errors import InputError
from guardrail.notices.cleaning import Cleaned
from guardrail.notices.merge import Statement, merge
from guardrail.notices.patterns import Pattern, word_set
from guardrail.notices.scan import find_cues
from guardrail.notices.spdx import listed, needs_credit, status_of
from guardrail.types import Notice, NoticeStatus

_KEY = Pattern(
    r"(?i)(?:(?:dc|dcterms|dct|xmp|xmprights|prism|schema|og|meta|pdf|spdx)[:._ /-]?|\{[^}]{0,80}\})?"
    r"(?:(?P<holder>(?:copyright|rights)[_ -]?(?:holder|owner))|"
    r"(?P<copyright>copyright(?:[_ -]?(?:notice|text|year|statement|info|status))?)|"
    r"(?:rights|licen[sc]es?|lizenz|licencia|"
    r"usage[_ -]?terms)(?:[_ -]?(?:url|id|identifier|name|statement|expression))?)"
)
_PLAIN: dict[str, NoticeStatus] = {
    **dict.fromkeys(word_set("restricted proprietary commercial unlicensed copyrighted closed yes true"), "restricted"),
    "in copyright": "restricted",
    **dict.fromkeys(("public domain", "publicdomain", "pd"), "public_domain"),
    "open": "open",
}
_SILENT = word_set("none null unknown n/a na nan 0 noassertion no false other owned licensed") | {""}
_JOINED_IDENTIFIERS = Pattern(r"\S+(?: (?:AND|OR|WITH) \S+)+")
_LONGEST_EXPRESSION = 500
_DEEPEST = 8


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


def _texts(value: object, depth: int = 0) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        if depth == _DEEPEST:
            raise InputError(f"A rights value in the metadata is nested more than {_DEEPEST} levels deep.")
        for item in value.values() if isinstance(value, Mapping) else value:
            if not isinstance(item, bool):  # a flag inside a record says nothing without its name
                yield from _texts(item, depth + 1)
    elif isinstance(value, bytes):
        yield value.decode(errors="replace").strip()
    elif value is not None:
        yield "copyrighted" if value is True else str(value).strip()


def _read_value(text: str, names_holder: bool) -> list[Statement]:
    plain = text.lower().replace("_", " ").replace("-", " ").strip(". ")
    if plain in _SILENT:
        return []
    if plain in _PLAIN:
        return _licence(_PLAIN[plain], None)
    if not names_holder:
        # The key itself says that a licence named here is granted.
        return _expression(text) or _read_text(f"License: {text}")
    statements = _read_text(text)
    if any(found.grants or found.notice.holder for found in statements):
        return statements
    return _read_text(f"© {text}") or statements or [Statement(Notice("restricted"), frozenset({"claim"}))]


def _read_text(text: str) -> list[Statement]:
    cleaned = Cleaned(text)
    return merge(cleaned, find_cues(cleaned.text))


def _expression(text: str) -> list[Statement]:
    if len(text) > _LONGEST_EXPRESSION:
        return []
    licence = listed(text) or (text if _JOINED_IDENTIFIERS.regex.fullmatch(text) else None)
    return _licence(status_of(licence), licence) if licence else []


def _licence(status: NoticeStatus, licence: str | None) -> list[Statement]:
    return [Statement(Notice(status, licence, needs_credit=needs_credit(status, licence)), frozenset({"licence"}))]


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
