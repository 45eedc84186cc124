import asyncio
import json

import httpx2
import pytest
from fake_openai import scripted, sse
from openai import AsyncOpenAI, OpenAI

from openai_guardrail import protect


class Model:
    """Stands behind a mock transport, and keeps what it was sent."""

    def __init__(self):
        self.text, self.parts = "At nine.", {}
        self.script = None  # instead of the text: a response, a JSON body, or a list of events, bytes and errors
        self.requests, self.streams = [], []

    @property
    def bodies(self):
        return [json.loads(request.content) for request in self.requests]

    def __call__(self, request, library=httpx2):
        self.requests.append(request)
        reply = self.script
        if reply is None:
            reply = scripted(request.url.path, json.loads(request.content), self.text, **self.parts)
        if isinstance(reply, dict):
            return library.Response(200, json=reply, headers={"x-request-id": "req_1"})
        if not isinstance(reply, list):
            return reply

        class Body(library.SyncByteStream, library.AsyncByteStream):
            sent, closed, size = 0, False, len(reply)

            def __iter__(self):
                for event in reply:
                    if isinstance(event, Exception):
                        raise event
                    self.sent += 1
                    yield event if isinstance(event, bytes) else next(sse([event]))

            async def __aiter__(self):
                for piece in self:
                    yield piece

            def close(self):
                self.closed = True

            async def aclose(self):
                self.closed = True

        self.streams.append(Body())
        return library.Response(200, headers={"content-type": "text/event-stream"}, stream=self.streams[-1])

    def client(self, kind=OpenAI, library=httpx2, **options):
        http = library.AsyncClient if issubclass(kind, AsyncOpenAI) else library.Client
        transport = library.MockTransport(lambda request: self(request, library))
        place = {} if "azure_endpoint" in options else {"base_url": "http://model.invalid/v1"}
        return kind(**{"api_key": "k", "max_retries": 0, **place, **options}, http_client=http(transport=transport))


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def client(model, guard):
    return protect(model.client(), guard)


class Shape:
    """One way to call: an API, streamed or not, sync or async."""

    def __init__(self, api, stream, kind):
        self.api, self.stream, self.kind = api, stream, kind
        self.field = "messages" if api == "chat" else "input"

    def raw(self, client, messages, **options):
        """Every byte that the caller can get."""
        resource = client.chat.completions if self.api == "chat" else client.responses
        call = resource.with_streaming_response.create(
            model="m", stream=self.stream, **{self.field: messages}, **options
        )

        async def read():
            async with call as response:
                return await response.text()

        if self.kind is AsyncOpenAI:
            return asyncio.run(read())
        with call as response:
            return response.text()

    def result(self, client, messages, **options):
        """The final object, which for a stream the SDK's helper puts together."""
        resource = client.chat.completions if self.api == "chat" else client.responses
        call = (resource.stream if self.stream else resource.create)(model="m", **{self.field: messages}, **options)
        final = "get_final_completion" if self.api == "chat" else "get_final_response"

        async def read():
            if not self.stream:
                return await call
            async with call as stream:
                return await getattr(stream, final)()

        if self.kind is AsyncOpenAI:
            return asyncio.run(read())
        if not self.stream:
            return call
        with call as stream:
            return getattr(stream, final)()

    def text(self, result):
        return result.choices[0].message.content if self.api == "chat" else result.output_text

    def arguments(self, result):
        if self.api == "chat":
            return [call.function.arguments for call in result.choices[0].message.tool_calls]
        return [item.arguments for item in result.output if item.type == "function_call"]


SHAPES = [
    (api, stream, kind) for api in ("chat", "responses") for stream in (False, True) for kind in (OpenAI, AsyncOpenAI)
]


@pytest.fixture(params=SHAPES, ids=lambda shape: f"{shape[0]}-{'stream' if shape[1] else 'whole'}-{shape[2].__name__}")
def shape(request):
    return Shape(*request.param)


@pytest.fixture
def shaped(shape, model, guard):
    """A guarded client for the shape."""
    return protect(model.client(shape.kind), guard)
