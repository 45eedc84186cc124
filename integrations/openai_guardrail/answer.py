"""One answer of the model, in all its parts: text, reasoning and tool calls share one limit."""

from collections import deque
from typing import Any

from guardrail import Decision, Guard, OutputFilter
from openai_guardrail.wire import Json

_LABELS = frozenset(
    {"id", "call_id", "item_id", "type", "role", "status", "phase", "format", "obfuscation"}
    | {"signature", "thought_signature", "encrypted_content", "data", "result", "partial_image_b64"}
)
_OFFSETS = ("start_index", "end_index", "index")


def is_label(key: str, text: str) -> bool:
    """An id, a type or an encoded blob."""
    return key in _LABELS and text.isascii() and len(text.split(maxsplit=1)) < 2


class Part:
    """A string that arrives in pieces."""

    def __init__(self, output: OutputFilter, lead: str, enforced: bool) -> None:
        self.output, self._lead, self._enforced = output, lead, enforced
        self._raw: list[str] = []
        self._sent: list[str] = []
        self._fed = self._passed = 0  # characters
        self._tokens: deque[tuple[int, list[Any]]] = deque()

    @property
    def raw(self) -> str:
        return "".join(self._raw)

    @property
    def sent(self) -> str:
        return "".join(self._sent)

    @property
    def cut(self) -> bool:
        return self._enforced and bool(self.output.cuts)

    def feed(self, text: str, tokens: list[Any] | None = None) -> str:
        self._raw.append(text)
        self._fed += len(text)
        if tokens:
            self._tokens.append((self._fed, tokens))
        return self._send(self.output.feed(text))

    def flush(self) -> str:
        return self._send(self.output.flush())

    def tokens(self) -> list[Any]:
        """Log probabilities spell the text out, so each waits for its text, and none follows a cut."""
        ready: list[Any] = []
        while self._tokens and not self.cut and self._tokens[0][0] <= self._passed:
            ready += self._tokens.popleft()[1]
        return ready

    def _send(self, safe: str) -> str:
        self._passed += len(safe)
        safe, self._lead = self._lead + safe, ""
        self._sent.append(safe)
        return safe


class Answer:
    def __init__(self, guard: Guard, decision: Decision, structured: bool = False) -> None:
        self._guard, self._decision, self._structured = guard, decision, structured
        self._lead = f"{decision.message}\n\n" if decision.message and not structured else ""
        self._untold = self._lead
        self._parts: list[Part] = []
        self._safe = {"": ""}  # the APIs repeat a text in several places, and it is counted once

    @property
    def cut(self) -> bool:
        return any(part.cut for part in self._parts)

    def cuts(self) -> list[Json]:
        cuts = [cut for part in self._parts for cut in part.output.cuts]
        return [{"work": cut.work.id, "title": cut.work.title, "limit": cut.limit} for cut in cuts]

    def untold(self) -> str:
        """The decision's message, the first time that it is asked for."""
        lead, self._untold = self._untold, ""
        return lead

    def open(self, *, shown: bool = False, json: bool = False) -> Part:
        """`shown` is for the text that the user reads."""
        json = json or (shown and self._structured)
        if self._parts:
            output = self._parts[0].output.beside(json=json)
        else:
            output = self._guard.output_filter(self._decision, json=json)
        policy = self._guard.policy
        enforced = not policy.shadow and policy.on_limit != "report"
        self._parts.append(Part(output, self.untold() if shown else "", enforced))
        return self._parts[-1]

    def close(self, part: Part) -> str:
        rest = part.flush()
        if raw := part.raw:
            self._safe[raw] = part.sent
        return rest

    def whole(self, text: str, *, shown: bool = False, json: bool = False) -> str:
        if text not in self._safe:
            part = self.open(shown=shown, json=json)
            part.feed(text)
            self.close(part)
        return self._safe[text]

    def filtered(self, value: Any, key: str = "") -> Any:
        """A copy with every string filtered, also in fields that only some provider sends."""
        if isinstance(value, str):
            return value if is_label(key, value) else self.whole(value, json=key == "arguments")
        if isinstance(value, list):
            return [self.filtered(item, key) for item in value]
        if not isinstance(value, dict):
            return value
        field = "content" if value.get("role") == "assistant" else "text"
        raw = value.get(field)
        if isinstance(raw, str) and (field == "content" or value.get("type") in ("output_text", "text")):
            self.whole(raw, shown=True)  # first, so that reasoning does not use the limit up
        safe = {name: item if name == "logprobs" else self.filtered(item, name) for name, item in value.items()}
        if safe.get("logprobs") and self.cut:
            safe["logprobs"] = []
        if isinstance(raw, str) and safe.get("annotations"):
            safe["annotations"] = self.moved(safe["annotations"], raw, safe[field])
        return safe

    def moved(self, annotations: Any, raw: str, safe: str) -> Any:
        """Citations point into the text, which the message shifts. Those after a cut move to the end."""
        lead = len(self._lead) if safe.startswith(self._lead) else 0
        same = next((at for at, pair in enumerate(zip(raw, safe[lead:], strict=False)) if pair[0] != pair[1]), len(raw))

        def move(value: Any, key: str = "") -> Any:
            if isinstance(value, dict):
                return {name: move(item, name) for name, item in value.items()}
            if isinstance(value, list):
                return [move(item) for item in value]
            if key in _OFFSETS and isinstance(value, int):
                return value + lead if value <= same or not self.cut else len(safe)
            return value

        return move(annotations)
