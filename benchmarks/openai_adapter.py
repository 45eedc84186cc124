"""What the openai adapter adds to a call, beyond the guard's own work: `python benchmarks/openai_adapter.py`.

The model is a mock transport, so the figures hold no network time.
"""

import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import httpx2
from openai import AsyncOpenAI, OpenAI

from guardrail import Guard, Index
from guardrail.demo.works import sample_works
from openai_guardrail import protect

ROUNDS = 500
QUERY = "Why did the clock stop?"
CONTEXT = "\n\n".join(work.text for work in sample_works().values())
MESSAGES = [{"role": "system", "content": CONTEXT}, {"role": "user", "content": QUERY}]
ANSWER = "It stopped because something small had crept inside the works and gone to sleep there overnight."


class Model:
    words_sent = 0

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        chat = request.url.path.endswith("completions")
        if b'"stream":true' in request.content:
            return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=self.events(chat))
        if chat:
            return httpx2.Response(200, json={"choices": [{"message": {"role": "assistant", "content": ANSWER}}]})
        message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
        return httpx2.Response(200, json={"id": "resp_1", "output": [message]})

    def events(self, chat: bool) -> Iterator[bytes]:
        for self.words_sent, word in enumerate(ANSWER.split(), 1):
            event: dict[str, Any] = {"type": "response.output_text.delta", "delta": f" {word}"}
            event = {"choices": [{"index": 0, "delta": {"content": f" {word}"}}]} if chat else event
            yield f"data: {json.dumps(event)}\n\n".encode()


def call(client: Any, api: str, **options: Any) -> Any:
    if api == "chat":
        return client.chat.completions.create(model="m", messages=MESSAGES, **options)
    return client.responses.create(model="m", input=MESSAGES, **options)


async def medians(steps: list[Callable[[], Any]]) -> list[float]:
    """Milliseconds. The steps take turns, so that noise falls on all alike."""
    times: list[list[float]] = [[] for _ in steps]
    for _ in range(ROUNDS):
        for step, own in zip(steps, times, strict=True):
            start = time.perf_counter()
            if isinstance(result := step(), Awaitable):
                await result
            own.append(1000 * (time.perf_counter() - start))
    return [statistics.median(own) for own in times]


def words_before_the_first(client: OpenAI, api: str, model: Model) -> int:
    with call(client, api, stream=True) as stream:
        next(item for item in stream if (item.choices[0].delta.content if api == "chat" else item.delta).strip())
    return model.words_sent


async def measure(guard: Guard, plain: OpenAI | AsyncOpenAI, api: str) -> None:
    guarded = protect(plain, guard)
    bare, own, whole = await medians(
        [
            lambda: call(plain, api),
            lambda: guard.filter(ANSWER, guard.check(QUERY, history=MESSAGES[:1])),
            lambda: call(guarded, api),
        ]
    )
    print(
        f"{api:9} {type(plain).__name__:11}  SDK {bare:.2f} ms, check and filter {own:.2f} ms, "
        f"guarded call {whole:.2f} ms: the adapter adds {whole - bare - own:.2f} ms"
    )


async def main() -> None:
    model = Model()
    options: dict[str, Any] = {"api_key": "unused", "base_url": "http://model.invalid/v1"}
    client = OpenAI(**options, http_client=httpx2.Client(transport=httpx2.MockTransport(model)))
    async_client = AsyncOpenAI(**options, http_client=httpx2.AsyncClient(transport=httpx2.MockTransport(model)))
    with tempfile.TemporaryDirectory() as folder, Index.open(folder, create=True) as index:
        index.add_many(sample_works().values())
        guard = Guard.load(index)
        print(f"{len(CONTEXT.split())} words of protected context, median of {ROUNDS} calls")
        for api in ("chat", "responses"):
            await measure(guard, client, api)
            await measure(guard, async_client, api)
            plain, guarded = (words_before_the_first(one, api, model) for one in (client, protect(client, guard)))
            print(f"{api:9} the first word arrives {guarded - plain} word later")


if __name__ == "__main__":
    asyncio.run(main())
