"""The one server that calls are sent on to."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import aiohttp
from fastapi import Request
from yarl import URL

from guardrail.server.settings import Settings
from openai_guardrail import UpstreamError, wire
from openai_guardrail.call import STALE_HEADERS

_CONNECT_SECONDS = 10
_IDLE_SECONDS = 4  # under uvicorn's 5, so that no call goes down a connection that is being closed
_PER_HOP = {"connection", "keep-alive", "te", "trailer", "upgrade", "proxy-authorization", "proxy-authenticate"}
_NOT_SENT = {*_PER_HOP, *STALE_HEADERS, "host", "accept-encoding", "cookie", "expect", "origin"}
_NOT_RETURNED = {*_PER_HOP, *STALE_HEADERS, "date", "server", "set-cookie", "alt-svc"}


class Upstream:
    def __init__(self, url: str, settings: Settings) -> None:
        base = URL(url)
        self._base = base.with_path(base.path.rstrip("/") or "/v1", keep_query=True)
        self._settings = settings
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    @asynccontextmanager
    async def call(self, request: Request, path: str, body: bytes) -> AsyncIterator[aiohttp.ClientResponse]:
        """Leaving the block closes an unfinished call, which tells the upstream to stop generating."""
        url = (self._base / path).with_query([*request.query_params.multi_items()]).update_query(self._base.query)
        with _reaching():
            response = await self._connected().request(
                request.method, url, data=body or None, headers=self._headers(request), allow_redirects=False
            )
        async with response:
            if 300 <= response.status < 400:  # a client would follow it, around the guard
                raise UpstreamError("The upstream answered with a redirect. Give the proxy the final URL.")
            yield response

    def _connected(self) -> aiohttp.ClientSession:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS, sock_read=self._settings.timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session

    def _headers(self, request: Request) -> dict[str, str]:
        headers = {name: value for name, value in request.headers.items() if name not in _NOT_SENT}
        headers["content-type"] = "application/json"
        if self._settings.api_key:  # it is ours, not the upstream's
            del headers["authorization"]
        if self._settings.upstream_key:
            headers["authorization"] = f"Bearer {self._settings.upstream_key}"
        return headers


def headers_of(response: aiohttp.ClientResponse) -> dict[str, str]:
    pairs = ((name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in response.raw_headers)
    return {name: value for name, value in pairs if name not in _NOT_RETURNED}


async def next_chunk(response: aiohttp.ClientResponse) -> bytes:
    """Empty at the end."""
    with _reaching():
        return await response.content.readany()


async def whole(response: aiohttp.ClientResponse) -> bytes:
    content = bytearray()
    while chunk := await next_chunk(response):
        content += chunk
        if len(content) > wire.MOST_BYTES:
            raise UpstreamError(f"The upstream's answer is over the limit of {wire.MOST_BYTES:,} bytes.")
    return bytes(content)


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, OSError) as error:  # their messages hold the upstream's URL
        raise UpstreamError(f"The call to the upstream failed: {type(error).__name__}.") from error
