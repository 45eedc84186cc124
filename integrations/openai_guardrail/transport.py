"""A checked call as HTTP requests and responses."""

import time
from collections.abc import AsyncIterator, Iterator
from datetime import timedelta

import httpx2

from openai_guardrail.call import ACTION_HEADER, STALE_HEADERS, Call


def request_for(call: Call, request: httpx2.Request) -> httpx2.Request:
    if call.body is request.content:
        return request
    headers = [(name, value) for name, value in request.headers.multi_items() if name != "content-length"]
    # Its own class, as the SDK also takes clients of the older httpx.
    return type(request)(request.method, request.url, headers=headers, content=call.body, extensions=request.extensions)


def refusal(call: Call, request: httpx2.Request) -> httpx2.Response:
    content_type, content = call.refusal()
    headers = {"content-type": content_type, ACTION_HEADER: call.decision.action}
    response = httpx2.Response(200, headers=headers, content=content, request=request)
    response.elapsed = timedelta(0)
    return response


class Filtered(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """`response` stands in for the upstream's, of which the caller gets no byte unfiltered."""

    def __init__(self, call: Call, upstream: httpx2.Response, started: float) -> None:
        self._call, self._upstream, self._started = call, upstream, started
        self.is_stream = call.is_stream(upstream.headers.get("content-type", ""))
        self._pieces: AsyncIterator[bytes] | None = None

    def response(self, content: bytes | None = None) -> httpx2.Response:
        upstream = self._upstream
        headers = [(name, value) for name, value in upstream.headers.raw if name.lower().decode() not in STALE_HEADERS]
        response = httpx2.Response(
            upstream.status_code,
            headers=[*headers, (ACTION_HEADER.encode(), self._call.decision.action.encode())],
            content=content,
            stream=self if content is None else None,
            request=upstream.request,
            extensions={name: value for name, value in upstream.extensions.items() if name != "network_stream"},
        )
        response.elapsed = timedelta(seconds=time.perf_counter() - self._started)
        return response

    def __iter__(self) -> Iterator[bytes]:
        try:
            for chunk in self._upstream.iter_bytes():
                safe = self._call.feed(chunk)
                if self._call.stopped:
                    self.close()
                    yield safe
                    return
                yield safe
            yield self._call.end()
        finally:
            self.close()

    def __aiter__(self) -> AsyncIterator[bytes]:
        # After the last event the SDK iterates again, to drain the connection for reuse.
        self._pieces = self._pieces or self._filter()
        return self._pieces

    async def _filter(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._upstream.aiter_bytes():
                safe = self._call.feed(chunk)
                if self._call.stopped:
                    await self.aclose()
                    yield safe
                    return
                yield safe
            yield self._call.end()
        except Exception:
            await self.aclose()
            raise

    def close(self) -> None:
        self._upstream.close()

    async def aclose(self) -> None:
        await self._upstream.aclose()
