"""JSON and server-sent events, to and from bytes."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from guardrail import GuardrailError
from openai_guardrail.errors import UpstreamError

Json = dict[str, Any]

DONE = b"data: [DONE]\n\n"
KEEP_ALIVE = b": keep-alive\n\n"
MOST_BYTES = 256 * 2**20  # of one answer or one event; generated images travel inside them

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def dump(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


def load(content: bytes, what: str, error: type[Exception], build: Callable[[Any], Json] | None = None) -> Json:
    try:
        value = json.loads(content, object_pairs_hook=build)
    except GuardrailError:
        raise
    except ValueError:
        raise error(f"{what} is not valid JSON.") from None
    except RecursionError:
        raise error(f"{what} is nested too deeply.") from None
    if not isinstance(value, dict):
        raise error(f"{what} must be a JSON object, not {type(value).__name__}.")
    return value


def event(data: Json) -> bytes:
    """Responses events are named after their type. Chat chunks have neither."""
    name = f"event: {data['type']}\n".encode() if "type" in data else b""
    return b"%bdata: %b\n\n" % (name, dump(data))


class EventReader:
    """Gives the data of each event, however the bytes are split, and None for each comment."""

    def __init__(self) -> None:
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._size = 0
        self._after_return = False

    def feed(self, chunk: bytes) -> Iterator[bytes | None]:
        if not chunk:
            return
        pieces = (chunk.removeprefix(b"\n") if self._after_return else chunk).splitlines(keepends=True)
        self._after_return = chunk.endswith(b"\r")
        for piece in pieces:
            self._size += len(piece)
            if self._size > MOST_BYTES:
                raise UpstreamError(f"An event of the model's stream is over the limit of {MOST_BYTES:,} bytes.")
            self._line.append(piece)
            if piece.endswith((b"\n", b"\r")):
                line, self._line = b"".join(self._line).rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf"), []
                yield from self._read(line)

    def _read(self, line: bytes) -> Iterator[bytes | None]:
        if line.startswith(b"data:"):
            self._data.append(line[5:])
        elif line.startswith(b":"):
            yield None
        elif not line:
            data, self._data, self._size = b"\n".join(self._data).strip(), [], 0
            if data:
                yield data
