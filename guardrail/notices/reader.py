"""The public functions: notices from a text, its rights keys and its stamp, taken together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from guardrail.errors import InputError
from guardrail.notices.cleaning import Cleaned
from guardrail.notices.merge import Statement, merge
from guardrail.notices.metadata import read_metadata
from guardrail.notices.patterns import compile_all
from guardrail.notices.scan import find_cues
from guardrail.notices.stamp import STRICTEST_FIRST, read_stamp, write_stamp
from guardrail.notices.wording import is_boilerplate
from guardrail.text.holders import holder_key, same_holder
from guardrail.text.spans import joined
from guardrail.types import Notice, Span


class NoticesInText:
    """One reading of a text, which gives its spans and its notices under any metadata. It does not keep the text."""

    __slots__ = ("spans", "statements")

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise InputError(f"text must be a string, not {type(text).__name__}")
        cleaned = Cleaned(text)
        self.statements: tuple[Statement, ...] = ()
        self.spans: tuple[Span, ...] = ()
        if cues := find_cues(cleaned.text):
            spans = (cleaned.original((cue.start, cue.end)) for cue in cues)
            self.spans = tuple(joined(span for span in spans if is_boilerplate(text[slice(*span)])))
            self.statements = tuple(merge(cleaned, cues))

    def with_metadata(self, metadata: Mapping[str, Any] | None) -> list[Notice]:
        if metadata is not None and not isinstance(metadata, Mapping):
            raise InputError(f"metadata must be a mapping, not {type(metadata).__name__}")
        if not metadata:
            return _distinct(found.notice for found in self.statements) if self.statements else []
        declared, stamped = read_metadata(metadata), read_stamp(metadata)
        in_text = [_completed(found, stamped) for found in _under_declared_licence(self.statements, declared)]
        return _distinct([*in_text, *(found.notice for found in declared), *stamped])


def read_notice(text: str, metadata: Mapping[str, Any] | None = None) -> Notice:
    """The one verdict on a text and its metadata: the strictest of its notices."""
    return min(find_notices(text, metadata), key=_rank, default=Notice())


def find_notices(text: str, metadata: Mapping[str, Any] | None = None) -> list[Notice]:
    """Each separate notice, those in the text first. One that recurs, like a page footer, is listed once."""
    return NoticesInText(text).with_metadata(metadata)


def notice_spans(text: str) -> list[Span]:
    """The characters that are the notices' own wording, in order and without overlaps."""
    return list(NoticesInText(text).spans)


def stamp_rights(text: str, metadata: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A copy of the metadata that also holds the whole document's notices. Call it before splitting."""
    notices = sorted(find_notices(text, metadata), key=_rank)
    return {**(metadata or {}), **write_stamp(notices)}


def warm_up() -> None:
    """Compiles every rule and loads the model now, which otherwise happens when a text first needs them."""
    compile_all()
    find_notices("© 2020 Acme Ltd. Licensed under the GPL version 3.\n\nNo reposts, please.", {"license": "MIT"})


def _rank(notice: Notice) -> tuple[int, bool, bool, bool]:
    return STRICTEST_FIRST.index(notice.status), notice.confidential_only, not notice.holder, not notice.licence


def _under_declared_licence(statements: Sequence[Statement], declared: list[Statement]) -> Sequence[Statement]:
    """A licence in the metadata covers the text's bare copyright lines, unless it is another holder's."""
    licence = next((found.notice for found in declared if found.grants and found.notice.licence), None)
    if licence is None:
        return statements

    def is_covered(found: Statement) -> bool:
        theirs = not licence.holder or same_holder(licence.holder, found.notice.holder or "")
        return found.is_bare_claim and not found.aside and theirs

    return [found.under(licence) if is_covered(found) else found for found in statements]


def _completed(found: Statement, stamped: tuple[Notice, ...]) -> Notice:
    """A split can part a notice from its holder or its licence. The stamp has the whole of it."""
    part = found.notice
    if found.grants:
        return part
    name = f" {holder_key(part.holder)} " if part.holder else ""
    may_be_licensed = found.kinds <= {"claim", "reservation"}
    for whole in stamped:
        as_strict = whole.status == "restricted" and (part.confidential_only or not whole.confidential_only)
        if name in f" {holder_key(whole.holder or '')} " and (
            as_strict or (may_be_licensed and whole.holder and whole.licence)
        ):
            return replace(whole, span=part.span)
    return part


def _distinct(notices: Iterable[Notice]) -> list[Notice]:
    first: dict[object, Notice] = {}
    for notice in notices:
        first.setdefault((notice.status, notice.licence, notice.holder, notice.confidential_only), notice)
    return list(first.values())
