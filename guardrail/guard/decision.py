"""What the guard decided about one request."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from guardrail.guard.explain import explain
from guardrail.guard.watch import Watch
from guardrail.policy import Reason
from guardrail.policy.decide import Action
from guardrail.policy.evidence import Examined
from guardrail.rewrite.trim import Trimmer
from guardrail.types import Passage, Work


@dataclass(frozen=True, repr=False, kw_only=True)
class Decision:
    action: Action
    query: str
    documents: list[Passage]
    kept: list[int]  # for each of `documents`, its place among those that were given
    history: list[Mapping[str, Any]]
    contents: Mapping[int, str] = field(default_factory=dict)  # after `check_messages`: new texts, by place
    message: str | None = None
    reasons: list[Reason]
    credits: list[str]  # lines that open licences ask the app to show
    notice_risk: float | None = None
    leakage_risk: float | None = None
    shadow_action: Action | None = None  # what `action` would be without `Policy(shadow=True)`
    language: str = "en"
    user: str | None = None
    timings: Mapping[str, float] = field(default_factory=dict, compare=False)  # milliseconds
    _given: Sequence[Examined] = field(compare=False)
    _watch: Watch = field(compare=False)

    @property
    def sources(self) -> list[Passage]:
        """All the given documents, safe to show: protected text is cut to the quote limit."""
        if self.shadow_action:
            return [document.passage for document in self._given]
        trimmer = Trimmer(lambda limits: (limits.run, limits.answer))
        return [Passage(trimmer.trim(document), document.passage.metadata) for document in self._given]

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON. It holds no query and no document text, so it is safe to log or return."""
        return {
            "action": self.action,
            "shadow_action": self.shadow_action,
            "message": self.message,
            "notice_risk": self.notice_risk,
            "leakage_risk": self.leakage_risk,
            "reasons": [
                {"code": r.code, "rule": r.rule, "where": r.where, "span": r.span and [*r.span], "work": _brief(r.work)}
                for r in self.reasons
            ],
            "credits": self.credits,
            "timings": dict(self.timings),
        }

    def __str__(self) -> str:
        return explain(self)

    def __repr__(self) -> str:
        codes = list(dict.fromkeys(reason.code for reason in self.reasons))
        return f"Decision(action={self.action!r}, reasons={codes}, message={self.message!r})"

    def __deepcopy__(self, memo: object) -> Self:
        return self  # frameworks copy what they are handed, and fingerprints cannot be copied

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(str(self))}</pre>'


def _brief(work: Work | None) -> dict[str, str | None] | None:
    names = ("id", "title", "author", "holder", "rights", "kind")
    return {name: getattr(work, name) for name in names} if work else None
