"""The output filter, with 2,000 words of protected context and a daily allowance."""

import time
from functools import partial
from itertools import count

from guardrail import Guard, Passage
from speed.bench import Row
from speed.report import Sample, figure, percentile_99, print_table

ANSWER_WORDS = 300
CHUNK = 4  # characters: about one token


def chunks(answer):
    return [answer[at : at + CHUNK] for at in range(0, len(answer), CHUNK)]


def whole(guard, answer, decision):
    return guard.filter(answer, decision).text != answer


def streamed(guard, answer, decision):
    return "".join(guard.filter_stream(chunks(answer), decision)) != answer


async def streamed_async(guard, answer, decision):
    async def arriving():
        for chunk in chunks(answer):
            yield chunk

    return "".join([text async for text in guard.afilter_stream(arriving(), decision)]) != answer


def chunk_by_chunk(guard, answer, decision):
    """For each chunk, its sample and whether more than one word was then held back."""
    output, waiting = guard.output_filter(decision), ""
    for chunk in chunks(answer):
        start = time.perf_counter()
        safe = output.feed(chunk)
        spent = 1000 * (time.perf_counter() - start)
        waiting = "" if output.cuts else (waiting + chunk)[len(safe) :]
        yield Sample(spent, 0, 0), len(waiting.split()) > 1


async def run(bench):
    guard, inputs, users = Guard.load(bench.options.index, lazy=True), bench.inputs, count()
    answers = {"clean": (inputs.unprotected, False), "all copied": (inputs.protected, True)}

    def answered(text, words):
        marked = [Passage(chunk, {"guardrail_rights": "restricted"}) for chunk in inputs.context(inputs.unprotected)]
        return text(words), guard.check("", marked, user=f"user {next(users)}")  # an empty query runs no model

    await bench.at_both_sizes(
        lambda scale: [
            Row(
                f"{name}: {ANSWER_WORDS * scale:,} words, {kind}",
                partial(way, guard),
                partial(answered, text, ANSWER_WORDS * scale),
                cut.__eq__,
                100 if scale == 1 else 15,
            )
            for name, way in {"filter": whole, "filter_stream": streamed, "afilter_stream": streamed_async}.items()
            for kind, (text, cut) in answers.items()
        ]
    )
    lines = []
    for kind, (text, cut) in answers.items():
        runs = [chunk_by_chunk(guard, *answered(text, ANSWER_WORDS)) for _ in range(bench.runs(50))]
        samples, late = zip(*(chunk for chunks in runs for chunk in chunks), strict=True)
        times = sum(sample.wall for sample in samples) / len(samples), percentile_99(samples)
        lines.append([kind, *map(figure, times), f"{len(late):,}", "" if cut else f"{sum(late) / len(late):.2%}"])
    print_table((f"One chunk of {CHUNK} characters", "mean", "99th percentile", "runs", "over one word held"), lines)
