"""Runs jobs on several cores, in order, with only a few of them in memory."""

import signal
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain, islice
from multiprocessing import get_context

from guardrail.errors import GuardrailError
from guardrail.index import Index
from guardrail.scan.findings import Settings
from guardrail.scan.pieces import Piece
from guardrail.scan.worker import Part, Worker

_FEW_JOBS = 4  # are done before other processes could start
_WAITING = 3  # jobs for each process

_worker: Worker | None = None  # in a process of the pool


def run_jobs(jobs: Iterator[list[Piece]], settings: Settings, index: Index | None) -> Generator[Part, None, None]:
    first = list(islice(jobs, _FEW_JOBS + 1))
    if settings.jobs == 1 or len(first) <= _FEW_JOBS:
        yield from chain.from_iterable(map(Worker(settings, index), chain(first, jobs)))
        return
    # Spawned, since a fork would share the open databases. Ctrl-C is left to this process, which ends the others.
    pool = ProcessPoolExecutor(settings.jobs, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN))
    waiting: deque[tuple[str, Future[list[Part]]]] = deque()
    name = first[0][0].file.name
    try:
        for job in chain(first, jobs, [None]):
            if job:
                waiting.append((job[0].file.name, pool.submit(_run, settings, job)))
            while len(waiting) > (_WAITING * settings.jobs if job else 0):
                name, future = waiting.popleft()
                yield from future.result()
    except BrokenExecutor as error:
        raise GuardrailError(
            f"A process died at or soon after {name}. It may have run out of memory; try fewer --jobs."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _run(settings: Settings, job: list[Piece]) -> list[Part]:
    global _worker
    _worker = _worker or Worker(settings, Index.open(settings.index) if settings.index else None)
    return _worker(job)
