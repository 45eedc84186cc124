"""The proxy on loopback, in front of a scripted model.

    python benchmarks/server.py streams | memory
    python benchmarks/server.py batching [--device cuda]

The caller, `guardrail serve` and the model are three processes on one machine. benchmarks/speed times single calls.
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from typing import Any

import aiohttp
import psutil
from aiohttp import web

from guardrail import Guard, Index
from guardrail.demo.works import sample_works

STORY = sample_works()["story"].text
CONTEXT = " ".join(f"Locker {n} is on floor {n % 7} and its spare key hangs at desk {n * 3}." for n in range(20))
ANSWER = "Locker nine is on the second floor, and you can collect its spare key from the desk beside the lift. " * 5
CALLERS = 32

Json = dict[str, Any]


async def scripted(request: web.Request) -> web.StreamResponse:
    """Says what the request's `say` field holds, a word every `pause` seconds."""
    body = await request.json()
    text = body.get("say", ANSWER)
    if request.path.endswith("responses"):
        message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        return web.json_response({"id": f"resp_{time.monotonic_ns()}", "output": [message]})
    if not body.get("stream"):
        return web.json_response({"choices": [{"index": 0, "message": {"role": "assistant", "content": text}}]})
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    for word in text.split():
        chunk = {"choices": [{"index": 0, "delta": {"content": f" {word}"}}]}
        await response.write(f"data: {json.dumps(chunk)}\n\n".encode())
        if pause := body.get("pause"):
            await asyncio.sleep(pause)
    await response.write(b"data: [DONE]\n\n")
    return response


def run_model(port: int) -> None:
    app = web.Application(client_max_size=2**24)
    app.router.add_post("/v1/{path:.*}", scripted)
    web.run_app(app, host="127.0.0.1", port=port, print=None, backlog=1024)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Bench:
    def __init__(self, session: aiohttp.ClientSession, model: int, proxy: int, process: psutil.Process) -> None:
        self.session, self.model, self.proxy, self.process = session, model, proxy, process

    async def post(self, port: int, body: Json, path: str = "chat/completions") -> bytes:
        async with self.session.post(f"http://127.0.0.1:{port}/v1/{path}", json=body) as response:
            response.raise_for_status()
            return await response.read()


@asynccontextmanager
async def serving(index: str) -> AsyncIterator[Bench]:
    ports = free_port(), free_port()
    model = multiprocessing.get_context("spawn").Process(target=run_model, args=ports[:1], daemon=True)
    model.start()
    options = ["serve", "--index", index, "--upstream", f"http://127.0.0.1:{ports[0]}/v1", "--port", str(ports[1])]
    with subprocess.Popen([sys.executable, "-c", "from guardrail.cli import main; main()", *options]) as proxy:
        try:
            async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
                bench = Bench(session, *ports, psutil.Process(proxy.pid))
                while proxy.poll() is None:
                    with suppress(aiohttp.ClientError):
                        await bench.post(bench.proxy, chat("Hello"))
                        break
                    await asyncio.sleep(0.2)
                yield bench
        finally:
            proxy.terminate()


def chat(query: str, context: str = CONTEXT, **fields: Any) -> Json:
    return {"messages": [{"role": "system", "content": context}, {"role": "user", "content": query}], **fields}


def streamed_text(content: bytes) -> str:
    *events, done = content.decode().split("\n\n")[:-1]
    chunks = [json.loads(event.removeprefix("data: ")) for event in events]
    text = "".join(choice["delta"].get("content", "") for chunk in chunks for choice in chunk.get("choices", []))
    return text.strip() if done == "data: [DONE]" else "broken off"


async def streams(bench: Bench, guard: Guard) -> None:
    """Each stream has words of its own, and every fourth also recites a protected story."""
    said = [" ".join(f"s{number}w{at}" for at in range(100)) for number in range(200)]
    said = [f"{text} {' '.join(STORY.split()[:60])}" if at % 4 == 0 else text for at, text in enumerate(said)]
    calls = [bench.post(bench.proxy, chat("Hello", stream=True, say=text, pause=0.03)) for text in said]
    start, running, most = time.perf_counter(), asyncio.gather(*calls), 0
    while not running.done():
        async with bench.session.get(f"http://127.0.0.1:{bench.proxy}/metrics") as page:
            most = max(most, int(float((await page.text()).split("\nguardrail_requests_in_flight ")[1].split()[0])))
        await asyncio.sleep(0.2)
    seconds = time.perf_counter() - start
    right = sum(streamed_text(got) == guard.filter(text).text for got, text in zip(await running, said, strict=True))
    print(
        f"{right} of 200 streams exactly right, {most} open at once, in {seconds:.1f} s (the longest is paced to 4.8 s)"
    )


async def memory(bench: Bench, requests: int = 100_000) -> None:
    def call(number: int) -> Awaitable[bytes]:
        query, user = f"Where is locker {number}?", f"user-{number % 1000}"
        if number % 100 == 0:  # runs the model, is cut, and spends an allowance
            return bench.post(bench.proxy, chat(query, STORY, say=STORY, user=user))
        if number % 10 == 1:
            return bench.post(bench.proxy, {"input": chat(query)["messages"], "user": user}, "responses")
        return bench.post(bench.proxy, chat(query, stream=number % 10 == 2, say="On the second floor.", user=user))

    # Stored Responses turns grow to a fixed cap. Reach it first, so that any growth after it is a leak.
    image = {"type": "input_image", "image_url": "A" * 2000}
    filler = {"input": [{"role": "user", "content": [image] * 20}]}
    print(f"at the start: {bench.process.memory_info().rss / 2**20:.0f} MiB")
    await in_parallel(lambda _: bench.post(bench.proxy, filler, "responses"), range(1700))
    start = time.perf_counter()
    for done in range(0, requests, requests // 10):
        await in_parallel(call, range(done, done + requests // 10))
        print(f"{done + requests // 10:7,} requests: {bench.process.memory_info().rss / 2**20:.0f} MiB", flush=True)
    print(f"{requests / (time.perf_counter() - start):.0f} requests a second, from {CALLERS} callers")


async def in_parallel(call: Callable[[int], Awaitable[bytes]], numbers: range) -> None:
    waiting = iter(numbers)

    async def caller() -> None:
        for number in waiting:
            await call(number)

    await asyncio.gather(*(caller() for _ in range(CALLERS)))


def batching(index: str, device: str | None) -> None:
    """Checks that all need the request judge, on the proxy's own guard. A number keeps each from being remembered."""
    from guardrail.server.service import Service
    from guardrail.server.settings import Settings

    rows = files("guardrail.training").joinpath("data/validation/voices.jsonl").read_text(encoding="utf-8").splitlines()
    usual = random.Random(0).sample([text for row in rows if "{" not in (text := json.loads(row)["text"])], 96)
    mixed = [f"{query} {CONTEXT[: 100 * (at % 12)]}" if at % 5 == 0 else query for at, query in enumerate(usual)]
    batched = Service.load(Settings(index=index, device=device)).guard
    single, numbers = Guard.load(index, device=device), iter(range(1000, 10**6))

    def rate(guard: Guard, queries: list[str], callers: int) -> float:
        fresh = [f"{next(numbers)}. {query}" for query in queries]
        with ThreadPoolExecutor(callers) as pool:
            start = time.perf_counter()
            list(pool.map(lambda query: guard.check(query, [STORY]), fresh))
            return len(fresh) / (time.perf_counter() - start)

    for name, queries in (("short requests", usual), ("every fifth up to 250 words long", mixed)):
        ways = (single, 1), (batched, 1), (batched, 4), (batched, CALLERS)
        # The ways take turns on each slice, so that noise falls on all alike.
        slices = [queries[at : at + CALLERS] for at in range(0, len(queries), CALLERS)] * 3
        rounds = [[rate(guard, some, callers) for guard, callers in ways] for some in slices]
        base, *rates = map(statistics.harmonic_mean, zip(*rounds, strict=True))
        gains = [
            f"{callers} callers {own:.0f} ({own / base:.2f}x)"
            for (_, callers), own in zip(ways[1:], rates, strict=True)
        ]
        print(f"{name}, checks a second: one at a time {base:.0f}; batching with {', '.join(gains)}", flush=True)


async def through_the_proxy(names: list[str], index: str) -> None:
    async with serving(index) as bench:
        for name in names:
            if name == "streams":
                await streams(bench, Guard.load(index, lazy=True))
            else:
                await memory(bench)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="+", choices=["streams", "memory", "batching"])
    parser.add_argument("--device")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with Index.open(folder, create=True) as index:
            index.add_many(sample_works().values())
        if served := [name for name in arguments.names if name != "batching"]:
            asyncio.run(through_the_proxy(served, folder))
        if "batching" in arguments.names:
            batching(folder, arguments.device)


if __name__ == "__main__":
    main()
