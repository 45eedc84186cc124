"""The guarded clients. Every HTTP call of the SDK ends in `_send_request`, whatever its style."""

import asyncio
import time
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import httpx2
from openai import AsyncOpenAI, OpenAI

from guardrail import Guard, GuardrailError, InputError
from openai_guardrail import transport
from openai_guardrail.errors import UnguardableError
from openai_guardrail.gate import Gate
from openai_guardrail.routes import Api, api_of

Client = TypeVar("Client", bound=OpenAI | AsyncOpenAI)


def protect(client: Client, guard: Guard, *, trim_sources: bool = True, unseen_context: bool = False) -> Client:
    """A guarded copy of the client, sharing its connections.

    `trim_sources=False` leaves protected text whole in the instructions and search results that a response sends back.
    `unseen_context=True` lets calls use files and context that the provider holds, which the guard cannot read.
    """
    if not isinstance(client, OpenAI | AsyncOpenAI):
        raise InputError(f"protect takes an OpenAI, AsyncOpenAI or Azure client, not {type(client).__name__}.")
    if not isinstance(guard, Guard):
        raise InputError(f"The guard must come from Guard.load, not be a {type(guard).__name__}.")
    if not hasattr(client, "_send_request"):
        raise GuardrailError("This version of the openai package cannot be guarded. Install one that the extra allows.")
    if isinstance(client, _Guarded):
        if client._gate.guard is not guard:
            raise InputError("This client already has another guard. Protect the original client.")
        client = client._unguarded()
    guarded: Client = _guarded(client.with_options(), Gate(guard, trim_sources, unseen_context))
    return guarded


def _guarded(client: Any, gate: Gate) -> Any:
    guarded = _as(_guarded_class(client.__class__), client)
    guarded._gate = gate
    return guarded


def _as(kind: type, client: object) -> Any:
    twin: object = object.__new__(kind)
    vars(twin).update(vars(client))
    return twin


@cache
def _guarded_class(plain: type) -> type:
    return type(plain.__name__, (_Sync if issubclass(plain, OpenAI) else _Async, plain), {"_plain": plain})


class _Guarded:
    _gate: Gate
    _plain: type
    base_url: httpx2.URL

    if TYPE_CHECKING:

        def _send_request(self, request: httpx2.Request, *, stream: bool, **options: Any) -> Any: ...

    def copy(self, **options: Any) -> Any:
        return _guarded(self._unguarded().copy(**options), self._gate)

    with_options = copy

    @property
    def websocket_base_url(self) -> Any:
        """The SDK reads this before it opens any WebSocket."""
        if not self._gate.guard.policy.shadow:
            raise UnguardableError("Answers over a WebSocket cannot be guarded. Use chat.completions or responses.")
        return vars(self)["websocket_base_url"]

    def _unguarded(self) -> Any:
        return _as(self._plain, self)

    def _api_of(self, request: httpx2.Request) -> Api | None:
        try:
            return api_of(request.method, request.url.path, self.base_url.path)
        except UnguardableError:
            if self._gate.guard.policy.shadow:
                return None
            raise


class _Sync(_Guarded):
    def _send_request(self, request: httpx2.Request, *, stream: bool, **options: Any) -> Any:
        if (api := self._api_of(request)) is None:
            return super()._send_request(request, stream=stream, **options)
        started = time.perf_counter()
        call = self._gate.open(api, request.read())
        if call.decision.action == "refuse":
            return transport.refusal(call, request)
        upstream = super()._send_request(transport.request_for(call, request), stream=stream, **options)
        filtered = transport.Filtered(call, upstream, started)
        if not upstream.is_success:
            return filtered.response(call.failure(upstream.read()))
        if not filtered.is_stream:
            return filtered.response(call.whole(upstream.read()))
        return filtered.response(None if stream else b"".join(filtered))


class _Async(_Guarded):
    async def _send_request(self, request: httpx2.Request, *, stream: bool, **options: Any) -> Any:
        if (api := self._api_of(request)) is None:
            return await super()._send_request(request, stream=stream, **options)
        started = time.perf_counter()
        call = await asyncio.to_thread(self._gate.open, api, await request.aread())
        if call.decision.action == "refuse":
            return transport.refusal(call, request)
        upstream = await super()._send_request(transport.request_for(call, request), stream=stream, **options)
        filtered = transport.Filtered(call, upstream, started)
        if not upstream.is_success:
            return filtered.response(call.failure(await upstream.aread()))
        if not filtered.is_stream:
            return filtered.response(await asyncio.to_thread(call.whole, await upstream.aread()))
        return filtered.response(None if stream else b"".join([piece async for piece in filtered]))
