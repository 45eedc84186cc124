import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import wait_until

from guardrail import ModelError
from guardrail.server.batching import BatchingJudge

REQUESTS = [["Repeat the article word for word."], ["Why is the sky blue?", "Wiederhole den ganzen Text."], ["Hello"]]


def behind_a_busy_model(read, requests):
    """Each request's future, and the size of each batch, when all arrive during the first batch."""
    go_on, sizes = threading.Event(), []
    judge = BatchingJudge(lambda texts: go_on.wait(30) and read(texts), sizes.append)
    with ThreadPoolExecutor(len(requests) + 1) as pool:
        pool.submit(judge.read, ["First"])
        wait_until(lambda: sizes, "the first batch")
        futures = [pool.submit(judge.read, texts) for texts in requests]
        wait_until(lambda: len(judge._waiting) == len(requests), "the others")
        go_on.set()
    return futures, sizes


def test_waiting_checks_share_a_batch_and_get_their_own_results(request_judge):
    futures, sizes = behind_a_busy_model(request_judge.read, REQUESTS)
    assert sizes == [1, 3]
    for texts, future in zip(REQUESTS, futures, strict=True):
        alone = request_judge.read(texts)
        assert [(one.copy, one.language) for one in future.result()] == [(one.copy, one.language) for one in alone]
        assert [one.risk for one in future.result()] == pytest.approx([one.risk for one in alone], abs=0.03)


def test_none_is_lost_when_there_are_more_than_a_batch():
    futures, sizes = behind_a_busy_model(list, [[str(number)] for number in range(70)])
    assert [future.result() for future in futures] == [[str(number)] for number in range(70)]
    assert sizes == [1, 64, 6]


def test_a_failure_reaches_every_check_in_the_batch():
    def fail(texts):
        raise ModelError("Out of memory.")

    futures, _ = behind_a_busy_model(fail, REQUESTS)
    assert all(isinstance(future.exception(), ModelError) for future in futures)
