"""A chat model that filters its answer before any callback, event stream or checkpoint sees it."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, closing
from dataclasses import dataclass, replace
from typing import Any, Self, cast

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel, LangSmithParams, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, BaseMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult, LLMResult
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langchain_core.runnables.fallbacks import RunnableWithFallbacks
from langchain_core.runnables.utils import ConfigurableFieldSpec
from pydantic import Field

from guardrail import Decision, Guard
from langchain_guardrail import shapes
from langchain_guardrail.answer import MessageStream
from langchain_guardrail.call import Call, call_of, user_of
from langchain_guardrail.isolation import Isolation
from langchain_guardrail.messages import as_request, to_send, unique
from langchain_guardrail.results import announced, with_decision

_CONFIG = "guardrail_config"  # LangChain gives `_generate` and `_stream` no config
_OWN_ARGUMENTS = (_CONFIG, "documents")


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
        return super().invoke(input, config, **_with_config(config, kwargs))

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        return await super().ainvoke(input, config, **_with_config(config, kwargs))

    def stream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[AIMessageChunk]:
        return super().stream(input, config, **_with_config(config, kwargs))

    def astream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[AIMessageChunk]:
        return super().astream(input, config, **_with_config(config, kwargs))

    def stream_events(self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return super().stream_events(input, config, **_with_config(config, kwargs))

    def astream_events(self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return super().astream_events(input, config, **_with_config(config, kwargs))

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        turn = _Turn(self, messages, stop, kwargs)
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
        turn = _Turn(self, messages, stop, kwargs)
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
        turn = _Turn(self, messages, stop, kwargs)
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
        turn = _Turn(self, messages, stop, kwargs)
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
        return model._get_invocation_params(stop, **_for_inner(kwargs))

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        model = self.inner if isinstance(self.inner, BaseChatModel) else cast(BaseChatModel, super())
        return model._get_ls_params(stop, **_for_inner(kwargs))

    def _combine_llm_outputs(self, outputs: list[dict[str, Any] | None], /) -> dict[str, Any]:
        return self.inner._combine_llm_outputs(outputs) if isinstance(self.inner, BaseChatModel) else {}

    def _unguarded(self) -> BaseChatModel:
        if isinstance(self.inner, BaseChatModel) and (self.callbacks or self.verbose):
            return self.inner.model_copy(update={"callbacks": self.callbacks, "verbose": self.verbose})
        return cast(BaseChatModel, self.inner)

    def _protect(self, runnable: Runnable[Any, Any]) -> Runnable[Any, Any]:
        from langchain_guardrail.protecting import protect_part  # which imports this module

        return protect_part(runnable, self.guard)


@dataclass(repr=False)
class _Config:
    """Tracers print a model's arguments, and a config can hold secrets."""

    value: RunnableConfig


def _with_config(config: RunnableConfig | None, kwargs: dict[str, Any]) -> dict[str, Any]:
    return {**kwargs, _CONFIG: _Config(ensure_config(config))}


def _for_inner(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in kwargs.items() if name not in _OWN_ARGUMENTS}


def _shown(fields: dict[str, Any], message: BaseMessage) -> dict[str, Any]:
    """The filtered copies of fields that LangChain has put in a message's metadata."""
    return {key: message.response_metadata[key] for key in fields if key in message.response_metadata}


class _Turn:
    """One call of the model: all of it that sync and async code share."""

    def __init__(
        self, model: GuardedChatModel, messages: list[BaseMessage], stop: list[str] | None, kwargs: dict[str, Any]
    ) -> None:
        config = kwargs[_CONFIG].value if _CONFIG in kwargs else ensure_config()
        self.call = call_of(config) if model.in_chain else Call(model.guard, user_of(config))
        self.unchecked = not model.in_chain or self.call.misses(messages)
        self.messages, self._documents = messages, kwargs.get("documents") or []
        self.arguments: dict[str, Any] = _for_inner(kwargs) | ({} if stop is None else {"stop": stop})
        self.isolation = Isolation(config)
        self._model, self._marked = model, False

    @property
    def request(self) -> tuple[Any, Any, str | None]:
        passed = self._documents if isinstance(self._documents, list | tuple) else [self._documents]
        known = unique([*self.call.documents, *self._model.documents()])
        return *as_request(self.messages, [*passed, *known]), self.call.user

    def begin(self, decision: Decision | None) -> None:
        if decision:
            self.messages, earlier = to_send(self.messages, decision), self.call.decision
            if earlier and decision.action == "allow":  # the chain's rewrite still stands
                decision = replace(decision, action=earlier.action, message=earlier.message)
            self.call.decision = decision
        self._decision = self.call.decision  # None ahead of a chain's check, as when a question is condensed
        tells = self._model.announces and not self.arguments.get("response_format")
        self._notice = self._decision.message if self._decision and tells else None

    def __enter__(self) -> None:
        self.answer = self.call.answer()
        self._stream = MessageStream(self.answer)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception):
            self.call.answer(counts=False).scrub(error)

    def refusal(self, kind: type[BaseMessage]) -> Any:
        self._notice = None
        return self._finished(kind(self.call.refusal or "", response_metadata={"finish_reason": "stop"}))

    def result(self, raw: LLMResult | BaseMessage) -> ChatResult:
        if isinstance(raw, BaseMessage):
            return ChatResult(generations=[self._choice(raw)])
        choices = [
            self._choice(cast(ChatGeneration, choice).message, choice.generation_info) for choice in raw.generations[0]
        ]
        totals = raw.llm_output or {}
        if len(choices) == 1:  # LangChain copies the totals into a lone message, which must gain nothing by that
            totals = _shown(totals, choices[0].message)
        return ChatResult(generations=choices, llm_output=self.answer.data(totals) or None)

    def feed(self, chunk: BaseMessage) -> list[ChatGenerationChunk]:
        return self._chunks(self._stream.feed(chunk))

    def flush(self) -> list[ChatGenerationChunk]:
        return self._chunks(self._stream.flush() or ([] if self._marked else [AIMessageChunk(content="")]))

    def _choice(self, message: BaseMessage, info: dict[str, Any] | None = None) -> ChatGeneration:
        notice, self._marked = self._notice, False
        safe = self._finished(self.answer.message(message))
        self._notice = notice
        return ChatGeneration(message=safe, generation_info=info and _shown(info, safe))

    def _chunks(self, chunks: list[BaseMessageChunk]) -> list[ChatGenerationChunk]:
        return [ChatGenerationChunk(message=self._finished(chunk)) for chunk in chunks]

    def _finished(self, message: Any) -> Any:
        if self._notice and (told := announced(message, self._notice)):
            message, self._notice, self.call.announced = told, None, True
        if self._decision and not self._marked:
            message = with_decision(message, self._decision)
        self._marked = True
        return message
