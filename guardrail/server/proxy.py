"""The routes that stand in front of the upstream."""

from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from aiohttp import ClientResponse
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from guardrail.errors import GuardrailError, InputError
from guardrail.server.errors import recorded
from guardrail.server.marks import vetted
from guardrail.server.service import Service
from guardrail.server.upstream import Upstream, headers_of, next_chunk, whole
from openai_guardrail.call import ACTION_HEADER, EVENTS, JSON, Call
from openai_guardrail.gate import Gate
from openai_guardrail.routes import Api

_MOST_INLINE = 8_192  # bytes of a stream that are filtered on the event loop


def proxy_routes(service: Service, upstream: Upstream) -> APIRouter:
    router, proxy = APIRouter(prefix="/v1", tags=["proxy"]), _Proxy(service, upstream)

    @router.post("/chat/completions")
    async def chat_completions(request: Request) -> Response:
        """OpenAI's Chat Completions, guarded."""
        return await proxy.guarded(request, "chat", "chat/completions")

    @router.post("/responses")
    async def responses(request: Request) -> Response:
        """OpenAI's Responses, guarded."""
        return await proxy.guarded(request, "responses", "responses")

    @router.post("/embeddings")
    async def embeddings(request: Request) -> Response:
        return await proxy.untouched(request, "embeddings")

    @router.post("/moderations")
    async def moderations(request: Request) -> Response:
        return await proxy.untouched(request, "moderations")

    @router.get("/models")
    async def models(request: Request) -> Response:
        return await proxy.untouched(request, "models")

    @router.get("/models/{name:path}")
    async def model(request: Request, name: str) -> Response:
        if ".." in name or "%" in name:  # it could climb to a path that is not guarded
            raise InputError('A model\'s name cannot hold ".." or "%".')
        return await proxy.untouched(request, f"models/{name}")

    return router


class _Deferred(Response):
    """Answers from inside a function, so that the upstream call stays open around the answer."""

    def __init__(self, answer: Callable[[Scope, Receive, Send], Awaitable[None]]) -> None:
        super().__init__()
        self._answer = answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._answer(scope, receive, send)


class _Proxy:
    def __init__(self, service: Service, upstream: Upstream) -> None:
        self._service, self._upstream, self._metrics = service, upstream, service.metrics
        self._gate = Gate(service.guard, unseen_context=service.settings.unseen_context, vet=vetted)

    async def untouched(self, request: Request, path: str) -> Response:
        async with self._upstream.call(request, path, await request.body()) as answer:
            return Response(await whole(answer), answer.status, headers_of(answer))

    async def guarded(self, request: Request, api: Api, path: str) -> Response:
        with self._metrics.check_seconds.time():
            call = await self._service.run(self._gate.open, api, await request.body())
        self._metrics.decided(call.decision)
        if call.decision.action == "refuse":
            content_type, content = call.refusal()
            return Response(content, headers={ACTION_HEADER: "refuse"}, media_type=content_type)
        return _Deferred(partial(self._relay, request, path, call))

    async def _relay(self, request: Request, path: str, call: Call, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with self._upstream.call(request, path, call.body) as answer:
                response = await self._response(call, answer)
                if isinstance(response, StreamingResponse):
                    await response.stream_response(send)  # Admission already watches for the client to leave
                else:
                    await response(scope, receive, send)
        finally:
            self._metrics.cut(cut["limit"] for cut in call.reply.cuts())

    async def _response(self, call: Call, answer: ClientResponse) -> Response:
        if not answer.ok:
            return Response(
                await self._service.run(call.failure, await whole(answer)), answer.status, headers_of(answer)
            )
        headers = {**headers_of(answer), ACTION_HEADER: call.decision.action}
        if call.is_stream(headers.pop("content-type", "")):
            return StreamingResponse(self._events(call, answer), answer.status, headers, EVENTS)
        return Response(await self._service.run(call.whole, await whole(answer)), answer.status, headers, JSON)

    async def _events(self, call: Call, answer: ClientResponse) -> AsyncIterator[bytes]:
        may_wait = self._service.redis is not None and call.decision.user is not None
        try:
            while not call.stopped and (chunk := await next_chunk(answer)):
                slow = may_wait or len(chunk) > _MOST_INLINE
                if safe := await self._service.run(call.feed, chunk) if slow else call.feed(chunk):
                    yield safe
            yield await self._service.run(call.end) if may_wait else call.end()
            if not call.reply.complete:
                self._metrics.errors.labels("upstream_failed").inc()
        except GuardrailError as error:  # the status has gone out, so it travels as an event
            yield call.error(str(error), recorded(error, self._metrics)[1])
