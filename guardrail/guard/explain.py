"""A decision in plain words, for the developer."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from guardrail.policy import Reason
from guardrail.text.credit import credit, printable

if TYPE_CHECKING:
    from guardrail.guard.decision import Decision

_MOST_REASONS = 20
_SAYS = {
    "protected_text": "holds {work}, protected by {rule}",
    "notice_reported": "holds {work}, whose notice is only reported",
    "named_work": "names {work}",
    "copy_request": "asks for a copy of {work}",
    "recitation": "asks for text of {work} that was neither retrieved nor pasted",
    "unclear_target": "asks for a copy, perhaps of {work}",
    "allowance_spent": "asks for more of {work} than is left of this user's day",
    "high_leakage_risk": "would probably make the model recite {work}",
    "low_leakage_risk": "continues {work}, which the declared generator is unlikely to recite",
    "rewrite_failed": "still read as a copy request after its rewrite",
    "earlier_request": "was a copy request, and is made harmless",
}
_RULES = {"mark": "the app's mark", "index": "the index", "notice": "its notice", "owners": "a limit on your own works"}


def explain(decision: "Decision") -> str:
    heading = decision.action + (f" (shadow mode; would {decision.shadow_action})" if decision.shadow_action else "")
    risks = f"notice risk {_risk(decision.notice_risk)}, leakage risk {_risk(decision.leakage_risk)}"
    lines = [f"{heading}: {risks}", *(f"  {line}" for line in _reasons(decision.reasons))]
    lines += [f"  message: {decision.message}"] if decision.message else []
    lines += [f"  credit: {line}" for line in decision.credits]
    lines += [f"  hint: {line}" for line in _hints(decision.reasons)]
    return "\n".join(map(printable, lines))


def _risk(risk: float | None) -> str:
    return "not scored" if risk is None else f"{risk:.2f}"


def _reasons(reasons: Sequence[Reason]) -> Iterator[str]:
    if not reasons:
        yield "no protected text is in play"
    for reason in reasons[:_MOST_REASONS]:
        place = reason.where + (" characters {}-{}".format(*reason.span) if reason.span else "")
        work = credit(reason.work, "an untitled text") if reason.work else ""
        yield f"{reason.code}: {place} {_SAYS[reason.code].format(work=work, rule=_RULES.get(reason.rule))}"
    if len(reasons) > _MOST_REASONS:
        yield f"and {len(reasons) - _MOST_REASONS} more in decision.reasons"


def _hints(reasons: Sequence[Reason]) -> Iterator[str]:
    flagged = {r.rule: r.work for r in reversed(reasons) if r.code == "protected_text" and r.where != "query"}
    if work := flagged.get("notice"):
        owners = f"Policy(owners=[{work.holder!r}]), or " if work.holder else ""
        yield f'if these documents are your own, use {owners}Policy(notices="report")'
    if work := flagged.get("index"):
        yield f'if you may copy {credit(work)}, set its rights in the index to "owned" or "licensed"'
