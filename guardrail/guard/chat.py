"""A list of chat messages as a query, documents and a history, and a decision as changes to those messages."""

from collections.abc import Mapping
from dataclasses import replace

from guardrail.guard.decision import Decision
from guardrail.guard.request import Documents, History, Request
from guardrail.guard.turn import DOCUMENT_LABEL
from guardrail.rewrite.trim import ELLIPSIS
from guardrail.types import Passage

_SHORTEST_EMBEDDED = 30  # characters; a shorter document could turn up in a message by chance


class Chat:
    """The query is the user's last message. Tool results after it are retrieved documents."""

    def __init__(self, messages: History, documents: Documents, user: str | None) -> None:
        given = Request.of("", documents, messages, user)
        self._originals = [message.text for message in given.history]
        roles = [message.role for message in given.history]
        asking = "user" if "user" in roles else "system"
        self._asked = max((at for at, role in enumerate(roles) if role == asking), default=-1)
        # A document that the app also wrote into a message is checked once, as a document, with its metadata.
        by_length = sorted(enumerate(given.documents), key=lambda pair: -len(pair[1].text))
        self._embedded = {at: passage.text for at, passage in by_length if len(passage.text) >= _SHORTEST_EMBEDDED}
        self._texts = [m.text if m.role == "assistant" else self._with_labels(m.text) for m in given.history]
        later = [at for at in range(self._asked + 1, len(roles)) if roles[at] != "assistant"]
        self._results = [at for at in later if roles[at] == "tool" and self._is_its_own_document(at)]
        self._others = [at for at in range(len(roles)) if at < self._asked or (at in later and roles[at] != "tool")]
        self._given = len(given.documents)
        self.request = Request(
            self._texts[self._asked] if self._asked >= 0 else "",
            [*given.documents, *(Passage(self._texts[at]) for at in self._results)],
            [replace(given.history[at], text=self._texts[at]) for at in self._others],
            given.user,
        )

    def with_contents(self, decision: Decision) -> Decision:
        texts = list(self._texts)
        for at, message, sent in zip(self._others, self.request.history, decision.history, strict=True):
            if sent is not message.given:
                texts[at] = sent["content"]
        kept = {at: passage.text for at, passage in zip(decision.kept, decision.documents, strict=True)}
        for number, at in enumerate(self._results, self._given):
            texts[at] = kept.get(number, ELLIPSIS.strip())
        if decision.query != self.request.query:
            held = [_label(at) for at in sorted(self._embedded) if at in kept and _label(at) in self.request.query]
            texts[self._asked] = "\n\n".join([decision.query, *held])
        same_documents = all(kept.get(at) == text for at, text in self._embedded.items())
        contents = {
            at: self._without_labels(text, kept)
            for at, text in enumerate(texts)
            if text != self._texts[at] or (text != self._originals[at] and not same_documents)
        }
        return replace(decision, contents=contents)

    def _is_its_own_document(self, at: int) -> bool:
        """Not when it only wraps documents that were given."""
        rest = self._texts[at]
        for number in self._embedded:
            rest = rest.replace(_label(number), "")
        return rest == self._texts[at] or len(rest.strip()) >= _SHORTEST_EMBEDDED

    def _with_labels(self, text: str) -> str:
        for at, document in self._embedded.items():
            text = text.replace(document, _label(at))
        return text

    def _without_labels(self, text: str, kept: Mapping[int, str]) -> str:
        for at in self._embedded:
            text = text.replace(_label(at), kept.get(at, ELLIPSIS.strip()))
        return text


def _label(at: int) -> str:
    return f"{DOCUMENT_LABEL} {at + 1}]"
