"""The Responses API, whose streams repeat each text in up to five kinds of event."""

from collections.abc import Callable, Iterator
from itertools import count

from guardrail import Decision, Guard
from openai_guardrail import response_events as events
from openai_guardrail.answer import Part
from openai_guardrail.documents import FIELD
from openai_guardrail.errors import error_body
from openai_guardrail.reply import Reply
from openai_guardrail.wire import Json

_PLACES = ("output_index", "content_index", "summary_index", "command_index")
_FINISHED = ("response.completed", "response.incomplete")
_ECHOES = ("instructions", "prompt")
# The request's own settings, sent back.
_FIELDS = frozenset(
    {"id", "object", "status", "model", "output", "usage", "error", "incomplete_details", "metadata", "user"}
    | {"tools", "tool_choice", "text", "reasoning", "truncation", "service_tier", "safety_identifier", "store"}
    | {"created_at", "completed_at", "temperature", "top_p", "top_logprobs", "parallel_tool_calls", "conversation"}
    | {"max_output_tokens", "max_tool_calls", "previous_response_id", "prompt_cache_key", "prompt_cache_retention"}
    | {*_ECHOES}
)


class ResponsesReply(Reply):
    def __init__(
        self,
        guard: Guard,
        decision: Decision,
        request: Json,
        structured: bool,
        trim_sources: bool,
        remember: Callable[[Json, bool], None],
    ) -> None:
        """`remember` is given the final response, and whether the provider holds it too."""
        super().__init__(guard, decision, request, structured)
        self._trim_sources, self._remember = trim_sources, remember
        self._answer = self._new_answer()
        # The check has read the instructions: with no reason given, they hold nothing protected.
        self._echoes = self._aside() if trim_sources and (decision.reasons or request.get("prompt")) else None
        self._numbers = count()
        self._parts: dict[tuple[object, ...], tuple[Part, Json]] = {}  # each with its latest delta event
        self._response: Json = {}
        self._items: dict[int, Json] = {}

    def refusal(self) -> Json:
        response = events.refusal(self._decision.message or "", self._request, self._structured)
        self._remember(response, False)
        return {**response, FIELD: self._report()}

    def refusal_events(self) -> Iterator[Json]:
        return map(self._numbered, events.telling(self.refusal()))

    def whole(self, body: Json) -> Json:
        response = self._safe_response(body)
        self._remember(response, True)
        return response

    def feed(self, event: Json) -> Iterator[Json]:
        return map(self._numbered, self._read(event))

    def finish(self) -> Iterator[Json]:
        self.complete = True
        return map(self._numbered, self._close_parts({}))

    def error(self, message: str, code: str) -> Json:
        event = {"type": "error", "code": code, "message": message, "param": None}
        return self._numbered({**event, **error_body(message, code)})

    def _numbered(self, event: Json) -> Json:
        return {**event, "sequence_number": next(self._numbers)}

    def _read(self, event: Json) -> Iterator[Json]:
        kind = event.get("type", "error")
        if kind.endswith(".delta"):
            yield from self._delta(event)
            return
        if kind.endswith(".done") or kind in _FINISHED:
            yield from self._close_parts(event)
        self.complete = self.complete or kind in (*_FINISHED, "response.failed", "error")
        if kind == "error":
            yield self.safe_error(event)
        elif "response" in event:
            self._response = (self.whole if kind in _FINISHED else self._safe_response)(event["response"])
            yield {**event, "response": self._response}
        elif event.get("item"):
            self._items[event.get("output_index", 0)] = item = self._safe_item(event["item"])
            yield {**event, "item": item}
        else:
            yield self._safe_event(event)

    def _delta(self, event: Json) -> Iterator[Json]:
        if not event.get("delta") or not isinstance(event["delta"], str):
            return  # a hosted tool's output, which its "done" event gives whole
        key, shown = (event["type"], *map(event.get, _PLACES)), event["type"] == events.TEXT_DELTA
        known = self._parts.get(key)
        part = known[0] if known else self._answer.open(shown=shown, json="arguments" in event["type"])
        self._parts[key] = part, event
        if safe := part.feed(event["delta"], event.get("logprobs")):
            yield _delta_event(event, safe, part)
        if shown and part.output.stopped:
            yield from self._stop(event, part.sent)

    def _close_parts(self, ending: Json) -> Iterator[Json]:
        for key, (part, event) in list(self._parts.items()):
            if all(ending[place] == event.get(place) for place in _PLACES if place in ending):
                del self._parts[key]
                if rest := self._answer.close(part):
                    yield _delta_event(event, rest, part)

    def _stop(self, event: Json, text: str) -> Iterator[Json]:
        """Ends the stream as the provider would, had the text ended here."""
        self.complete = self.stopped = True
        place = {name: event.get(name, 0) for name in ("item_id", "output_index", "content_index")}
        part, at = events.text_part(text), place["output_index"]
        item = events.message(place["item_id"], [part])
        self._items[at] = item = {**self._items.get(at, {}), **item}
        output = [item for _, item in sorted(self._items.items())]
        response = {**self._response, "status": "completed", "output": output, FIELD: self._report()}
        self._remember(response, False)
        yield from events.part_ending(part, place)
        yield from events.ending(response, at, item)

    def _safe_event(self, event: Json) -> Json:
        if event["type"] == "response.output_text.done":
            self._answer.whole(event.get("text") or "", shown=True)
        safe: Json = self._answer.filtered(event)
        if known := "annotation" in event and self._parts.get((events.TEXT_DELTA, *map(event.get, _PLACES))):
            safe["annotation"] = self._answer.moved(safe["annotation"], known[0].raw, known[0].sent)
        return safe

    def _safe_item(self, item: Json) -> Json:
        results = item.get("results") if item.get("type") == "file_search_call" else None
        safe: Json = self._answer.filtered({**item, "results": None} if results else item)
        if results and self._trim_sources:
            sources = self._guard.check("", [result.get("text") or "" for result in results]).sources
            results = [{**result, "text": source.text} for result, source in zip(results, sources, strict=True)]
        return {**safe, "results": results} if results else safe

    def _safe_response(self, response: Json) -> Json:
        safe = dict(response)
        if items := response.get("output"):
            # Messages first, so that reasoning does not use the limit up.
            messages = {at: self._safe_item(item) for at, item in enumerate(items) if item.get("type") == "message"}
            safe["output"] = [messages.get(at) or self._safe_item(item) for at, item in enumerate(items)]
        if response.get("error"):
            safe["error"] = self.safe_error(response["error"])
        if self._echoes:
            safe |= {name: self._echoes.filtered(response[name]) for name in _ECHOES if response.get(name)}
        return {**self._with_safe_extras(safe, _FIELDS), FIELD: self._report()}


def _delta_event(model: Json, text: str, part: Part) -> Json:
    event = {name: model[name] for name in ("type", "item_id", "obfuscation", *_PLACES) if name in model}
    return {**event, "delta": text, **({"logprobs": part.tokens()} if "logprobs" in model else {})}
