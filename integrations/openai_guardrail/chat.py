"""Chat Completions: each choice is an answer."""

import time
import uuid
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise

from guardrail import Decision, Guard
from openai_guardrail.chat_choice import Choice
from openai_guardrail.documents import FIELD
from openai_guardrail.errors import error_body
from openai_guardrail.reply import Reply
from openai_guardrail.wire import Json

_HEAD = ("id", "object", "created", "model", "system_fingerprint", "service_tier")
_FIELDS = frozenset({*_HEAD, "choices", "usage", "obfuscation", "metadata"})
_CHOICE_FIELDS = frozenset({"index", "finish_reason", "logprobs"})
_TEXT_FIELDS = frozenset({*_HEAD, "choices", "obfuscation"})
_NO_USAGE = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}


class ChatReply(Reply):
    def __init__(self, guard: Guard, decision: Decision, request: Json, structured: bool) -> None:
        super().__init__(guard, decision, request, structured)
        self._wanted: int = request.get("n") or 1
        self._choices: dict[int, Choice] = {}
        self._head: Json = {}
        self._begun = False

    def refusal(self) -> Json:
        # With `refusal` set, `parse` leaves the content alone. "content_filter" would make it raise.
        message = {"role": "assistant", "content": self._decision.message, "refusal": self._decision.message}
        choice = {"message": message, "finish_reason": "stop", "logprobs": None}
        return {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self._request.get("model", ""),
            "choices": [{"index": index, **choice} for index in range(self._wanted)],
            "usage": _NO_USAGE,
            FIELD: self._report(),
        }

    def refusal_events(self) -> Iterator[Json]:
        whole = self.refusal()
        head = {**whole, "object": "chat.completion.chunk", "usage": None}
        for choice in whole["choices"]:
            yield {**head, "choices": [{"index": choice["index"], "delta": choice["message"], "finish_reason": None}]}
            yield {**head, "choices": [{"index": choice["index"], "delta": {}, "finish_reason": "stop"}]}
        if (self._request.get("stream_options") or {}).get("include_usage"):
            yield {**head, "choices": [], "usage": _NO_USAGE}

    def whole(self, body: Json) -> Json:
        if body.get("choices"):
            body = {**body, "choices": [self._whole_choice(choice) for choice in body["choices"]]}
        return {**self._with_safe_extras(body, _FIELDS), FIELD: self._report()}

    def feed(self, event: Json) -> Iterator[Json]:
        if event.get("error"):
            self.complete = self.stopped = True
            yield {"error": self.safe_error(event["error"])}
            return
        self._head = {name: event[name] for name in _HEAD if name in event}
        steps = [step for given in event.get("choices") or [] for step in self._steps(given)]
        choices = self._choices.values()
        self.complete = bool(choices) and all(choice.finished for choice in choices)
        self.stopped = self.complete and len(choices) >= self._wanted and all(choice.stopped for choice in choices)
        # The event's own fields, usage among them, go out once, with its last step.
        chunks = [{**self._head, "choices": [step]} for step in steps[:-1]]
        chunks.append({**self._with_safe_extras(event, _FIELDS), "choices": steps[-1:]})
        if not self._begun:
            chunks[0][FIELD] = self._decision.to_dict()  # the cuts are not known yet
            self._begun = bool(event.get("id") or steps)  # Azure opens with an empty event, which clients skip
        if self.complete:
            chunks[-1][FIELD] = self._report()
        if steps or not event.get("choices") or event.get("usage"):
            yield from chunks

    def feed_all(self, events: Iterable[Json]) -> Iterator[Json]:
        # The first text of a choice is fed before the next event is looked at, as `groupby` is lazy.
        for index, group in groupby(events, self._goes_on_writing):
            yield from (super().feed_all if index is None else self._feed_texts)(group)
            if self.stopped:
                return

    def finish(self) -> Iterator[Json]:
        for index, choice in self._choices.items():
            for step in [] if choice.finished else choice.finish():
                yield {**self._head, "choices": [{"index": index, **step}], FIELD: self._report()}
        self.complete = True

    def error(self, message: str, code: str) -> Json:
        return error_body(message, code)

    def _goes_on_writing(self, event: Json) -> int | None:
        """The index of the choice, if the event does nothing but add to a text that has begun."""
        if not _is_only_text(event):
            return None
        index: int = event["choices"][0].get("index") or 0
        return index if index in self._choices and self._choices[index].writing else None

    def _feed_texts(self, run: Iterable[Json]) -> Iterator[Json]:
        """The filter reads a run of texts far faster than one by one. Each event then gets its share of what passed."""
        if len(events := list(run)) == 1:
            yield from self.feed(events[0])
            return
        texts = [_text(event) for event in events]
        chunks = list(self.feed(_with_text(events[-1], "".join(texts))))
        if len(chunks) != 1 or not _is_only_text(chunks[0]):
            yield from chunks
            return
        safe, bounds = _text(chunks[0]), [0, *accumulate(map(len, texts[:-1])), None]
        for event, (start, end) in zip(events, pairwise(bounds), strict=True):
            yield _with_text(event, safe[start:end])

    def _whole_choice(self, choice: Json) -> Json:
        answer = self._new_answer()
        message = answer.filtered({"role": "assistant", **(choice.get("message") or {})})
        if not any(message.get(field) for field in ("content", "tool_calls", "function_call")):
            message["content"] = answer.untold().strip() or message.get("content")
        safe = {**choice, "message": message, **({"logprobs": None} if answer.cut else {})}
        return self._with_safe_extras(safe, _CHOICE_FIELDS | {"message"})

    def _steps(self, given: Json) -> list[Json]:
        index = given.get("index") or 0
        if index not in self._choices:
            self._choices[index] = Choice(self._new_answer())
        choice = self._choices[index]
        if choice.stopped:
            return []
        steps = choice.feed(given.get("delta") or {}, given.get("logprobs") or {})
        reason = "stop" if choice.stopped else given.get("finish_reason")
        if reason:
            steps += choice.finish()
            if steps[-1]["delta"]:
                steps.append({"delta": {}})
        rest = self._with_safe_extras({**given, "delta": None, "logprobs": None}, _CHOICE_FIELDS)
        earlier = [{"index": index, "finish_reason": None, **step} for step in steps[:-1]]
        return [*earlier, {**rest, **steps[-1], "finish_reason": reason}]


def _is_only_text(event: Json) -> bool:
    if len(choices := event.get("choices") or []) != 1 or any(map(event.get, event.keys() - _TEXT_FIELDS)):
        return False
    choice, delta = choices[0], choices[0].get("delta") or {}
    others = any(map(choice.get, choice.keys() - {"index", "delta"}))
    return not others and len(delta) == 1 and isinstance(delta.get("content"), str)


def _text(event: Json) -> str:
    text: str = event["choices"][0]["delta"]["content"]
    return text


def _with_text(event: Json, text: str) -> Json:
    return {**event, "choices": [{**event["choices"][0], "delta": {"content": text}}]}
