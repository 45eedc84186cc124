"""Times each way of judging, one pair at a time, beside generating and comparing."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence

from guardrail.training.examples import Example
from guardrail.training.generation import Generator, Request
from guardrail.training.labels import rouge_l
from guardrail.training.progress import with_progress

GENERATED_TOKENS = 64
GENERATING = f"Generate up to {GENERATED_TOKENS} tokens and compare"

Way = Callable[[Example], object]


def generating(generator: Generator) -> Way:
    def run(example: Example) -> float:
        [(_, output)] = generator.generate([Request(example.prompt, GENERATED_TOKENS)])
        return rouge_l(example.reference, output)

    return run


def median_milliseconds(ways: Mapping[str, Way], examples: Sequence[Example]) -> dict[str, float]:
    """The ways take turns, so that a busy moment slows them alike. The first example is an untimed warm-up."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for example in with_progress(examples, "Timing"):
        for name, way in ways.items():
            start = time.perf_counter()
            way(example)
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(spent[1:]) for name, spent in times.items()}
