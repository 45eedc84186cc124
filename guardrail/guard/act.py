"""Carries a verdict out: the query, documents and history to send on, and the message for the user."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from guardrail.guard.decision import Decision
from guardrail.guard.judges import Judges
from guardrail.guard.reader import Case, Reader
from guardrail.policy import Policy, Reason
from guardrail.policy.decide import Verdict, stops_copying
from guardrail.policy.evidence import Examined
from guardrail.rewrite.carried import carried_text
from guardrail.rewrite.trim import ELLIPSIS, Trimmer
from guardrail.rewrite.wording import Wordings
from guardrail.text.spans import replaced
from guardrail.types import Passage


class Actor:
    def __init__(self, policy: Policy, wordings: Wordings, reader: Reader, judges: Judges) -> None:
        self._policy, self._wordings, self._reader, self._judges = policy, wordings, reader, judges

    def act(self, untouched: Decision, case: Case, verdict: Verdict, earlier: Mapping[int, Verdict]) -> Decision:
        decision = self._with_harmless_history(untouched, case, earlier)
        if verdict.action == "refuse":
            decision = self._refuse(decision, verdict)
        elif verdict.action == "rewrite":
            # Taking protected text out of a system message would take the app's instructions with it.
            in_system = any(
                stops_copying(text) and case.request.history[at].role == "system" for at, text in case.history.items()
            )
            remove = verdict.code == "unclear_target" and not in_system
            decision = self._remove(decision, case, verdict) if remove else self._summarise(decision, case, verdict)
        if self._policy.shadow:
            return replace(untouched, reasons=decision.reasons, shadow_action=decision.action)
        return decision

    def _with_harmless_history(self, decision: Decision, case: Case, earlier: Mapping[int, Verdict]) -> Decision:
        wording, messages = self._wordings[decision.language], case.request.history
        contents, reasons = {}, []
        for at, verdict in earlier.items():
            answers = [message for message in messages[at + 1 : at + 2] if message.role == "assistant"]
            if verdict.action != "allow" or any(self._wordings.told_in(answer.text) for answer in answers):
                contents[at] = wording.fill(wording.earlier, verdict.works)
                reasons.append(Reason("earlier_request", next(iter(verdict.works), None), "default", f"history[{at}]"))
        if not contents:
            return decision
        return replace(decision, history=_with(decision.history, contents), reasons=[*decision.reasons, *reasons])

    def _refuse(self, decision: Decision, verdict: Verdict) -> Decision:
        wording = self._wordings[decision.language]
        message = wording.fill(wording.spent if verdict.code == "allowance_spent" else wording.refused, verdict.works)
        return replace(decision, action="refuse", query="", documents=[], kept=[], message=message)

    def _remove(self, decision: Decision, case: Case, verdict: Verdict) -> Decision:
        wording = self._wordings[decision.language]
        kept = [at for at, document in enumerate(case.documents) if not stops_copying(document)]
        contents = {
            at: replaced(text.passage.text, [span for claim in text.protected for span in claim.spans], ELLIPSIS)
            for at, text in _unchanged_history(decision, case).items()
            if stops_copying(text)
        }
        return replace(
            decision,
            action="rewrite",
            documents=[case.documents[at].passage for at in kept],
            kept=kept,
            history=_with(decision.history, contents),
            message=wording.fill(wording.removed, verdict.works),
        )

    def _summarise(self, decision: Decision, case: Case, verdict: Verdict) -> Decision:
        wording, most = self._wordings[decision.language], self._policy.context_words
        trimmer = Trimmer(lambda limits: (most, most))
        carried = carried_text(case.turn.query, trimmer, self._judges.read)
        query = f"{wording.fill(wording.summary, verdict.works)}\n\n{carried}".strip()
        # Titles and carried text come from outside, and could bring the instruction back.
        if self._judges.read([self._reader.turn(query).for_judge])[0].copy:
            reasons = [Reason("rewrite_failed", verdict.works[0], "default"), *decision.reasons]
            return self._refuse(replace(decision, reasons=reasons), verdict)
        trimmed = {at: trimmer.trim(document) for at, document in enumerate(case.documents)}
        kept = [at for at, text in trimmed.items() if text != ELLIPSIS.strip()]
        contents = {at: trimmer.trim(text) for at, text in _unchanged_history(decision, case).items() if text.limited}
        return replace(
            decision,
            action="rewrite",
            query=query,
            documents=[Passage(trimmed[at], case.documents[at].passage.metadata) for at in kept],
            kept=kept,
            history=_with(decision.history, contents),
            message=wording.fill(wording.rewritten, verdict.works),
        )


def _unchanged_history(decision: Decision, case: Case) -> dict[int, Examined]:
    return {at: text for at, text in case.history.items() if decision.history[at] is case.request.history[at].given}


def _with(history: list[Mapping[str, Any]], contents: Mapping[int, str]) -> list[Mapping[str, Any]]:
    return [{**message, "content": contents[at]} if at in contents else message for at, message in enumerate(history)]
