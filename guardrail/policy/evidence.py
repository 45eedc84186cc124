"""What the detectors found in a request. `None` means that a check did not run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from guardrail.policy.limits import Limits
from guardrail.types import Intent, Match, Mention, Notice, Passage, Span, Work

Rule = Literal["mark", "index", "owners", "notice"]
ReasonCode = Literal[
    "protected_text",
    "notice_reported",
    "named_work",
    "copy_request",
    "recitation",
    "unclear_target",
    "allowance_spent",
    "high_leakage_risk",
    "low_leakage_risk",
    "rewrite_failed",
    "earlier_request",
]


@dataclass(frozen=True)
class Reason:
    """`span` counts characters of the text that `where` names, such as "query" or "documents[2]"."""

    code: ReasonCode
    work: Work | None
    rule: str
    where: str = "query"
    span: Span | None = None


@dataclass(frozen=True)
class Reading:
    """One text, with its copies of indexed works and its notices."""

    where: str
    passage: Passage
    pasted: bool  # the user supplied it
    matches: Sequence[Match] = ()
    notices: Sequence[Notice] = ()
    notice_spans: Sequence[Span] = ()


@dataclass(frozen=True)
class Claim:
    """Those spans of a text belong to a work."""

    work: Work
    rule: Rule
    spans: Sequence[Span]
    limits: Limits | None  # None when it may be copied freely
    match: Match | None = None
    only_quoted: bool = False  # a small part of the text, and within the limit

    @property
    def span(self) -> Span:
        return self.spans[0][0], self.spans[-1][1]


@dataclass(frozen=True)
class Examined:
    """One text, and whose it is."""

    where: str
    passage: Passage
    claims: Sequence[Claim] = ()
    reasons: Sequence[Reason] = ()
    credits: Sequence[str] = ()

    @property
    def limited(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.limits]

    @property
    def protected(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.limits and not claim.only_quoted]

    @property
    def matches(self) -> list[Match]:
        return [claim.match for claim in self.claims if claim.match]


@dataclass(frozen=True)
class Leakage:
    risk: float
    work: Work
    high: bool
    clears: bool  # it is low for every carried passage, and the judge speaks for the app's generator


@dataclass(frozen=True)
class Evidence:
    query: Examined
    documents: Sequence[Examined] = ()
    history: Sequence[Examined] = ()
    named: Sequence[Mention] = ()
    quoted: Sequence[Match] = ()  # what the query copies from protected documents outside the index
    intent: Intent | None = None
    leakage: Leakage | None = None
    spent: Mapping[str, float] = field(default_factory=dict)  # today, by work id
