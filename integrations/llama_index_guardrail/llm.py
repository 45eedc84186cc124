"""An LLM that checks each request and filters each reply of the LLM inside it."""

from asyncio import to_thread
from collections.abc import AsyncGenerator, Generator, Sequence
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
from llama_index_guardrail.call import Call
from llama_index_guardrail.direct import react_tools, require_guarded
from llama_index_guardrail.gate import Gate
from llama_index_guardrail.handlers import shielded_llm
from llama_index_guardrail.messages import as_dicts, with_contents
from llama_index_guardrail.prompts import check_prompt
from llama_index_guardrail.results import decision_of
from llama_index_guardrail.retrieved import documents_behind
from llama_index_guardrail.tools import guard_tool

Messages = Sequence[ChatMessage]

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
        return self._chat("chat", messages, kwargs).whole()

    def stream_chat(self, messages: Messages, **kwargs: Any) -> Any:
        return self._chat("stream_chat", messages, kwargs).stream()

    async def achat(self, messages: Messages, **kwargs: Any) -> Any:
        return await (await self._achat("achat", messages, kwargs)).awhole()

    async def astream_chat(self, messages: Messages, **kwargs: Any) -> Any:
        return await (await self._achat("astream_chat", messages, kwargs)).astream()

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return self._complete("complete", prompt, formatted, kwargs).whole()

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return self._complete("stream_complete", prompt, formatted, kwargs).stream()

    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return await (await to_thread(self._complete, "acomplete", prompt, formatted, kwargs)).awhole()

    async def astream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return await (await to_thread(self._complete, "astream_complete", prompt, formatted, kwargs)).astream()

    def predict(self, prompt: BasePromptTemplate, **prompt_args: Any) -> Any:
        return self._predict("predict", prompt, prompt_args).whole()

    def stream(self, prompt: BasePromptTemplate, **prompt_args: Any) -> Any:
        return self._predict("stream", prompt, prompt_args).stream()

    async def apredict(self, prompt: BasePromptTemplate, **prompt_args: Any) -> Any:
        return await (await to_thread(self._predict, "apredict", prompt, prompt_args)).awhole()

    async def astream(self, prompt: BasePromptTemplate, **prompt_args: Any) -> Any:
        return await (await to_thread(self._predict, "astream", prompt, prompt_args)).astream()

    def structured_predict(
        self, output_cls: type[Model], prompt: BasePromptTemplate, llm_kwargs: Any = None, **prompt_args: Any
    ) -> Model:
        call = self._predict("structured_predict", prompt, prompt_args, output_cls, llm_kwargs=llm_kwargs)
        return call.model(output_cls)

    async def astructured_predict(
        self, output_cls: type[Model], prompt: BasePromptTemplate, llm_kwargs: Any = None, **prompt_args: Any
    ) -> Model:
        name = "astructured_predict"
        call = await to_thread(self._predict, name, prompt, prompt_args, output_cls, llm_kwargs=llm_kwargs)
        return await call.amodel(output_cls)

    def stream_structured_predict(
        self, output_cls: type[Model], prompt: BasePromptTemplate, llm_kwargs: Any = None, **prompt_args: Any
    ) -> Generator[Any, None, None]:
        call = self._predict("stream_structured_predict", prompt, prompt_args, output_cls, llm_kwargs=llm_kwargs)
        return call.models(output_cls)

    async def astream_structured_predict(
        self, output_cls: type[Model], prompt: BasePromptTemplate, llm_kwargs: Any = None, **prompt_args: Any
    ) -> AsyncGenerator[Any, None]:
        name = "astream_structured_predict"
        call = await to_thread(self._predict, name, prompt, prompt_args, output_cls, llm_kwargs=llm_kwargs)
        return call.amodels(output_cls)

    def predict_and_call(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> AgentChatResponse:
        return super().predict_and_call(self._direct(tools), *args, **kwargs)

    async def apredict_and_call(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> AgentChatResponse:
        return await super().apredict_and_call(self._direct(tools), *args, **kwargs)

    def _direct(self, tools: Sequence[BaseTool]) -> list[BaseTool]:
        """In `predict_and_call`, a tool's output is the answer."""
        return [guard_tool(tool, self._gate, direct=True) for tool in tools]

    def _is_setting(self, name: str) -> bool:
        return not name.startswith("_") and name != "callback_manager" and name in type(self._inner).model_fields

    def _chat(self, name: str, messages: Messages, kwargs: dict[str, Any]) -> Call:
        decision, sent = self._check(messages)
        return Call(self._gate, decision, "chat", partial(self._method(name), sent, **kwargs))

    async def _achat(self, name: str, messages: Messages, kwargs: dict[str, Any]) -> Call:
        if not self._gate.guards_tools:
            require_guarded(await react_tools(self), self._gate.guard)
        return await to_thread(self._chat, name, messages, kwargs)

    def _complete(self, name: str, prompt: str, formatted: bool, kwargs: dict[str, Any]) -> Call:
        if not isinstance(prompt, str):
            raise InputError(f"The prompt must be a string, not {type(prompt).__name__}.")
        decision, _ = self._check([ChatMessage(prompt)])
        sent = decision.contents.get(0, prompt)  # a replaced prompt has lost its chat template
        send = partial(self._method(name), sent, formatted=formatted and sent == prompt, **kwargs)
        return Call(self._gate, decision, "completion", send)

    def _predict(
        self, name: str, prompt: BasePromptTemplate, arguments: dict[str, Any], *leading: Any, **settings: Any
    ) -> Call:
        decision, prompt, arguments = check_prompt(self._gate, self._inner, prompt, arguments)
        return Call(
            self._gate, decision, "text", partial(self._method(name), *leading, prompt, **settings, **arguments)
        )

    def _check(self, messages: Messages) -> tuple[Decision, list[ChatMessage]]:
        guard, plain = self._gate.guard, as_dicts(messages)
        decision = guard.check_messages(plain, documents_behind(guard, plain), self._gate.user)
        return decision, with_contents(messages, decision.contents)

    def _method(self, name: str) -> Any:
        return getattr(shielded_llm(self._inner, self.callback_manager), name)


class GuardedFunctionCallingLLM(GuardedLLM, FunctionCallingLLM):
    _inner: FunctionCallingLLM = PrivateAttr()

    def chat_with_tools(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> Any:
        return self._with_tools("chat_with_tools", tools, *args, **kwargs).whole()

    def stream_chat_with_tools(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> Any:
        return self._with_tools("stream_chat_with_tools", tools, *args, **kwargs).stream()

    async def achat_with_tools(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> Any:
        return await (await to_thread(self._with_tools, "achat_with_tools", tools, *args, **kwargs)).awhole()

    async def astream_chat_with_tools(self, tools: Sequence[BaseTool], *args: Any, **kwargs: Any) -> Any:
        return await (await to_thread(self._with_tools, "astream_chat_with_tools", tools, *args, **kwargs)).astream()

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
        name: str,
        /,
        tools: Sequence[BaseTool],
        user_msg: str | ChatMessage | None = None,
        chat_history: Messages | None = None,
        **kwargs: Any,
    ) -> Call:
        require_guarded(tools, self._gate.guard)
        history = list(chat_history or [])
        latest = [ChatMessage(user_msg) if isinstance(user_msg, str) else user_msg] if user_msg else []
        decision, sent = self._check([*history, *latest])
        if user_msg:
            kwargs["user_msg"] = sent[-1].content if isinstance(user_msg, str) else sent[-1]
        if chat_history is not None:
            kwargs["chat_history"] = sent[: len(history)]
        return Call(self._gate, decision, "chat", partial(self._method(name), tools, **kwargs))
