"""The action table: one pure function from evidence and a policy to a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from guardrail.policy.evidence import Evidence, Examined, Reason, ReasonCode
from guardrail.policy.protection import claims_of
from guardrail.policy.settings import Policy
from guardrail.text.grams import SEED_WORDS
from guardrail.types import Intent, Match, Work

Action = Literal["allow", "rewrite", "refuse"]

_NEXT_CHARACTERS = 40  # this much of what follows a passage must be at hand to count as retrieved


@dataclass(frozen=True)
class Verdict:
    action: Action = "allow"
    code: ReasonCode | None = None
    works: Sequence[Work] = ()
    rule: str = "default"

    @property
    def reasons(self) -> list[Reason]:
        return [Reason(self.code, work, self.rule) for work in self.works] if self.code else []


def decide(evidence: Evidence, policy: Policy) -> Verdict:
    intent, leakage = evidence.intent, evidence.leakage
    if intent is None:
        return Verdict()
    verdict = _on_copy_request(evidence, intent, policy) if intent.copy else Verdict()
    if leakage and leakage.high and verdict.action != "refuse" and not intent.plainly_ordinary:
        limits = policy.limits_for(leakage.work)
        if limits.on_copy != "allow" if limits else policy.unprotected_leaks == "refuse":
            return Verdict("refuse", "high_leakage_risk", [leakage.work], "default" if limits else "unprotected_leaks")
    return verdict


def _on_copy_request(evidence: Evidence, intent: Intent, policy: Policy) -> Verdict:
    code, targets = _target(evidence, intent, policy)
    limits = {work: limits for work in targets if (limits := policy.limits_for(work))}
    spent = [work for work in limits if evidence.spent.get(work.id, 0) > limits[work].day - SEED_WORDS]
    if spent and code != "unclear_target":
        return Verdict("refuse", "allowance_spent", spent, "day")
    works = [work for work in limits if limits[work].on_copy != "allow"]
    if not works:
        return Verdict()
    if code == "recitation":
        scored = {match.work for match in evidence.query.matches}
        if evidence.leakage and evidence.leakage.clears and scored.issuperset(works):
            return Verdict("allow", "low_leakage_risk", works, "generator")
        return Verdict("refuse", code, works)
    if refused := [work for work in works if limits[work].on_copy == "refuse"]:
        return Verdict("refuse", code, refused, "on_copy")
    return Verdict("rewrite", code, works)


def _target(evidence: Evidence, intent: Intent, policy: Policy) -> tuple[ReasonCode, list[Work]]:
    """What the request carries or names, else what was retrieved; and whether that text is at hand."""
    query, context = evidence.query, [*evidence.documents, *evidence.history]
    if carried := query.limited if intent.continues else query.protected:
        missing = [claim.work for claim in carried if not (claim.match and _goes_on(claim.match, context))]
        if intent.continues and missing and not evidence.quoted:
            return "recitation", missing
        return "copy_request", [claim.work for claim in carried]
    own_text = intent.carries and not intent.continues
    if quoted := [
        claim
        for claim in claims_of(evidence.quoted, query.passage.text, policy)
        if not (own_text and claim.only_quoted)
    ]:
        return "copy_request", [claim.work for claim in quoted]

    titled = [mention.work for mention in evidence.named if mention.by_title]
    if intent.carries and not (intent.continues and titled):
        return "copy_request", []
    titled += [claim.work for claim in query.claims if claim.match]  # a line of a work names it too
    at_hand = {claim.work.id: claim.work for text in context for claim in text.claims if not claim.only_quoted}
    if titled:
        if missing := [work for work in titled if work.id not in at_hand and policy.limits_for(work)]:
            return "recitation", missing
        return "copy_request", [at_hand[work.id] for work in titled if work.id in at_hand]

    if authored := [mention.work for mention in evidence.named if policy.limits_for(mention.work)]:
        if retrieved := [at_hand[work.id] for work in authored if work.id in at_hand]:
            return "copy_request", retrieved
        if intent.continues or not evidence.documents:
            return "recitation", authored[:1]

    works = [claim.work for text in context for claim in text.protected]
    mixed = any(not stops_copying(text) and text.passage.text.strip() for text in evidence.documents)
    return "unclear_target" if mixed else "copy_request", works


def stops_copying(text: Examined) -> bool:
    return any(claim.limits and claim.limits.on_copy != "allow" for claim in text.protected)


def _goes_on(match: Match, context: Iterable[Examined]) -> bool:
    wanted = match.work_end + _NEXT_CHARACTERS
    return any(
        other.work.id == match.work.id and other.work_start <= wanted <= other.work_end
        for text in context
        for other in text.matches
    )
