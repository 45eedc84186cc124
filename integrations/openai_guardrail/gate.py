"""Checks the body of a request, and makes the one to send on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from guardrail import Decision, Guard, Passage
from openai_guardrail import prompt, wire
from openai_guardrail.body import read_body
from openai_guardrail.call import Call
from openai_guardrail.chat import ChatReply
from openai_guardrail.documents import FIELD, passages, read_field
from openai_guardrail.errors import UnguardableError
from openai_guardrail.memory import Memory, Turns
from openai_guardrail.reply import Reply
from openai_guardrail.responses import ResponsesReply
from openai_guardrail.routes import Api
from openai_guardrail.wire import Json


@dataclass(frozen=True)
class Gate:
    guard: Guard
    trim_sources: bool = True
    unseen_context: bool = False
    vet: Callable[[list[Passage]], list[Passage]] = list  # a server's say on the documents that callers give
    memory: Memory = field(default_factory=Memory)

    def open(self, api: Api, content: bytes) -> Call:
        body = read_body(content)
        named = FIELD in body
        documents = self.vet(read_field(body.pop(FIELD, None) or {}))
        self._refuse_unfilterable(body)
        decision, changed, reply = (self._chat if api == "chat" else self._responses)(body, documents)
        return Call(decision, wire.dump(body) if named or changed else content, bool(body.get("stream")), reply)

    def _chat(self, body: Json, documents: list[Passage]) -> tuple[Decision, bool, Reply]:
        decision = self._check(body, prompt.listed(body, "messages"), documents)
        return decision, bool(decision.contents), ChatReply(self.guard, decision, body, prompt.wants_structure(body))

    def _responses(self, body: Json, documents: list[Passage]) -> tuple[Decision, bool, Reply]:
        earlier, new = self._earlier(body), prompt.listed(body, "input")
        documents = [*(old for old in passages(earlier.documents) if old not in documents), *documents]
        system = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
        decision = self._check(body, [*system, *earlier.items, *new], documents)
        if system:
            body["instructions"] = system[0]["content"]
        # The provider's copy of earlier turns cannot be edited, so changed ones are sent afresh.
        resend = not earlier.upstream or any(0 <= at - len(system) < len(earlier.items) for at in decision.contents)
        if resend:
            del body["previous_response_id"]
            body["input"] = [*earlier.items, *new]
        elif new and isinstance(body["input"], str):
            body["input"] = new[0]["content"]

        def remember(response: Json, upstream: bool) -> None:
            if body.get("store") is not False and isinstance(response.get("id"), str):
                items = [*earlier.items, *new, *(response.get("output") or [])]
                given = [{"text": passage.text, "metadata": passage.metadata} for passage in documents]
                self.memory.put(response["id"], Turns(items, given, upstream))

        reply = ResponsesReply(self.guard, decision, body, prompt.wants_structure(body), self.trim_sources, remember)
        return decision, resend or bool(decision.contents), reply

    def _check(self, body: Json, items: list[Json], documents: list[Passage]) -> Decision:
        """Writes the decision's changes into the items."""
        if source := next(prompt.unseen_context(body, items), None):
            self._refuse_unseen(f"The guard cannot read the text that {source} gives the model. Put it in a message")
        user = body.get("safety_identifier") or body.get("user") or None
        decision = self.guard.check_messages([prompt.as_message(item) for item in items], documents, user)
        for at, text in decision.contents.items() if decision.action != "refuse" else ():
            prompt.set_text(items[at], text)
        return decision

    def _earlier(self, body: Json) -> Turns:
        previous = body.get("previous_response_id")
        turns = self.memory.get(previous) if previous else Turns()
        if turns is None:
            self._refuse_unseen(
                'This guard has not seen the response that "previous_response_id" names, or has forgotten it. '
                'Send the earlier turns in "input"'
            )
        return turns or Turns()

    def _refuse_unseen(self, reason: str) -> None:
        if not (self.unseen_context or self.guard.policy.shadow):
            raise UnguardableError(f"{reason}, or allow unseen context, of which only indexed works are limited.")

    def _refuse_unfilterable(self, body: Json) -> None:
        if self.guard.policy.shadow:
            return
        if body.get("background"):
            raise UnguardableError('With "background", the answer is fetched later and cannot be filtered.')
        if body.get("audio") or "audio" in (body.get("modalities") or []):
            raise UnguardableError('A spoken answer cannot be filtered. Ask for text, and give that to "audio.speech".')
