import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from guardrail.text.recent import Recent
from guardrail.types import Match, Work


class Upper:
    def __init__(self):
        self.asked = []

    def __call__(self, texts):
        self.asked += texts
        return [text.upper() for text in texts]


def test_a_text_is_worked_out_once_for_each_version():
    recent, upper = Recent(1 << 20), Upper()
    assert recent.of(["a", "b", "a"], 1, upper) == ["A", "B", "A"]
    assert recent.of(["b", "\ud800", "\ud801"], 1, upper) == ["B", "\ud800", "\ud801"]
    assert recent.of(["b"], 2, upper) == ["B"]
    assert upper.asked == ["a", "b", "\ud800", "\ud801", "b"]


def test_a_text_in_use_outlasts_the_others():
    recent, upper = Recent(10_000), Upper()
    for number in [*range(100), 0]:
        recent.of(["often", str(number)], 0, upper)
    assert (upper.asked.count("often"), upper.asked.count("0")) == (1, 2)


@pytest.mark.parametrize("size", [0, 2000, 200_000])
def test_memory_stays_within_the_bound(size):
    def found(texts):
        return [(Match(Work(text, text * 2, metadata={text * size: [text * size]}), 0, 9, 9, 0, 9),) for text in texts]

    recent = Recent(200_000)
    tracemalloc.start()
    for number in range(1000):
        recent.of([str(number)], 0, found)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 220_000  # with Python's free lists


def test_threads_get_their_own_values():
    recent, batches = Recent(10_000), [[f"text {n * step % 50}" for step in range(5)] for n in range(2000)]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda texts: recent.of(texts, 0, Upper()), batches))
    assert found == [Upper()(texts) for texts in batches]
