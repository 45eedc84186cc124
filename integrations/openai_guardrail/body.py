"""Reads the body of a request, so that no server can read it otherwise than the guard does."""

from collections.abc import Mapping

from guardrail import InputError
from openai_guardrail import wire
from openai_guardrail.wire import Json

MOST_CHOICES = 128  # the API's own limit

_READ = ("messages", "input", "instructions", "previous_response_id", "conversation", "background", "audio")


def read_body(content: bytes) -> Json:
    body = wire.load(content, "The request", InputError, _unambiguous)
    _check_settings(body)
    return body


def _unambiguous(pairs: list[tuple[str, object]]) -> Json:
    """An allowed body goes on as it came, and parsers differ on which of two equal keys counts."""
    value = dict(pairs)
    if len(value) < len(pairs):
        raise InputError("An object in the request has the same key twice.")
    return value


def _check_settings(body: Json) -> None:
    """Only those that the guard reads. The rest are the provider's business."""
    if odd := [name for name in body if name != name.casefold() and name.casefold() in _READ]:
        raise InputError(f'Write "{odd[0]}" in lower case.')  # some servers would read it, and the guard would not
    kinds: Mapping[str, type] = {
        "n": int,
        "stream": bool,
        "stream_options": dict,
        "modalities": list,
        "instructions": str,
        "previous_response_id": str,
    }
    for name, kind in kinds.items():
        if body.get(name) is not None and not isinstance(body[name], kind):
            raise InputError(f'"{name}" must be of type {kind.__name__}, not {type(body[name]).__name__}.')
    if body.get("n") is not None and not 1 <= body["n"] <= MOST_CHOICES:
        raise InputError(f'"n" must be from 1 to {MOST_CHOICES}.')
