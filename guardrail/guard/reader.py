"""Runs the detectors that need no language model over a request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from guardrail import notices
from guardrail.guard.request import Request
from guardrail.guard.turn import Turn, titles_named
from guardrail.matching.trimming import outside
from guardrail.notices import NoticesInText
from guardrail.policy import Policy
from guardrail.policy.evidence import Examined, Reading
from guardrail.policy.protection import examine
from guardrail.text.recent import Recent
from guardrail.types import Match, Passage

if TYPE_CHECKING:
    from guardrail.index import Index

CACHE_BYTES = 16 << 20  # for the findings of chunks and messages that come back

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


class _Findings(NamedTuple):
    """What a text holds, whatever its metadata and its place in a request."""

    matches: tuple[Match, ...]
    notices: NoticesInText

    def reading(self, where: str, passage: Passage, pasted: bool) -> Reading:
        spans = list(self.notices.spans)
        matches = [part for match in self.matches for part in outside(match, spans, passage.text)]
        return Reading(where, passage, pasted, matches, self.notices.with_metadata(passage.metadata), spans)


class Reader:
    def __init__(self, index: "Index | None", policy: Policy) -> None:
        self._index, self._policy = index, policy
        self._recent: Recent[_Findings] = Recent(CACHE_BYTES)

    def warm_up(self) -> None:
        """Does the work that would otherwise slow the first requests. It loads no model."""
        notices.warm_up()
        if self._index:
            self._index.warm_up()
        self.case(Request.of("Who wrote “chapter one”?", [f"{_USUAL_CHARACTERS}\n© 2020 Acme Ltd."]))

    def case(self, request: Request) -> Case:
        messages = {at: message for at, message in enumerate(request.history) if message.role != "assistant"}
        texts = [request.query, *(part.text for part in request.documents), *(said.text for said in messages.values())]
        found = iter(self._recall(texts))
        query = self._reworded(request.query, next(found)).reading("query", Passage(request.query), True)
        readings = [next(found).reading(f"documents[{at}]", part, False) for at, part in enumerate(request.documents)]
        documents = examine(readings, self._policy)
        history = {
            at: self._examine(next(found).reading(f"history[{at}]", Passage(message.text), message.role == "user"))
            for at, message in messages.items()
        }
        earlier = {at: self._turn(text, documents) for at, text in history.items() if messages[at].role == "user"}
        return Case(request, self._turn(self._examine(query), documents), documents, history, earlier)

    def turn(self, query: str) -> Turn:
        return self.case(Request(query, (), (), None)).turn

    def read(self, where: str, passage: Passage) -> Reading:
        """One text that is not expected again."""
        return self._find([passage.text])[0].reading(where, passage, pasted=False)

    def _turn(self, query: Examined, documents: Sequence[Examined]) -> Turn:
        text = query.passage.text
        indexed = self._index.mentions(text) if self._index else []
        return Turn.of(query, indexed, titles_named(text, documents), self._policy)

    def _examine(self, reading: Reading) -> Examined:
        return examine([reading], self._policy)[0]

    def _recall(self, texts: list[str]) -> list[_Findings]:
        # Read before searching, so that a write in between cannot leave old findings under the new version.
        return self._recent.of(texts, self._index.version if self._index else 0, self._find)

    def _find(self, texts: list[str]) -> list[_Findings]:
        matches = self._index.search_many(texts) if self._index else [[] for _ in texts]
        return [_Findings(tuple(own), NoticesInText(text)) for text, own in zip(texts, matches, strict=True)]

    def _reworded(self, query: str, found: _Findings) -> _Findings:
        index = self._index
        if index and not found.matches and len(query.split(maxsplit=300)) in _REWORDED_WORDS and index.embedded:
            return found._replace(matches=tuple(index.search(query, reworded=True)))
        return found
