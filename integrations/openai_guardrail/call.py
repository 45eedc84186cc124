"""One checked call, as bytes in and bytes out. It does no I/O, so any HTTP client or server can drive it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from guardrail import Decision, GuardrailError
from openai_guardrail import wire
from openai_guardrail.chat import ChatReply
from openai_guardrail.errors import UpstreamError
from openai_guardrail.reply import Reply

JSON = "application/json"
EVENTS = "text/event-stream"
ACTION_HEADER = "x-guardrail-action"
# They describe the upstream's bytes, not the filtered ones.
STALE_HEADERS = frozenset({"content-length", "content-encoding", "transfer-encoding", "content-md5", "etag"})


class Call:
    """Send `body` on, unless the action is "refuse". Give a 2xx answer to `whole`, or to `feed` and `end`."""

    def __init__(self, decision: Decision, body: bytes, streamed: bool, reply: Reply) -> None:
        self.decision, self.body, self.reply = decision, body, reply
        self._streamed = streamed
        self._reader = wire.EventReader()
        self._done = wire.DONE if isinstance(reply, ChatReply) else b""

    @property
    def stopped(self) -> bool:
        """The answer is over: close the upstream."""
        return self.reply.stopped

    def refusal(self) -> tuple[str, bytes]:
        """The content type and the body of an ordinary answer that holds the decision's message."""
        if self._streamed:
            return EVENTS, b"".join(map(wire.event, self.reply.refusal_events())) + self._done
        return JSON, wire.dump(self.reply.refusal())

    def is_stream(self, content_type: str) -> bool:
        return EVENTS in content_type or (self._streamed and "json" not in content_type)

    def whole(self, content: bytes) -> bytes:
        with _reading():
            return wire.dump(self.reply.whole(wire.load(content, "The model's answer", UpstreamError)))

    def failure(self, content: bytes) -> bytes:
        """The body of an error response: the same bytes, unless they copy a protected text."""
        try:
            error: object = json.loads(content)
        except (ValueError, RecursionError):
            error = content.decode(errors="replace")
        safe = self.reply.safe_error(error)
        if safe == error:
            return content
        return safe.encode(errors="replace") if isinstance(safe, str) else wire.dump(safe)

    def feed(self, chunk: bytes) -> bytes:
        with _reading():
            return b"".join(self._events(chunk))

    def end(self) -> bytes:
        """For a stream that ended without a transport error. If it broke off, the held text is dropped."""
        rest = self.feed(b"\n\n")
        if self.reply.complete:
            return rest
        return rest + self.error("The model's stream ended before its answer did.", "upstream_failed")

    def error(self, message: str, code: str) -> bytes:
        return wire.event(self.reply.error(message, code))

    def _events(self, chunk: bytes) -> Iterator[bytes]:
        for are_json, group in groupby(self._reader.feed(chunk), _is_json):
            if self.stopped:
                return
            if are_json:
                events = (wire.load(data or b"", "An event of the model's stream", UpstreamError) for data in group)
                yield from map(wire.event, self.reply.feed_all(events))
                if self.stopped:
                    yield self._done
                continue
            for data in group:
                if data is None:
                    yield wire.KEEP_ALIVE
                else:
                    yield from map(wire.event, self.reply.finish())
                    yield wire.DONE


def _is_json(data: bytes | None) -> bool:
    return data is not None and not data.startswith(b"[DONE]")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except GuardrailError:
        raise
    except (AttributeError, LookupError, TypeError, RecursionError) as error:
        raise UpstreamError(f"The model's answer has a shape that the guard does not know: {error!r}") from error
