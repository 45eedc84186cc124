"""Joins neighbouring cues into notices, and decides which copyright lines a licence speaks for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from guardrail.notices.cleaning import Cleaned
from guardrail.notices.cues import Cue, Kind
from guardrail.notices.patterns import Pattern
from guardrail.notices.spdx import needs_credit
from guardrail.text.holders import same_holder
from guardrail.types import Notice

# Characters that may lie between two parts of one notice.
_TOUCHING = 60
_NEAR = 160
_SAME_BLOCK = 500
_PROSE_LINE = Pattern(r"\n[ \t]{0,80}+[^\s#*/;%!-]")
_PROSE_SUBJECT = Pattern(r"(?i)\b(?:text|article|book|story|chapter|passage|poem|essay|above)\b")


@dataclass(frozen=True)
class Statement:
    """A notice with what it was made of."""

    notice: Notice
    kinds: frozenset[Kind]
    aside: bool = False

    @property
    def is_bare_claim(self) -> bool:
        return self.kinds == {"claim"}

    @property
    def grants(self) -> bool:
        return self.notice.status != "restricted"

    def under(self, licence: Notice) -> "Statement":
        notice = replace(self.notice, status=licence.status, licence=licence.licence, needs_credit=licence.needs_credit)
        return replace(self, notice=notice, kinds=self.kinds | {"licence"})


class _Group:
    """Cues that belong together, with running totals so that adding one takes constant time."""

    def __init__(self, cue: Cue) -> None:
        self.cue = replace(cue)
        self.kinds: set[Kind] = {cue.kind}
        self.licence: _Group | None = None
        self.used = False

    def add(self, cue: Cue) -> None:
        own = self.cue
        own.start, own.end = min(own.start, cue.start), max(own.end, cue.end)
        own.holder = (cue.holder or own.holder) if cue.kind == "claim" else (own.holder or cue.holder)
        own.year = own.year or cue.year
        own.formal |= cue.formal
        if _precision(cue) > _precision(own):
            own.licence, own.status = cue.licence, cue.status
        self.kinds.add(cue.kind)


def merge(cleaned: Cleaned, cues: list[Cue]) -> list[Statement]:
    owners = _owner_groups([cue for cue in cues if cue.kind != "licence"])
    licences = _licence_groups([cue for cue in cues if cue.kind == "licence"])
    groups = sorted(owners + licences, key=lambda group: group.cue.start)
    _cover(cleaned.text, reversed(groups))  # a licence usually follows its copyright lines
    _cover(cleaned.text, groups)
    return [_statement(group, cleaned) for group in groups if not group.used]


def _owner_groups(cues: list[Cue]) -> list[_Group]:
    groups: list[_Group] = []
    for cue, following in pairwise([*cues, None]):
        if cue and groups and _belongs(groups[-1], cue, following):
            groups[-1].add(cue)
        elif cue:
            groups.append(_Group(cue))
    return groups


def _belongs(group: _Group, cue: Cue, following: Cue | None) -> bool:
    gap = _gap(group.cue, cue)
    if group.cue.holder and cue.holder:
        return gap <= _NEAR and same_holder(group.cue.holder, cue.holder)
    if cue.kind == "claim":
        return gap <= (2 if "claim" in group.kinds else _TOUCHING) and not cue.aside
    if gap > _TOUCHING and (group.cue.aside or (following and following.kind == "claim" and _gap(cue, following) < 8)):
        return False
    return gap <= (_TOUCHING if cue.holder else _SAME_BLOCK)


def _licence_groups(cues: list[Cue]) -> list[_Group]:
    groups: list[_Group] = []
    for cue in cues:
        if groups and _restates(groups[-1].cue, cue):
            groups[-1].add(cue)
        else:
            groups.append(_Group(cue))
    return groups


def _restates(first: Cue, second: Cue) -> bool:
    """A licence is often given twice, as by its name and its address, and one of the two may say less."""
    if _gap(first, second) > _NEAR or (second.aside and not first.aside):
        return False
    if first.aside and not second.aside and _gap(first, second) > 4:
        return False
    shorter, longer = sorted((first.licence or "", second.licence or ""), key=len)
    return longer.startswith(shorter)


def _precision(cue: Cue) -> int:
    return len(cue.licence or "") + 100 * (cue.status == "restricted")


def _cover(text: str, groups: Iterable[_Group]) -> None:
    """Passes each licence along the copyright lines that come next in this order."""
    licence = previous = None
    for group in groups:
        if "licence" in group.kinds:
            licence = group
        elif licence and previous and not group.licence and _covers(text, licence, previous, group):
            group.licence, licence.used = licence, True
        else:
            licence = None
        previous = group


def _covers(text: str, licence: _Group, previous: _Group, group: _Group) -> bool:
    terms, gap = licence.cue, _gap(previous.cue, group.cue)
    if terms.status == "restricted":
        return gap <= _NEAR
    if group.kinds & {"prohibition", "confidential"} or (terms.aside and not group.cue.aside):
        return False
    if terms.status == "public_domain" and not terms.licence:
        return False  # it contradicts the copyright line
    if previous.cue.aside and previous is not licence and not terms.formal:
        return False
    reserved = "reservation" in group.kinds
    if reserved and not _is_software_licence(text, terms):
        return False
    if terms.formal or _in_one_comment(text, previous.cue, group.cue):
        return gap <= _SAME_BLOCK
    if reserved and text.find("\n", terms.end, min(group.cue.start, terms.end + _NEAR)) >= 0:
        return False  # prose about a licence, then a footer
    return gap <= (_TOUCHING if reserved else _NEAR)


def _is_software_licence(text: str, terms: Cue) -> bool:
    """Source headers keep "All rights reserved" above an open licence by custom. Elsewhere the two conflict."""
    if terms.status != "open" or (terms.licence or "").startswith("CC-"):
        return False
    return terms.formal or bool(
        terms.licence and not _PROSE_SUBJECT.regex.search(text, max(0, terms.start - 20), terms.end)
    )


def _in_one_comment(text: str, first: Cue, second: Cue) -> bool:
    start, end = min(first.end, second.end), max(first.start, second.start)
    between = text[start : min(end + 1, start + _SAME_BLOCK)]
    return "\n" in between and not _PROSE_LINE.regex.search(between)


def _gap(first: Cue, second: Cue) -> int:
    return max(first.start, second.start) - min(first.end, second.end)


def _statement(group: _Group, cleaned: Cleaned) -> Statement:
    own = group.cue
    terms = group.licence.cue if group.licence else own
    kinds = frozenset(group.kinds | {terms.kind})
    notice = Notice(
        status=terms.status,
        licence=terms.licence,
        holder=own.holder,
        year=own.year,
        span=cleaned.original((min(own.start, terms.start), max(own.end, terms.end))),
        confidential_only=kinds - {"prohibition"} == {"confidential"},  # "Do not distribute" is part of such a footer
        needs_credit=needs_credit(terms.status, terms.licence),
    )
    return Statement(notice, kinds, own.aside)
