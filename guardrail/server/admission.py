"""Who may call, how much and how many at once. A call whose client leaves is cancelled."""

import asyncio
import hmac
from urllib.parse import urlsplit

from fastapi import Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from guardrail.server.errors import error_response
from guardrail.server.metrics import Metrics
from guardrail.server.settings import Settings, is_loopback

_OPEN = ("/health", "/ready", "/docs", "/openapi.json")
_BODY_SECONDS = 60
_LEFT = 499  # the status counted for a client that left first


class Admission:
    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app, self._settings, self._metrics = app, settings, metrics
        self._in_flight = 0
        metrics.in_flight.set_function(lambda: self._in_flight)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reading = scope.get("method") == "GET"
        if scope["type"] != "http" or (reading and scope["path"] in _OPEN):
            await self._app(scope, receive, send)
            return
        exchange, headers = _Exchange(receive, send), Headers(scope=scope)
        try:
            if denial := self._stranger(headers):
                await denial(scope, receive, exchange.send)
            elif reading and scope["path"] == "/metrics":  # it matters most when the queue is full
                await self._app(scope, receive, exchange.send)
            elif denial := self._excess(headers):
                await denial(scope, receive, exchange.send)
            else:
                await self._admit(scope, exchange)
        finally:
            self._metrics.requests.labels(getattr(scope.get("route"), "path", "none"), exchange.status).inc()

    def _stranger(self, headers: Headers) -> Response | None:
        if key := self._settings.api_key:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            given = token.strip() if scheme.lower() == "bearer" else ""
            if hmac.compare_digest(given.encode(), key.encode()):
                return None
            message = "Give the proxy's API key as a bearer token."
            return error_response(401, "invalid_api_key", message, {"www-authenticate": "Bearer"})
        # Without a key, any web page open on this machine could call it.
        if _is_local(f"//{headers.get('host', 'localhost')}") and _is_local(headers.get("origin", "//localhost")):
            return None
        return error_response(403, "not_local", "Without an API key, the Host and Origin must be loopback addresses.")

    def _excess(self, headers: Headers) -> Response | None:
        if int(headers.get("content-length", 0)) > self._settings.max_body:
            return self._too_large()
        if self._in_flight >= self._settings.max_requests:
            message = f"The guard is busy with {self._in_flight} calls. Try again."
            return error_response(429, "queue_full", message, {"retry-after": "1"})
        return None

    def _too_large(self) -> Response:
        return error_response(413, "too_large", f"The body is over the limit of {self._settings.max_body:,} bytes.")

    async def _admit(self, scope: Scope, exchange: "_Exchange") -> None:
        self._in_flight += 1
        try:
            app = await self._read(exchange)
            if app:
                await exchange.run(app, scope)
        finally:
            self._in_flight -= 1

    async def _read(self, exchange: "_Exchange") -> ASGIApp | None:
        """Reads the body, and gives what should answer it: nothing, if the client has left."""
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                while (message := await exchange.from_client())["type"] == "http.request":
                    exchange.body += message.get("body", b"")
                    if len(exchange.body) > self._settings.max_body:
                        return self._too_large()
                    if not message.get("more_body"):
                        return self._app
        except TimeoutError:
            return error_response(408, "slow_body", f"The body took over {_BODY_SECONDS} seconds to arrive.")
        return None


class _Exchange:
    def __init__(self, receive: Receive, send: Send) -> None:
        self.from_client, self._to_client = receive, send
        self.body, self.status = bytearray(), _LEFT
        self._delivered = self._answered = False

    async def run(self, app: ASGIApp, scope: Scope) -> None:
        work = asyncio.ensure_future(app(scope, self._receive, self.send))
        watch = asyncio.create_task(self._cancel_on_leaving(work))
        try:
            await work
        except asyncio.CancelledError:
            if not watch.done():  # the server is cancelling this call itself
                raise
        finally:
            watch.cancel()

    async def send(self, message: Message) -> None:
        self.status = message.get("status", self.status)
        self._answered = message["type"] == "http.response.body" and not message.get("more_body")
        await self._to_client(message)

    async def _receive(self) -> Message:
        if self._delivered:
            await asyncio.Event().wait()
        body, self.body, self._delivered = bytes(self.body), bytearray(), True
        return {"type": "http.request", "body": body}

    async def _cancel_on_leaving(self, work: asyncio.Future[None]) -> None:
        while (await self.from_client())["type"] != "http.disconnect":
            pass
        if not self._answered:
            work.cancel()


def _is_local(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False
