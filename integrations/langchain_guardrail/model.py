"""A chat model that filters its answer before any callback, event stream or checkpoint sees it."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, closing
from functools import cached_property
from typing import Any, Self, cast

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel, LangSmithParams, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.fallbacks import RunnableWithFallbacks
from langchain_core.runnables.utils import ConfigurableFieldSpec
from pydantic import Field

from guardrail import Guard
from langchain_guardrail import shapes
from langchain_guardrail.turn import Turn, for_inner, with_config_argument


class GuardedChatModel(BaseChatModel):
    """Made by `protect`. On its own it checks its messages; in a chain it follows the chain's decision."""

    inner: Runnable[Any, Any] = Field(exclude=True, repr=False)
    guard: Guard = Field(exclude=True, repr=False)
    in_chain: bool = False
    announces: bool = True  # false where the answer goes on to a parser or another prompt
    documents: Callable[[], list[Document]] = Field(default=list, exclude=True, repr=False)  # an agent's

    @classmethod
    def of(cls, model: Runnable[Any, Any], guard: Guard, **settings: Any) -> Self:
        if isinstance(model, cls) and model.guard is guard:
            return model.model_copy(update=settings)
        shown: dict[str, Any] = {"name": model.get_name()}
        if isinstance(model, BaseChatModel):
            shown |= {name: getattr(model, name) for name in ("callbacks", "verbose", "tags", "metadata", "profile")}
            shown |= {"disable_streaming": model.disable_streaming}
            if model.callbacks or model.verbose:  # they would see the unfiltered tokens
                model = model.model_copy(update={"callbacks": None, "verbose": False})
        # A cached answer would skip the check, and the inner model has already formatted its output.
        return cls(inner=model, guard=guard, cache=False, output_version=None, **shown, **settings)

    def __getattr__(self, name: str) -> Any:
        """Settings such as `model_name`, by which agents choose how to ask for structured output."""
        inner = self.__dict__.get("inner")
        if isinstance(inner, BaseChatModel) and name in type(inner).model_fields and "client" not in name:
            return getattr(inner, name)
        return super().__getattr__(name)  # type: ignore[misc]

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return self.inner.config_specs

    def around(self, model: Runnable[Any, Any]) -> Any:
        """Another model, or a binding of one, guarded as this one is."""
        if isinstance(model, shapes.WRAPPERS):
            return shapes.changed(model, self.around)
        if not shapes.is_chat_model(model):
            return self._protect(model)
        return self.of(model, self.guard, documents=self.documents)

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable[LanguageModelInput, AIMessage]:
        return cast(Runnable[Any, Any], self.around(self._unguarded().bind_tools(tools, **kwargs)))

    def with_structured_output(self, schema: Any = None, **kwargs: Any) -> Runnable[LanguageModelInput, Any]:
        return self._protect(self._unguarded().with_structured_output(schema, **kwargs))

    def with_fallbacks(self, fallbacks: Sequence[Runnable[Any, Any]], **kwargs: Any) -> RunnableWithFallbacks[Any, Any]:
        """The fallbacks are guarded too, or a failure of the guard would be answered without it."""
        return super().with_fallbacks([*map(self.around, fallbacks)], **kwargs)

    def get_num_tokens(self, text: str) -> int:
        return self._unguarded().get_num_tokens(text)

    def get_num_tokens_from_messages(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> int:
        return self._unguarded().get_num_tokens_from_messages(messages, *args, **kwargs)

    def invoke(self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any) -> AIMessage:
        return super().invoke(input, config, **with_config_argument(config, kwargs))

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        return await super().ainvoke(input, config, **with_config_argument(config, kwargs))

    def stream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[AIMessageChunk]:
        return super().stream(input, config, **with_config_argument(config, kwargs))

    def astream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[AIMessageChunk]:
        return super().astream(input, config, **with_config_argument(config, kwargs))

    def stream_events(self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return super().stream_events(input, config, **with_config_argument(config, kwargs))

    def astream_events(self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return super().astream_events(input, config, **with_config_argument(config, kwargs))

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        turn = Turn(self, messages, stop, kwargs)
        turn.begin(self.guard.check_messages(*turn.request) if turn.unchecked else None)
        if turn.call.refusal:
            return ChatResult(generations=[ChatGeneration(message=turn.refusal(AIMessage))])
        hidden = turn.isolation
        with turn:
            if isinstance(self.inner, BaseChatModel):  # `generate` keeps every choice, and the provider's totals
                return turn.result(hidden.run(self.inner.generate, [turn.messages], **turn.arguments))
            return turn.result(hidden.run(self.inner.invoke, turn.messages, hidden.config, **turn.arguments))

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        turn = Turn(self, messages, stop, kwargs)
        turn.begin(await self.guard.acheck_messages(*turn.request) if turn.unchecked else None)
        if turn.call.refusal:
            return ChatResult(generations=[ChatGeneration(message=turn.refusal(AIMessage))])
        hidden = turn.isolation
        with turn:
            if isinstance(self.inner, BaseChatModel):
                return turn.result(await hidden.arun(self.inner.agenerate([turn.messages], **turn.arguments)))
            return turn.result(await hidden.arun(self.inner.ainvoke(turn.messages, hidden.config, **turn.arguments)))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        turn = Turn(self, messages, stop, kwargs)
        turn.begin(self.guard.check_messages(*turn.request) if turn.unchecked else None)
        if turn.call.refusal:
            yield ChatGenerationChunk(message=turn.refusal(AIMessageChunk))
            return
        hidden = turn.isolation
        with turn, closing(hidden.iterate(self.inner.stream(turn.messages, hidden.config, **turn.arguments))) as chunks:
            for chunk in chunks:
                yield from turn.feed(chunk)
                if turn.answer.stopped:
                    break
        yield from turn.flush()

    async def _astream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> AsyncIterator[ChatGenerationChunk]:
        turn = Turn(self, messages, stop, kwargs)
        turn.begin(await self.guard.acheck_messages(*turn.request) if turn.unchecked else None)
        if turn.call.refusal:
            yield ChatGenerationChunk(message=turn.refusal(AIMessageChunk))
            return
        hidden = turn.isolation
        with turn:
            raw = self.inner.astream(turn.messages, hidden.config, **turn.arguments)
            async with aclosing(hidden.aiterate(raw)) as chunks:
                async for chunk in chunks:
                    for safe in turn.feed(chunk):
                        yield safe
                    if turn.answer.stopped:
                        break
        for safe in turn.flush():
            yield safe

    @cached_property
    def _serialized(self) -> dict[str, Any]:
        return self.inner._serialized if isinstance(self.inner, BaseChatModel) else super()._serialized

    @property
    def _llm_type(self) -> str:
        return self.inner._llm_type if isinstance(self.inner, BaseChatModel) else "guarded"

    def _should_stream(self, *, async_api: bool, run_manager: Any = None, **kwargs: Any) -> bool:
        """As the inner model would, so that `streaming=True` still reaches its callbacks token by token."""
        if isinstance(self.inner, BaseChatModel):
            return self.inner._should_stream(async_api=async_api, run_manager=run_manager, **kwargs)
        return super()._should_stream(async_api=async_api, run_manager=run_manager, **kwargs)

    def _get_invocation_params(self, stop: list[str] | None = None, **kwargs: Any) -> dict[str, Any]:
        model = self.inner if isinstance(self.inner, BaseChatModel) else cast(BaseChatModel, super())
        return model._get_invocation_params(stop, **for_inner(kwargs))

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        model = self.inner if isinstance(self.inner, BaseChatModel) else cast(BaseChatModel, super())
        return model._get_ls_params(stop, **for_inner(kwargs))

    def _combine_llm_outputs(self, outputs: list[dict[str, Any] | None], /) -> dict[str, Any]:
        return self.inner._combine_llm_outputs(outputs) if isinstance(self.inner, BaseChatModel) else {}

    def _unguarded(self) -> BaseChatModel:
        if isinstance(self.inner, BaseChatModel) and (self.callbacks or self.verbose):
            return self.inner.model_copy(update={"callbacks": self.callbacks, "verbose": self.verbose})
        return cast(BaseChatModel, self.inner)

    def _protect(self, runnable: Runnable[Any, Any]) -> Runnable[Any, Any]:
        from langchain_guardrail.protecting import protect_part  # which imports this module

        return protect_part(runnable, self.guard)
