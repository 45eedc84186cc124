"""An LLM that checks each request and filters each reply of the LLM inside it."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from functools import partial
from typing import Any, NoReturn

from llama_index.core.chat_engine.types import AgentChatResponse
from llama_index.core.llms import LLM, ChatMessage, ChatResponse, LLMMetadata
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.llms.structured_llm import StructuredLLM
from llama_index.core.prompts import BasePromptTemplate
from llama_index.core.tools import BaseTool
from pydantic import PrivateAttr

from guardrail import Decision, InputError
from llama_index_guardrail.answer import Model
from llama_index_guardrail.call import Call, Form
from llama_index_guardrail.gate import Gate
from llama_index_guardrail.messages import as_dicts, with_contents
from llama_index_guardrail.prompts import check_prompt
from llama_index_guardrail.results import decision_of
from llama_index_guardrail.retrieved import documents_behind
from llama_index_guardrail.tools import guard_tool, require_guarded

Messages = Sequence[ChatMessage]
Prepared = tuple[Call, Callable[[], Any]]  # a checked call, and the function that makes it

_OWN_FIELDS = ("callback_manager", "rate_limiter")


def guard_llm(llm: LLM, gate: Gate) -> LLM:
    if isinstance(llm, StructuredLLM):  # synthesizers look for this class
        return llm.model_copy(update={"llm": guard_llm(llm.llm, gate)})
    fields = {name: getattr(llm, name) for name in LLM.model_fields if name not in _OWN_FIELDS}
    if isinstance(llm, GuardedLLM):
        fields["callback_manager"], gate = llm.callback_manager, gate.after(llm._gate)
        llm = llm._inner
    kind = GuardedFunctionCallingLLM if isinstance(llm, FunctionCallingLLM) else GuardedLLM
    guarded = kind.model_construct(**fields)
    guarded._inner, guarded._gate = llm, gate
    return guarded


class GuardedLLM(LLM):
    """Each method ends in the inner LLM's method of the same name, so that a provider's own ways are kept."""

    _inner: LLM = PrivateAttr()
    _gate: Gate = PrivateAttr()

    @classmethod
    def class_name(cls) -> str:
        return "guarded_llm"

    @property
    def metadata(self) -> LLMMetadata:
        return self._inner.metadata

    def __getattr__(self, name: str) -> Any:
        """Settings such as `temperature` come through. Methods do not: they would be unguarded."""
        return getattr(self._inner, name) if self._is_setting(name) else super().__getattr__(name)  # type: ignore[misc]

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_setting(name):
            setattr(self._inner, name, value)
        if not self._is_setting(name) or name in LLM.model_fields:
            super().__setattr__(name, value)

    def __getstate__(self) -> NoReturn:
        """LlamaIndex's own would delete the guard from this object."""
        raise InputError("A protected LLM cannot be pickled. Call protect in each process.")

    def chat(self, messages: Messages, **kwargs: Any) -> Any:
        return Call.whole(*self._chat(self._inner.chat, messages, kwargs))

    def stream_chat(self, messages: Messages, **kwargs: Any) -> Any:
        return Call.stream(*self._chat(self._inner.stream_chat, messages, kwargs))

    async def achat(self, messages: Messages, **kwargs: Any) -> Any:
        return await Call.awhole(*await asyncio.to_thread(self._chat, self._inner.achat, messages, kwargs))

    async def astream_chat(self, messages: Messages, **kwargs: Any) -> Any:
        return await Call.astream(*await asyncio.to_thread(self._chat, self._inner.astream_chat, messages, kwargs))

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return Call.whole(*self._complete(self._inner.complete, prompt, formatted, kwargs))

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return Call.stream(*self._complete(self._inner.stream_complete, prompt, formatted, kwargs))

    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        method = self._inner.acomplete
        return await Call.awhole(*await asyncio.to_thread(self._complete, method, prompt, formatted, kwargs))

    async def astream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        method = self._inner.astream_complete
        return await Call.astream(*await asyncio.to_thread(self._complete, method, prompt, formatted, kwargs))

    def predict(self, prompt: BasePromptTemplate, **prompt_args: Any) -> Any:
        return Call.whole(*self._predict(self._inner.predict, prompt, prompt_args))

    def stream(self, prompt: BasePromptTemplate, **prompt_args: Any) -> Any:
        return Call.stream(*self._predict(self._inner.stream, prompt, prompt_args))

    async def apredict(self, prompt: BasePromptTemplate, **prompt_args: Any) -> Any:
        return await Call.awhole(*await asyncio.to_thread(self._predict, self._inner.apredict, prompt, prompt_args))

    async def astream(self, prompt: BasePromptTemplate, **prompt_args: Any) -> Any:
        return await Call.astream(*await asyncio.to_thread(self._predict, self._inner.astream, prompt, prompt_args))

    def structured_predict(
        self, output_cls: type[Model], prompt: BasePromptTemplate, llm_kwargs: Any = None, **prompt_args: Any
    ) -> Model:
        method = partial(self._inner.structured_predict, output_cls, llm_kwargs=llm_kwargs)
        call, send = self._predict(method, prompt, prompt_args)
        return call.model(output_cls, send)

    async def astructured_predict(
        self, output_cls: type[Model], prompt: BasePromptTemplate, llm_kwargs: Any = None, **prompt_args: Any
    ) -> Model:
        method = partial(self._inner.astructured_predict, output_cls, llm_kwargs=llm_kwargs)
        call, send = await asyncio.to_thread(self._predict, method, prompt, prompt_args)
        return await call.amodel(output_cls, send)

    def stream_structured_predict(
        self, output_cls: type[Model], prompt: BasePromptTemplate, llm_kwargs: Any = None, **prompt_args: Any
    ) -> Generator[Any, None, None]:
        method = partial(self._inner.stream_structured_predict, output_cls, llm_kwargs=llm_kwargs)
        call, send = self._predict(method, prompt, prompt_args)
        return call.models(output_cls, send)

    async def astream_structured_predict(
        self, output_cls: type[Model], prompt: BasePromptTemplate, llm_kwargs: Any = None, **prompt_args: Any
    ) -> AsyncGenerator[Any, None]:
        method = partial(self._inner.astream_structured_predict, output_cls, llm_kwargs=llm_kwargs)
        call, send = await asyncio.to_thread(self._predict, method, prompt, prompt_args)
        return call.amodels(output_cls, send)

    def predict_and_call(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> AgentChatResponse:
        return super().predict_and_call(self._direct(tools), *args, **kwargs)

    async def apredict_and_call(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> AgentChatResponse:
        return await super().apredict_and_call(self._direct(tools), *args, **kwargs)

    def _direct(self, tools: Sequence[BaseTool]) -> list[BaseTool]:
        """In `predict_and_call`, a tool's output is the answer."""
        return [guard_tool(tool, self._gate, direct=True) for tool in tools]

    def _is_setting(self, name: str) -> bool:
        return not name.startswith("_") and name != "callback_manager" and name in type(self._inner).model_fields

    def _chat(self, method: Callable[..., Any], messages: Messages, kwargs: dict[str, Any]) -> Prepared:
        call = self._check(messages, "chat")
        return call, partial(method, call.messages, **kwargs)

    def _complete(self, method: Callable[..., Any], prompt: str, formatted: bool, kwargs: dict[str, Any]) -> Prepared:
        if not isinstance(prompt, str):
            raise InputError(f"The prompt must be a string, not {type(prompt).__name__}.")
        call = self._check([ChatMessage(prompt)], "completion")
        sent = call.decision.contents.get(0, prompt)  # a replaced prompt has lost its chat template
        return call, partial(method, sent, formatted=formatted and sent == prompt, **kwargs)

    def _predict(self, method: Callable[..., Any], prompt: BasePromptTemplate, arguments: dict[str, Any]) -> Prepared:
        decision, prompt, arguments = check_prompt(self._gate, self._inner, prompt, arguments)
        traced = prompt.format_messages(llm=self._inner, **arguments) if self.callback_manager.handlers else []
        return self._call(decision, traced, "text"), partial(method, prompt, **arguments)

    def _check(self, messages: Messages, form: Form) -> Call:
        guard, plain = self._gate.guard, as_dicts(messages)
        decision = guard.check_messages(plain, documents_behind(guard, plain), self._gate.user)
        return self._call(decision, with_contents(messages, decision.contents), form)

    def _call(self, decision: Decision, messages: list[ChatMessage], form: Form) -> Call:
        if self._gate.turn:
            self._gate.turn.decision = decision
        # Handlers that the inner LLM reports to would count the call twice.
        own = [h for h in self.callback_manager.handlers if h not in self._inner.callback_manager.handlers]
        callbacks = self.callback_manager if own else None
        return Call(self._gate.guard, decision, messages, form, callbacks, marks_message=self._gate.turn is None)


class GuardedFunctionCallingLLM(GuardedLLM, FunctionCallingLLM):
    _inner: FunctionCallingLLM = PrivateAttr()

    def chat_with_tools(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> Any:
        return Call.whole(*self._with_tools(self._inner.chat_with_tools, tools, *args, **kwargs))

    def stream_chat_with_tools(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> Any:
        return Call.stream(*self._with_tools(self._inner.stream_chat_with_tools, tools, *args, **kwargs))

    async def achat_with_tools(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> Any:
        method = self._inner.achat_with_tools
        return await Call.awhole(*await asyncio.to_thread(self._with_tools, method, tools, *args, **kwargs))

    async def astream_chat_with_tools(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> Any:
        method = self._inner.astream_chat_with_tools
        return await Call.astream(*await asyncio.to_thread(self._with_tools, method, tools, *args, **kwargs))

    def get_tool_calls_from_response(
        self, response: ChatResponse, error_on_no_tool_call: bool = True, **kwargs: Any
    ) -> list[ToolSelection]:
        if (decision_of(response) or {}).get("action") == "refuse":
            return []
        return self._inner.get_tool_calls_from_response(response, error_on_no_tool_call=error_on_no_tool_call, **kwargs)

    def _prepare_chat_with_tools(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> dict[str, Any]:
        return self._inner._prepare_chat_with_tools(tools, *args, **kwargs)

    def _with_tools(
        self,
        method: Callable[..., Any],
        /,
        tools: Sequence[BaseTool],
        user_msg: str | ChatMessage | None = None,
        chat_history: Messages | None = None,
        **kwargs: Any,
    ) -> Prepared:
        require_guarded(tools)
        history = list(chat_history or [])
        latest = [ChatMessage(user_msg) if isinstance(user_msg, str) else user_msg] if user_msg else []
        call = self._check([*history, *latest], "chat")
        if user_msg:
            kwargs["user_msg"] = call.messages[-1].content if isinstance(user_msg, str) else call.messages[-1]
        if chat_history is not None:
            kwargs["chat_history"] = call.messages[: len(history)]
        return call, partial(method, tools, **kwargs)
