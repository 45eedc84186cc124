"""What the replies of both APIs have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from guardrail import Decision, Guard
from openai_guardrail.answer import Answer
from openai_guardrail.wire import Json


class Reply(ABC):
    """Turns the model's reply to one call, whole or event by event, into the caller's."""

    def __init__(self, guard: Guard, decision: Decision, request: Json, structured: bool) -> None:
        self._guard, self._decision, self._request, self._structured = guard, decision, request, structured
        self._answers: list[Answer] = []
        self.complete = False  # the stream may end here
        self.stopped = False  # the policy ended the answer: close the upstream

    @abstractmethod
    def refusal(self) -> Json: ...

    @abstractmethod
    def refusal_events(self) -> Iterator[Json]: ...

    @abstractmethod
    def whole(self, body: Json) -> Json: ...

    @abstractmethod
    def feed(self, event: Json) -> Iterator[Json]: ...

    @abstractmethod
    def finish(self) -> Iterator[Json]:
        """The upstream has said that it is done."""

    @abstractmethod
    def error(self, message: str, code: str) -> Json:
        """An event that makes a client raise."""

    def feed_all(self, events: Iterable[Json]) -> Iterator[Json]:
        """For events that arrived together."""
        for event in events:
            yield from self.feed(event)
            if self.stopped:
                return

    def safe_error(self, error: Any) -> Any:
        """Some providers quote the prompt, or the answer that they could not parse."""
        return self._aside().filtered(error)

    def cuts(self) -> list[Json]:
        return [cut for answer in self._answers for cut in answer.cuts()]

    def _report(self) -> Json:
        return {**self._decision.to_dict(), "cuts": self.cuts()}

    def _new_answer(self) -> Answer:
        self._answers.append(Answer(self._guard, self._decision, self._structured))
        return self._answers[-1]

    def _aside(self) -> Answer:
        """For text beside the answer. It has limits of its own and costs the user no allowance."""
        return Answer(self._guard, replace(self._decision, user=None, message=None))

    def _with_safe_extras(self, holder: Json, known: frozenset[str]) -> Json:
        """A provider's own fields can repeat the answer, even as token ids, so none outlives a cut."""
        extras = {name: holder[name] for name in holder.keys() - known if holder[name]}
        if not extras:
            return holder
        if any(answer.cut for answer in self._answers):
            return {name: value for name, value in holder.items() if name not in extras}
        return {**holder, **self._aside().filtered(extras)}
