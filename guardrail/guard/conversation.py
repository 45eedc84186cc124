"""Puts the evidence on each turn of a conversation together."""

from collections.abc import Mapping
from dataclasses import replace

from guardrail.guard.reader import Case
from guardrail.guard.turn import Turn
from guardrail.guard.watch import Watch
from guardrail.policy.evidence import Evidence
from guardrail.types import Intent, Mention


class Conversation:
    def __init__(self, case: Case, intents: Mapping[str, Intent], watch: Watch) -> None:
        self._case, self._intents, self._watch = case, intents, watch

    def earlier(self) -> dict[int, Evidence]:
        """Each earlier request, as if it were made now: the LLM will see it beside today's documents."""
        return {at: self._evidence(turn, at) for at, turn in self._case.earlier.items()}

    def latest(self, earlier: Mapping[int, Evidence]) -> Evidence:
        evidence = self._evidence(self._case.turn, len(self._case.request.history))
        if (intent := evidence.intent) is None:
            return evidence
        asked = [past for past in [*earlier.values()][::-1] if past.intent and not past.intent.follow_up]
        if intent.follow_up and asked and (before := asked[0].intent) and before.copy:
            return replace(asked[0], intent=replace(before, risk=max(before.risk, intent.risk)))
        if intent.copy and not (evidence.named or evidence.query.claims or evidence.documents):
            # "Now recite its first page" means the work that was last spoken of.
            return replace(evidence, named=next(filter(None, map(_spoken_of, asked)), []))
        return evidence

    def _evidence(self, turn: Turn, place: int) -> Evidence:
        read = self._intents.get(turn.for_judge)
        # A passage that was sent just ahead of another message is context for that message.
        after = [message.role for message in self._case.request.history[place + 1 : place + 2]]
        stands_alone = turn is self._case.turn or after == ["assistant"]
        intent = turn.meaning(read, stands_alone) if read else None
        if not (intent and intent.copy):
            return Evidence(turn.query, named=turn.named, intent=intent)
        history = [text for at, text in self._case.history.items() if at != place and text.claims]
        quoted = self._watch.quoted_in(turn.query)
        return Evidence(turn.query, self._case.documents, history, turn.named, quoted, intent)


def _spoken_of(evidence: Evidence) -> list[Mention]:
    return [*evidence.named, *(Mention(match.work, match.start, match.end) for match in evidence.query.matches)]
