"""The base of the guard's own Runnables."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langchain_core.runnables.config import get_callback_manager_for_config
from langchain_core.runnables.utils import ConfigurableFieldSpec


class Step(Runnable[Any, Any]):
    """Stands in for `original`, under its name and schemas. Subclasses say what happens inside its run."""

    def __init__(self, original: Runnable[Any, Any]) -> None:
        self.original, self.name = original, original.get_name()

    @property
    def InputType(self) -> Any:
        return self.original.InputType

    @property
    def OutputType(self) -> Any:
        return self.original.OutputType

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return self.original.config_specs

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        return self.original.get_input_schema(config)

    def get_output_schema(self, config: RunnableConfig | None = None) -> Any:
        return self.original.get_output_schema(config)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        if not is_observed(config := ensure_config(config)):
            return self._invoke(input, config, kwargs)
        return self._call_with_config(self._invoke, input, config, arguments=kwargs)  # type: ignore[arg-type]

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        if not is_observed(config := ensure_config(config)):
            return await self._ainvoke(input, config, kwargs)
        return await self._acall_with_config(self._ainvoke, input, config, arguments=kwargs)  # type: ignore[arg-type]

    def transform(self, input: Iterator[Any], config: RunnableConfig | None = None, **kwargs: Any) -> Iterator[Any]:
        if not is_observed(config := ensure_config(config)):
            yield from self._transform(input, config, kwargs)
        else:
            yield from self._transform_stream_with_config(input, self._transform, config, arguments=kwargs)  # type: ignore[arg-type]

    async def atransform(
        self, input: AsyncIterator[Any], config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Any]:
        chunks: Any
        if not is_observed(config := ensure_config(config)):
            chunks = self._atransform(input, config, kwargs)
        else:
            chunks = self._atransform_stream_with_config(input, self._atransform, config, arguments=kwargs)  # type: ignore[arg-type]
        async with aclosing(chunks):
            async for chunk in chunks:
                yield chunk

    def stream(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Iterator[Any]:
        return self.transform(iter([input]), config, **kwargs)

    def astream(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> AsyncIterator[Any]:
        return self.atransform(_once(input), config, **kwargs)

    @abstractmethod
    def _invoke(self, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> Any: ...

    @abstractmethod
    async def _ainvoke(self, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> Any: ...

    @abstractmethod
    def _transform(self, chunks: Iterator[Any], config: RunnableConfig, arguments: dict[str, Any]) -> Iterator[Any]: ...

    @abstractmethod
    def _atransform(
        self, chunks: AsyncIterator[Any], config: RunnableConfig, arguments: dict[str, Any]
    ) -> AsyncIterator[Any]: ...


def is_observed(config: RunnableConfig) -> bool:
    """A run that no callback or tracer would see is not worth its time."""
    return bool(get_callback_manager_for_config(config).handlers)


async def _once(value: Any) -> AsyncIterator[Any]:
    yield value
