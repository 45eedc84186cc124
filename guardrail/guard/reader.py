"""Runs the detectors that need no language model over a request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from guardrail import notices
from guardrail.guard.request import Request
from guardrail.guard.turn import Turn, titles_named
from guardrail.matching.matches import outside
from guardrail.policy import Policy
from guardrail.policy.evidence import Examined, Reading
from guardrail.policy.protection import examine
from guardrail.types import Match, Passage

if TYPE_CHECKING:
    from guardrail.index import Index

_REWORDED_WORDS = range(24, 300)  # a shorter query holds no passage, and embedding a longer one is slow
# The letters and punctuation of most European text, each of which is looked up in Unicode's tables once.
_USUAL_CHARACTERS = " ".join(map(chr, (*range(0x180), *range(0x2010, 0x2027))))


@dataclass(frozen=True)
class Case:
    """A request, read. `history` and `earlier` are keyed by place in the history."""

    request: Request
    turn: Turn
    documents: Sequence[Examined]
    history: dict[int, Examined]  # all but the assistant's messages
    earlier: dict[int, Turn]  # the user's messages

    @property
    def texts(self) -> list[Examined]:
        return [self.turn.query, *self.documents, *self.history.values()]

    def turns_to_judge(self) -> list[Turn]:
        """None at all when nothing protected is in play and no indexed work is named or carried."""
        context = any(text.protected for text in (*self.documents, *self.history.values()))
        earlier = list(self.earlier.values())
        in_play = context or any(turn.in_play for turn in (self.turn, *earlier))
        return [turn for turn in (*earlier, self.turn) if in_play and turn.for_judge.strip()]


class Reader:
    def __init__(self, index: "Index | None", policy: Policy) -> None:
        self._index, self._policy = index, policy

    def warm_up(self) -> None:
        """Does the work that would otherwise slow the first requests. It loads no model."""
        notices.warm_up()
        if self._index:
            self._index.warm_up()
        self.case(Request.of("Who wrote “chapter one”?", [f"{_USUAL_CHARACTERS}\n© 2020 Acme Ltd."]))

    def case(self, request: Request) -> Case:
        readings = [self._read(f"documents[{at}]", passage, False) for at, passage in enumerate(request.documents)]
        documents = examine(readings, self._policy)
        history = {
            at: self._examine(f"history[{at}]", message.text, message.role == "user")
            for at, message in enumerate(request.history)
            if message.role != "assistant"
        }
        earlier = {
            at: self._turn(text, documents) for at, text in history.items() if request.history[at].role == "user"
        }
        return Case(request, self.turn(request.query, documents), documents, history, earlier)

    def turn(self, query: str, documents: Sequence[Examined] = ()) -> Turn:
        return self._turn(self._examine("query", query, True), documents)

    def _turn(self, query: Examined, documents: Sequence[Examined]) -> Turn:
        text = query.passage.text
        indexed = self._index.mentions(text) if self._index else []
        return Turn.of(query, indexed, titles_named(text, documents), self._policy)

    def _examine(self, where: str, text: str, pasted: bool) -> Examined:
        return examine([self._read(where, Passage(text), pasted)], self._policy)[0]

    def _read(self, where: str, passage: Passage, pasted: bool) -> Reading:
        text = passage.text
        found = notices.find_notices(text, passage.metadata)
        matches = self._search(text, reworded=where == "query")
        spans = notices.notice_spans(text) if found else []
        if spans:
            matches = [part for match in matches for part in outside(match, spans, text)]
        return Reading(where, passage, pasted, matches, found, spans)

    def _search(self, text: str, reworded: bool) -> list[Match]:
        if self._index is None:
            return []
        matches = self._index.search(text)
        if reworded and not matches and len(text.split(maxsplit=300)) in _REWORDED_WORDS and self._index.embedded:
            return self._index.search(text, reworded=True)
        return matches
