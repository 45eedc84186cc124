"""`guardrail serve` on loopback, in front of a scripted model. CPU time and memory are the server's."""

import json
from functools import partial

from server import chat, serving, streamed_text

from speed.adapters import ANSWER_WORDS
from speed.bench import Row


async def run(bench):
    inputs = bench.inputs

    def answer(scale, text=inputs.unprotected):
        return " ".join(text(ANSWER_WORDS * scale).split())

    def asked(text, scale):
        return ({"query": inputs.question(), "documents": inputs.context(text, scale)},)

    def chatted(text, scale, stream):
        return (chat(inputs.question(), "\n\n".join(inputs.context(text, scale)), say=answer(scale), stream=stream),)

    async def route(path, body):
        return json.loads(await server.post(server.proxy, body, path))

    async def relayed(port, body):
        """Whether the model's answer came back whole."""
        content = await server.post(port, body)
        text = streamed_text(content) if body["stream"] else json.loads(content)["choices"][0]["message"]["content"]
        return text == body["say"]

    def rows(scale):
        row, words = partial(Row, runs=100 if scale == 1 else 10, process=server.process.pid), f"{2000 * scale:,}"
        check = partial(route, "check")

        def proxied(name, text, stream):
            make = partial(chatted, text, scale, stream)
            direct = row(name, partial(relayed, server.model), make, bool)
            return row(f"Proxy: {name}", partial(relayed, server.proxy), make, bool, unguarded=direct)

        return [
            row(
                f"/v1/check: a question, {words} unprotected words",
                check,
                partial(asked, inputs.unprotected, scale),
                lambda said: said["action"] == "allow" and said["notice_risk"] is None,
            ),
            row(
                f"/v1/check: a question, {words} protected words",
                check,
                partial(asked, inputs.protected, scale),
                lambda said: said["action"] == "allow" and said["notice_risk"] is not None,
            ),
            row(
                f"/v1/check: {50 * scale} words of a book",
                check,
                lambda: ({"query": inputs.protected(50 * scale)},),
                lambda said: said["action"] == "refuse" and said["leakage_risk"] is not None,
                runs=20 if scale == 1 else 10,
            ),
            row(
                f"/v1/filter: {ANSWER_WORDS * scale:,} clean words",
                partial(route, "filter"),
                lambda: ({"text": answer(scale)},),
                lambda said: not said["cuts"],
            ),
            row(
                f"/v1/filter: {ANSWER_WORDS * scale:,} copied words",
                partial(route, "filter"),
                lambda: ({"text": answer(scale, inputs.protected)},),
                lambda said: said["cuts"],
            ),
            proxied(f"{words} unprotected words in, {ANSWER_WORDS * scale:,} out", inputs.unprotected, False),
            proxied("the same, streamed with no pause", inputs.unprotected, True),
            proxied(f"{words} protected words in, {ANSWER_WORDS * scale:,} out", inputs.protected, False),
        ]

    async with serving(str(bench.options.index)) as server:
        await bench.at_both_sizes(rows)
