"""The guard of one process, and the threads that it runs on."""

import asyncio
import contextvars
import gc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Self, TypeVar, TypeVarTuple, cast

from guardrail.guard import Guard
from guardrail.server.batching import BatchingJudge
from guardrail.server.metrics import Metrics
from guardrail.server.settings import Settings

if TYPE_CHECKING:
    from guardrail.server.redis_allowance import RedisAllowance

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class Service:
    def __init__(
        self, settings: Settings, guard: Guard, metrics: Metrics, redis: "RedisAllowance | None" = None
    ) -> None:
        self.settings, self.guard, self.metrics, self.redis = settings, guard, metrics, redis
        # A thread for each call, so that an ordinary check never queues behind those that wait for the model.
        self._threads = ThreadPoolExecutor(settings.max_requests, "guard")

    @classmethod
    def load(cls, settings: Settings, replica: str | None = None) -> Self:
        # A mistyped path shows before the models load.
        rules = Guard.load(settings.index, settings.policy, log=settings.log, lazy=True)
        redis = None
        if settings.redis:
            from guardrail.server.redis_allowance import RedisAllowance

            redis = RedisAllowance(settings.redis)
            redis.ping()
        from guardrail.probe import RequestJudge

        metrics, read = Metrics(replica), RequestJudge.load(device=settings.device).read
        batching = BatchingJudge(read, metrics.batch_size.observe)
        guard = Guard.load(
            rules.index,
            rules.policy,
            request_judge=cast(RequestJudge, batching),
            device=settings.device,
            allowance=redis,
            log=settings.log,
        )
        gc.freeze()  # or each full collection would stop every call for 300 ms, to walk what torch has imported
        return cls(settings, guard, metrics, redis)

    async def run(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        context = contextvars.copy_context()  # so that spans keep their parent
        return await asyncio.wrap_future(self._threads.submit(lambda: context.run(function, *arguments)))

    def check_ready(self) -> None:
        if self.guard.index is not None:
            self.guard.index.search("Any text long enough to make the index open its files.")
        if self.redis:
            self.redis.ping()
