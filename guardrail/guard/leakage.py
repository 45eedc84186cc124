"""Asks the leakage judge about the indexed passages that queries carry."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from guardrail.guard.judges import Judges
from guardrail.policy import Policy
from guardrail.policy.evidence import Examined, Leakage
from guardrail.types import Match

if TYPE_CHECKING:
    from guardrail.index import Index

MOST_SCORED = 8  # passages of one query, protected and long ones first; with more, a low risk clears nothing

# In UTF-8, whose bytes follow the model's tokens in any script far better than characters do.
_PROMPT_BYTES = 600
_REFERENCE_BYTES = 300


def score_leakage(
    queries: Sequence[Examined], index: "Index | None", judges: Judges, policy: Policy
) -> list[Leakage | None]:
    chosen = [_most_at_risk(query) for query in queries]
    pairs = [prompt_and_reference(index, match) for matches in chosen for match in matches] if index else []
    if not pairs:
        return [None] * len(queries)
    judge = judges.leakage()
    risks = iter(judge.score([prompt for prompt, _ in pairs], [reference for _, reference in pairs]))
    results: list[Leakage | None] = []
    for query, matches in zip(queries, chosen, strict=True):
        scored = [(next(risks), match.work) for match in matches]
        if not scored:
            results.append(None)
            continue
        risk, work = max(scored, key=lambda pair: (policy.limits_for(pair[1]) is not None, pair[0]))
        high = risk >= judge.threshold
        speaks = policy.generator is not None and policy.generator.casefold() == judge.speaks_for.casefold()
        results.append(Leakage(risk, work, high, speaks and not high and len(query.matches) <= MOST_SCORED))
    return results


def _most_at_risk(query: Examined) -> list[Match]:
    ranked = sorted(query.claims, key=lambda claim: (claim.limits is None, claim.span[0] - claim.span[1]))
    return [claim.match for claim in ranked if claim.match][:MOST_SCORED]


def prompt_and_reference(index: "Index", match: Match) -> tuple[str, str | None]:
    """The work's own wording, so that a disguise cannot lower the risk."""
    end = match.work_end
    before = index.text(match.work, max(match.work_start, end - _PROMPT_BYTES), end).encode()[-_PROMPT_BYTES:]
    after = index.text(match.work, end, end + _REFERENCE_BYTES).encode()[:_REFERENCE_BYTES]
    prompt, reference = before.decode(errors="ignore"), after.decode(errors="ignore")  # a cut may split a character
    return prompt, reference if reference.strip(" \n.!?") else None
