"""What is protected. The first that speaks decides: the app's mark, the index, the owners, a notice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from guardrail.policy.evidence import Claim, Examined, Reading, Reason
from guardrail.policy.settings import Policy
from guardrail.text import Words
from guardrail.text.credit import credit
from guardrail.text.grams import SEED_WORDS
from guardrail.text.identity import marked_rights, source_of, work_of
from guardrail.text.spans import gaps, joined
from guardrail.types import Match, Notice, Span

# A notice protects nothing unless this many words stand beside it.
_LEAST_PASTED = 12  # fewer are the user's own question about the notice
_LEAST_UNINDEXED = 25  # fewer are the heading or the ragged ends of an indexed passage

_STRICTEST_FIRST = ("restricted", "owned", "open", "public_domain")


def examine(readings: Sequence[Reading], policy: Policy) -> list[Examined]:
    """A notice in one chunk also covers those chunks of the same document that have none."""
    by_source: dict[str | None, list[Notice]] = {}
    for reading in readings:
        if reading.notices and (source := source_of(reading.passage.metadata)):
            by_source.setdefault(source, []).extend(replace(notice, span=None) for notice in reading.notices)
    if by_source:
        readings = [
            replace(reading, notices=reading.notices or by_source.get(source_of(reading.passage.metadata), ()))
            for reading in readings
        ]
    return [_examine(reading, policy) for reading in readings]


def _examine(reading: Reading, policy: Policy) -> Examined:
    reasons, credits = [], []
    if rights := marked_rights(reading.passage.metadata):
        claims = [_by_mark(reading, rights, policy)]
    else:
        claims = list(claims_of(reading.matches, reading.passage.text, policy))
        if noticed := _by_notice(reading, policy):
            if policy.notices == "enforce":
                claims.append(noticed)
            elif noticed.limits:
                reasons.append(Reason("notice_reported", noticed.work, "notice", reading.where, noticed.span))
    reasons += [Reason("protected_text", c.work, c.rule, reading.where, c.span) for c in claims if c.limits]
    for notice in reading.notices:
        if notice.needs_credit and not reading.pasted and not policy.owns(notice.holder):
            work = work_of(reading.passage, "open", notice.holder)
            credits.append(", ".join(filter(None, (credit(work, "Text"), work.url, notice.licence))))
    return Examined(reading.where, reading.passage, claims, reasons, credits)


def _by_mark(reading: Reading, rights: str, policy: Policy) -> Claim:
    text = reading.passage.text
    holder = next((notice.holder for notice in reading.notices if notice.holder), None)
    work = work_of(reading.passage, rights, holder)
    match = max(reading.matches, key=lambda match: match.words, default=None)
    if match and 2 * (match.end - match.start) >= len(text):
        work = replace(match.work, rights=rights)  # one work, so one allowance
    else:
        match = None
    return Claim(work, "mark", [(0, len(text))], policy.limits_for(work), match)


def claims_of(matches: Sequence[Match], text: str, policy: Policy) -> Iterator[Claim]:
    words: Counter[str] = Counter()
    characters: Counter[str] = Counter()
    for match in matches:
        words[match.work.id] += match.words
        characters[match.work.id] += match.end - match.start
    for match in matches:
        limits, work = policy.limits_for(match.work), match.work.id
        short = limits is not None and words[work] <= limits.run and 2 * characters[work] < len(text)
        yield Claim(match.work, "index", [(match.start, match.end)], limits, match, only_quoted=short)


def _by_notice(reading: Reading, policy: Policy) -> Claim | None:
    """Covers what the index does not know."""
    notices = [notice for notice in reading.notices if not (reading.pasted and notice.confidential_only)]
    if not notices:
        return None
    works = [
        work_of(reading.passage, "owned" if policy.owns(notice.holder) else notice.status, notice.holder)
        for notice in notices
    ]
    work = min(works, key=lambda work: (_STRICTEST_FIRST.index(work.rights), not work.holder))
    text, limits = reading.passage.text, policy.limits_for(work)
    rest = gaps(joined([*reading.notice_spans, *((match.start, match.end) for match in reading.matches)]), len(text))
    least = _LEAST_UNINDEXED if reading.matches else _LEAST_PASTED if reading.pasted else SEED_WORDS
    if not rest or (limits and _count(text, rest) < least):
        return None
    return Claim(work, "owners" if work.rights == "owned" else "notice", rest, limits)


def _count(text: str, spans: Sequence[Span]) -> int:
    return Words.of(" ".join(text[start:end] for start, end in spans)).count
