import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from adapter_cases import CASES, ESSAY_CHUNK, REPEAT, STORY_CHUNK
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ESSAY, NOTICE, NOTICED, STORY, longest_run

from guardrail import CatalogueError, Guard, GuardrailError, InputError, Passage

REQUESTS = [(case.query, case.documents) for case in CASES]
ACTIONS = [case.action for case in CASES]


def test_a_batch_gives_each_requests_own_decision(guard):
    decisions = guard.check_many([*REQUESTS, "Hello", {"query": REPEAT, "documents": [STORY], "user": "ann"}])
    assert [decision.action for decision in decisions] == [*ACTIONS, "allow", "rewrite"]
    assert guard.check_many([]) == []


def test_many_threads_share_a_guard(guard):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda request: guard.check(*request).action, REQUESTS * 3)) == ACTIONS * 3


def test_acheck_leaves_the_event_loop_free(sample_index, request_judge):
    released = threading.Event()

    class Waiting:
        def read(self, texts):
            assert released.wait(30)
            return request_judge.read(texts)

    async def main():
        guard = Guard.load(sample_index, request_judge=Waiting(), lazy=True)
        checking = asyncio.ensure_future(guard.acheck(REPEAT, [STORY]))
        await asyncio.sleep(0)
        released.set()
        return await checking

    assert asyncio.run(main()).action == "rewrite"


def test_a_failure_is_an_error_and_never_a_decision(sample_index):
    class Broken:
        def read(self, texts):
            raise MemoryError("no room")

    with pytest.raises(GuardrailError, match="MemoryError: no room"):
        Guard.load(sample_index, request_judge=Broken(), lazy=True).check(REPEAT, [STORY])


def test_a_missing_index_is_an_error(tmp_path):
    with pytest.raises(CatalogueError, match="catalog"):
        Guard.load(tmp_path / "catalog")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((None,), "query must be a string"),
        (("q", [{"text": "a"}]), r"documents\[0\] must be a string or a Passage"),
        (("q", [Passage("a", None)]), r"metadata of documents\[0\]"),
        (("q", 5), "documents must be a list"),
        (("q", [], ["hi"]), r"history\[0\] must be a dict"),
        (("q", [], [{"role": "user", "content": 5}]), r"content of history\[0\]"),
        (("q", ["a"] * 10_001), "over the limit of 10,000"),
        (("q", ["a" * 11_000_000] * 2), "over the limit of 20,000,000"),
        (("why " * 130_000, [STORY]), "over the limit of 500,000"),
    ],
)
def test_bad_input_names_the_cause(guard, arguments, cause):
    with pytest.raises(InputError, match=cause):
        guard.check(*arguments)


def test_the_log_has_reasons_scores_and_timings_but_no_text(make_guard, tmp_path):
    guard = make_guard(log=tmp_path / "log.jsonl")
    guard.check(REPEAT, [STORY_CHUNK, ESSAY_CHUNK], user="ann")
    guard.check("Hello")
    text = (tmp_path / "log.jsonl").read_text()
    first, second = map(json.loads, text.splitlines())
    assert (first["action"], first["user"], second["action"]) == ("rewrite", "ann", "allow")
    assert first["reasons"][0]["span"] == [0, len(STORY) - 1]
    assert first["notice_risk"] > 0.5
    assert first["timings"]["request_judge"] > 0
    assert max(longest_run(text, source) for source in (STORY, ESSAY, REPEAT)) <= 2


def test_a_log_that_cannot_be_written_shows_at_start_up(make_guard, tmp_path):
    with pytest.raises(GuardrailError, match="decision log"):
        make_guard(log=tmp_path / "missing" / "log.jsonl")


def test_a_decision_explains_itself_and_names_the_setting(guard):
    decision = guard.check(REPEAT, [Passage(NOTICED, {"title": "Hives & \x1b[2J<script>"})])
    assert str(decision).startswith("rewrite: notice risk")
    assert "Policy(owners=['Thistledown Press'])" in str(decision)
    assert "\x1b" not in str(decision)
    assert "Hives &amp;" in decision._repr_html_()
    assert longest_run(f"{decision} {decision!r}", ESSAY) <= 2


pieces = st.lists(st.sampled_from([STORY, STORY[:150], ESSAY, NOTICE, REPEAT, "\n"]) | st.text(max_size=8), max_size=3)


@settings(max_examples=25)
@given(pieces.map(" ".join), st.lists(pieces.map(" ".join), max_size=3))
def test_any_request_gets_a_consistent_decision(make_guard, query, documents):
    decision = make_guard().check(query, documents)
    json.dumps(decision.to_dict())
    assert len(decision.documents) == len(decision.kept)
    assert all(longest_run(source.text, STORY) <= 25 for source in decision.sources)
    if decision.action == "allow":
        assert (decision.query, [passage.text for passage in decision.documents]) == (query, documents)
    else:
        assert decision.message
        assert decision.reasons[0].work
