"""The deltas of one streamed choice."""

from collections.abc import Callable
from typing import Any

from openai_guardrail.answer import Answer, Part, is_label
from openai_guardrail.wire import Json

_Path = tuple[str | int, ...]
_Place = Callable[[Any], Json]  # builds a delta that holds one value

_CONTENT = ("content",)
_CALLS = ("tool_calls", "function_call")
_SENT_WHOLE = ("annotations", "context", "images")
_ARGUMENTS = ("arguments", "input")


class Choice:
    """Each step is a delta, with its log probabilities. Any string in a delta may be a piece of a longer one."""

    def __init__(self, answer: Answer) -> None:
        self._answer = answer
        self._parts: dict[_Path, tuple[Part, _Place]] = {}
        self._calls: list[Json] = []
        self._latest: dict[int | None, Json] = {}  # the call that each index stands for
        self._function: Json = {}
        self._tokens: Json = {}
        self.finished = self.stopped = False

    @property
    def writing(self) -> bool:
        return _CONTENT in self._parts and not self.stopped

    def feed(self, delta: Json, logprobs: Json) -> list[Json]:
        steps, text, known = [], delta.get("content"), self._parts.get(_CONTENT)
        if known and len(delta) == 1 and isinstance(text, str) and not logprobs and not self._tokens:  # nearly all
            safe_text = known[0].feed(text)
            self.stopped = known[0].output.stopped
            return [{"delta": {"content": safe_text}}]
        if text and isinstance(text, str) and not known:
            steps = self._close_parts()  # the reasoning's last word goes before the answer
        self._hold_calls(delta)
        self._tokens = logprobs
        safe = {
            name: self._whole(name, value) if name in _SENT_WHOLE else self._walk(value, (name,), _at(name, dict))
            for name, value in delta.items()
            if name not in _CALLS
        }
        self.stopped = _CONTENT in self._parts and self._parts[_CONTENT][0].output.stopped
        self.finished = self.finished and not (self._parts or self._calls or self._function)
        return [*steps, self._step(safe)]

    def finish(self) -> list[Json]:
        steps = self._close_parts()
        # Clients parse a call's arguments as soon as another call starts, so each goes out whole.
        calls: list[Json] = [{"tool_calls": [call]} for call in self._calls]
        calls += [{"function_call": self._function}] if self._function else []
        if not self.stopped:
            steps += [{"delta": self._answer.filtered(_joined(call))} for call in calls]
        if not calls and (message := self._answer.untold().strip()):
            steps.append({"delta": {"content": message}})
        self._calls, self._latest, self._function, self.finished = [], {}, {}, True
        return steps

    def _walk(self, value: Any, path: _Path, place: _Place) -> Any:
        if isinstance(value, dict):
            labels = {name: value[name] for name in ("index", "type") if name in value}
            return {
                name: self._walk(item, (*path, name), _at(name, lambda inner: place({**labels, **inner})))
                for name, item in value.items()
            }
        if isinstance(value, list):
            return [
                self._walk(item, (*path, _position(item, at)), lambda inner: place([inner]))
                for at, item in enumerate(value)
            ]
        if not isinstance(value, str) or not value or is_label(str(path[-1]), value):
            return value
        if path not in self._parts:
            self._parts[path] = self._answer.open(shown=path == _CONTENT), place
        return self._parts[path][0].feed(value, self._tokens.get(str(path[0])))

    def _whole(self, name: str, value: Any) -> Any:
        safe = self._answer.filtered(value)
        if name == "annotations" and _CONTENT in self._parts:
            text = self._parts[_CONTENT][0]
            return self._answer.moved(safe, text.raw, text.sent)
        return safe

    def _step(self, delta: Json) -> Json:
        tokens = {path[0]: ready for path, (part, _) in self._parts.items() if (ready := part.tokens())}
        return {"delta": delta, "logprobs": tokens} if tokens else {"delta": delta}

    def _close_parts(self) -> list[Json]:
        steps = [self._step(place(rest)) for part, place in self._parts.values() if (rest := self._answer.close(part))]
        self._parts = {}
        return steps

    def _hold_calls(self, delta: Json) -> None:
        _merge(self._function, delta.get("function_call") or {})
        for piece in delta.get("tool_calls") or []:
            call = self._latest.get(piece.get("index"))
            if call is None or (piece.get("id") and call.get("id") and piece["id"] != call["id"]):
                call = self._latest[piece.get("index")] = {}
                self._calls.append(call)
            _merge(call, piece)


class _Pieces(list[str]):
    """Of a call's arguments."""


def _at(name: str, place: Callable[[Json], Json]) -> _Place:
    return lambda value: place({name: value})


def _position(item: object, at: int) -> int:
    index = item.get("index") if isinstance(item, dict) else None
    return index if isinstance(index, int) else at


def _merge(call: Json, piece: Json) -> None:
    for name, value in piece.items():
        if isinstance(value, dict):
            call[name] = call.get(name) or {}
            _merge(call[name], value)
        elif name in _ARGUMENTS and isinstance(value, str | None):
            call.setdefault(name, _Pieces()).append(value or "")
        elif name == "name" and value and call.get(name) not in (None, value):
            call[name] += value
        elif call.get(name) in (None, ""):
            call[name] = value


def _joined(value: Any) -> Any:
    if isinstance(value, _Pieces):
        return "".join(value)
    if isinstance(value, list):
        return [_joined(item) for item in value]
    return {name: _joined(item) for name, item in value.items()} if isinstance(value, dict) else value
