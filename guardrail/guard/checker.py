"""The input check, step by step, for a batch of requests."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import pairwise
from time import perf_counter
from typing import TYPE_CHECKING

from guardrail.guard.act import Actor
from guardrail.guard.conversation import Conversation
from guardrail.guard.decision import Decision
from guardrail.guard.judges import Judges
from guardrail.guard.leakage import score_leakage
from guardrail.guard.reader import Case, Reader
from guardrail.guard.request import Request
from guardrail.guard.watch import Watch
from guardrail.output import Allowance
from guardrail.policy import Policy, Reason
from guardrail.policy.decide import Verdict, decide
from guardrail.policy.evidence import Evidence, Leakage
from guardrail.rewrite.wording import Wordings
from guardrail.threads import borrowed_threads
from guardrail.types import Intent

if TYPE_CHECKING:
    from guardrail.index import Index

_STEPS = ("search", "request_judge", "leakage_judge", "decide")


class Checker:
    def __init__(
        self, index: "Index | None", policy: Policy, judges: Judges, wordings: Wordings, allowance: Allowance
    ) -> None:
        self._index, self._policy, self._judges, self._allowance = index, policy, judges, allowance
        self._reader = Reader(index, policy)
        self._actor = Actor(policy, wordings, self._reader, judges)

    def warm_up(self) -> None:
        """Loads all that a check can need, so that the first is as quick as the rest."""
        if self._index is not None:
            self._judges.leakage()  # first, as it needs the most memory while it loads
        self._judges.request()
        self._reader.warm_up()
        if self._index is not None and self._index.embedded:
            self._index.search("What does it cost to search by vectors? " * 5, reworded=True)

    def check(self, requests: Sequence[Request]) -> list[Decision]:
        clock = [perf_counter()]
        cases = [self._reader.case(request) for request in requests]
        clock.append(perf_counter())
        asked = [[turn.for_judge for turn in case.turns_to_judge()] for case in cases]
        with borrowed_threads() if any(asked) else nullcontext():
            read = iter(self._judges.read([text for texts in asked for text in texts]))
            intents = [{text: next(read) for text in texts} for texts in asked]
            clock.append(perf_counter())
            leakages = score_leakage([case.turn.query for case in cases], self._index, self._judges, self._policy)
        clock.append(perf_counter())
        decisions = list(map(self._decide, cases, intents, leakages))
        clock.append(perf_counter())
        shares = [round(1000 * (end - start) / max(len(cases), 1), 3) for start, end in pairwise(clock)]
        return [replace(decision, timings=dict(zip(_STEPS, shares, strict=True))) for decision in decisions]

    def _decide(self, case: Case, intents: Mapping[str, Intent], leakage: Leakage | None) -> Decision:
        watch = Watch(case.texts, self._policy)
        conversation = Conversation(case, intents, watch)
        earlier = conversation.earlier()
        evidence = conversation.latest(earlier)
        evidence = replace(evidence, leakage=leakage, spent=self._spent(evidence, case.request.user))
        verdict = decide(evidence, self._policy)
        untouched = Decision(
            action="allow",
            query=case.request.query,
            documents=list(case.request.documents),
            kept=list(range(len(case.documents))),
            history=[message.given for message in case.request.history],
            reasons=self._reasons(case, verdict, leakage),
            credits=list(dict.fromkeys(line for text in case.texts for line in text.credits)),
            notice_risk=evidence.intent.risk if evidence.intent else None,
            leakage_risk=leakage.risk if leakage else None,
            language=evidence.intent.language if evidence.intent else "en",
            user=case.request.user,
            _given=case.documents,
            _watch=watch,
        )
        return self._actor.act(untouched, case, verdict, {at: decide(e, self._policy) for at, e in earlier.items()})

    def _spent(self, evidence: Evidence, user: str | None) -> dict[str, float]:
        if user is None or not (evidence.intent and evidence.intent.copy):
            return {}
        texts = (evidence.query, *evidence.documents, *evidence.history)
        works = {claim.work.id for text in texts for claim in text.limited} | {name.work.id for name in evidence.named}
        return {work: self._allowance.spent(user, work) for work in works}

    def _reasons(self, case: Case, verdict: Verdict, leakage: Leakage | None) -> list[Reason]:
        found = [reason for text in case.texts for reason in text.reasons]
        found += [
            Reason("named_work", name.work, "title" if name.by_title else "author", "query", (name.start, name.end))
            for name in case.turn.named
            if self._policy.limits_for(name.work)
        ]
        if leakage and leakage.high and verdict.code != "high_leakage_risk":
            found.append(Reason("high_leakage_risk", leakage.work, "reported"))
        places = {reason.work: (reason.where, reason.span) for reason in reversed(found)}
        decided = [
            Reason(reason.code, reason.work, reason.rule, *places.get(reason.work, ("query", None)))
            for reason in verdict.reasons
        ]
        return [*decided, *found]
