"""Runs code where the app's callbacks, event streams and tracers cannot see its unfiltered output."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine, Generator, Iterator
from contextvars import copy_context
from typing import Any, TypeVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langsmith import tracing_context

from langchain_guardrail.call import CALL
from langchain_guardrail.events import CALLS

T = TypeVar("T")
_END: Any = object()


class Scope:
    """Runs code, and each step of a stream, in its own copy of the current context variables."""

    def __init__(self) -> None:
        self._context = copy_context()
        self.run = self._context.run

    async def arun(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return await asyncio.create_task(coroutine, context=self._context)

    def iterate(self, chunks: Iterator[T]) -> Generator[T]:
        try:
            while (chunk := self.run(next, chunks, _END)) is not _END:
                yield chunk
        finally:
            if isinstance(chunks, Generator):
                self.run(chunks.close)

    async def aiterate(self, chunks: AsyncIterator[T]) -> AsyncGenerator[T]:
        try:
            while (chunk := await self.arun(_next(chunks))) is not _END:
                yield chunk
        finally:
            if isinstance(chunks, AsyncGenerator):
                await self.arun(chunks.aclose())


class Isolation(Scope):
    """An empty `callbacks` is not enough: bindings merge in the surrounding run's, from context variables."""

    def __init__(self, config: RunnableConfig, *handlers: BaseCallbackHandler) -> None:
        with tracing_context(enabled=False, parent=False):
            super().__init__()
        settings = {key: value for key, value in config.get("configurable", {}).items() if key not in (CALL, CALLS)}
        self.config: RunnableConfig = {**config, "callbacks": list(handlers), "configurable": settings}
        self.config.pop("run_id", None)
        for variable, value in list(self._context.items()):
            if isinstance(value, BaseCallbackHandler):  # such as `get_usage_metadata_callback`
                self.run(variable.set, None)
        self.run(var_child_runnable_config.set, {"configurable": settings})


async def _next(chunks: AsyncIterator[T]) -> T:
    return await anext(chunks, _END)
