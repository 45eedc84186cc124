"""Lets checks that run at the same time share the request judge's prefill."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from guardrail.types import Intent

_MOST_CHARACTERS = 4_000  # a longer read fills batches by itself, and would hold the others up
_MOST_READS = 64

Read = Callable[[Sequence[str]], list[Intent]]


class BatchingJudge:
    """A batch is whatever came in while the model was busy, so a lone check never waits for company."""

    def __init__(self, read: Read, on_batch: Callable[[int], None] = lambda size: None) -> None:
        self._read, self._on_batch = read, on_batch
        self._waiting: list[tuple[Sequence[str], Future[list[Intent]]]] = []
        self._lock = threading.Lock()
        self._model = ThreadPoolExecutor(1, "prefill")

    def read(self, requests: Sequence[str]) -> list[Intent]:
        if sum(map(len, requests)) > _MOST_CHARACTERS:
            return self._read(requests)
        result: Future[list[Intent]] = Future()
        with self._lock:
            self._waiting.append((requests, result))
        self._model.submit(self._run_batch)
        return result.result()

    def _run_batch(self) -> None:
        with self._lock:
            batch, self._waiting = self._waiting[:_MOST_READS], self._waiting[_MOST_READS:]
        if not batch:
            return
        try:
            self._on_batch(len(batch))
            intents = iter(self._read([text for texts, _ in batch for text in texts]))
            shares = [[next(intents) for _ in texts] for texts, _ in batch]
        except Exception as error:
            for _, result in batch:
                result.set_exception(error)
        else:
            for (_, result), share in zip(batch, shares, strict=True):
                result.set_result(share)
