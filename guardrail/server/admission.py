"""Who may call, how much and how many at once."""

import asyncio
import hmac
from urllib.parse import urlsplit

from fastapi import Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from guardrail.server.errors import error_response
from guardrail.server.exchange import Exchange
from guardrail.server.metrics import Metrics
from guardrail.server.settings import Settings, is_loopback

_OPEN = ("/health", "/ready", "/docs", "/openapi.json")
_BODY_SECONDS = 60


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
        exchange, headers = Exchange(receive, send), Headers(scope=scope)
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

    async def _admit(self, scope: Scope, exchange: Exchange) -> None:
        self._in_flight += 1
        try:
            app = await self._read(exchange)
            if app:
                await exchange.run(app, scope)
        finally:
            self._in_flight -= 1

    async def _read(self, exchange: Exchange) -> ASGIApp | None:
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


def _is_local(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False
