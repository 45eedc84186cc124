"""The openai adapter. The model is a mock transport, so the figures hold no network time."""

import json
from functools import partial

import httpx2
from openai import AsyncOpenAI, OpenAI

from openai_guardrail import protect
from speed.adapters import SCRIPT, compare


def model(request):
    chat = request.url.path.endswith("completions")
    if b'"stream":true' in request.content:
        return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=events(chat))
    if chat:
        return httpx2.Response(200, json={"choices": [{"message": {"role": "assistant", "content": SCRIPT.answer}}]})
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": SCRIPT.answer}]}
    return httpx2.Response(200, json={"id": "resp_1", "output": [message]})


def events(chat):
    if chat:
        sent = [{"choices": [{"index": 0, "delta": {"content": word}}]} for word in SCRIPT.words()]
        sent.append({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]})
    else:
        sent = [{"type": "response.output_text.delta", "delta": word} for word in SCRIPT.words()]
        sent.append({"type": "response.output_text.done", "text": "".join(SCRIPT.words())})
        sent.append({"type": "response.completed", "response": {"id": "resp_1", "output": []}})
    return (f"data: {json.dumps(event)}\n\n".encode() for event in sent)


def create(api, client, question, **options):
    if api == "Responses":
        return client.responses.create(model="m", input=SCRIPT.messages(question), **options)
    return client.chat.completions.create(model="m", messages=SCRIPT.messages(question), **options)


def text_of(api, response):
    return response.output_text if api == "Responses" else response.choices[0].message.content


def whole(api, client, question):
    return text_of(api, create(api, client, question))


async def whole_async(api, client, question):
    return text_of(api, await create(api, client, question))


def streamed(api, client, question):
    stream = create(api, client, question, stream=True)
    if api == "Responses":
        return "".join(getattr(event, "delta", "") for event in stream)
    return "".join(choice.delta.content or "" for chunk in stream for choice in chunk.choices)


def shapes(guard):
    options, transport = {"api_key": "unused", "base_url": "http://model.invalid/v1"}, httpx2.MockTransport(model)
    client = OpenAI(**options, http_client=httpx2.Client(transport=transport))
    async_client = AsyncOpenAI(**options, http_client=httpx2.AsyncClient(transport=transport))
    for api in ("Chat Completions", "Responses"):
        for name, plain, way in (
            ("sync", client, whole),
            ("async", async_client, whole_async),
            ("stream", client, streamed),
        ):
            yield f"{api}: {name}", plain, protect(plain, guard), partial(way, api)


async def run(bench):
    await compare(bench, shapes)
