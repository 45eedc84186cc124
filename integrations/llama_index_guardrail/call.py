"""One checked call of an LLM, in any of the forms that its replies take."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from dataclasses import dataclass
from typing import Any, Literal

from llama_index.core.callbacks import CallbackManager, CBEventType, EventPayload
from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse

from guardrail import Decision, Guard, refusal_model
from llama_index_guardrail.answer import Model, filter_model
from llama_index_guardrail.refusals import aonce, once
from llama_index_guardrail.reply import Reply, refusal
from llama_index_guardrail.results import marked, recorded

Form = Literal["chat", "completion", "text"]


@dataclass
class Call:
    """`send` makes the call, and is not used on a refusal."""

    guard: Guard
    decision: Decision
    messages: list[ChatMessage]  # to send
    form: Form
    callbacks: CallbackManager | None
    marks_message: bool  # with the decision; not inside a chat engine, whose memory would count it as tokens
    _event: str | None = None

    @property
    def refused(self) -> bool:
        return self.decision.action == "refuse"

    def whole(self, send: Callable[[], Any]) -> Any:
        if self.refused:
            return self._refusal(False)
        self._start()
        return self._last(Reply(self.guard, self.decision), _as_chat(send()))

    async def awhole(self, send: Callable[[], Awaitable[Any]]) -> Any:
        if self.refused:
            return self._refusal(False)
        self._start()
        return self._last(Reply(self.guard, self.decision), _as_chat(await send()))

    def stream(self, send: Callable[[], Any]) -> Generator[Any, None, None]:
        if self.refused:
            return once(self._refusal(True))
        self._start()
        return self._filtered(send())

    async def astream(self, send: Callable[[], Awaitable[Any]]) -> AsyncGenerator[Any, None]:
        if self.refused:
            return aonce(self._refusal(True))
        self._start()
        return self._afiltered(await send())

    def model(self, output_cls: type[Model], send: Callable[[], Model]) -> Model:
        if self.refused:
            return self._refusal_model(output_cls)
        self._start()
        return self._last_model(self._safe_model(send()))

    async def amodel(self, output_cls: type[Model], send: Callable[[], Awaitable[Model]]) -> Model:
        if self.refused:
            return self._refusal_model(output_cls)
        self._start()
        return self._last_model(self._safe_model(await send()))

    def models(self, output_cls: type[Model], send: Callable[[], Any]) -> Generator[Model, None, None]:
        """Each object of such a stream is the whole answer so far."""
        if self.refused:
            yield self._refusal_model(output_cls)
            return
        self._start()
        safe = None
        for model in send():
            yield (safe := self._safe_model(model))
        if safe:
            self._last_model(safe)

    async def amodels(self, output_cls: type[Model], send: Callable[[], Awaitable[Any]]) -> AsyncGenerator[Model, None]:
        if self.refused:
            yield self._refusal_model(output_cls)
            return
        self._start()
        safe = None
        async for model in await send():
            yield (safe := self._safe_model(model))
        if safe:
            self._last_model(safe)

    def _refusal_model(self, output_cls: type[Model]) -> Model:
        model: Model = refusal_model(output_cls, self.decision.message or "")
        return recorded(model, self.decision)

    def _safe_model(self, model: Model) -> Model:
        return recorded(filter_model(self.guard, self.decision, model), self.decision)

    def _last_model(self, model: Model) -> Model:
        if self.callbacks:
            self._end(_as_chat(model.model_dump_json()))
        return model

    def _start(self) -> None:
        if self.callbacks:
            payload = {EventPayload.MESSAGES: self.messages, EventPayload.SERIALIZED: {}}
            self._event = self.callbacks.on_event_start(CBEventType.LLM, payload)  # type: ignore[arg-type]

    def _end(self, response: ChatResponse) -> None:
        if self.callbacks:
            payload = {EventPayload.MESSAGES: self.messages, EventPayload.RESPONSE: response}
            self.callbacks.on_event_end(CBEventType.LLM, payload, self._event)  # type: ignore[arg-type]

    def _filtered(self, chunks: Any) -> Generator[Any, None, None]:
        reply, last = Reply(self.guard, self.decision), None
        try:
            for chunk in chunks:
                if safe := reply.chunk(last := _as_chat(chunk, streamed=True)):
                    yield self._in_form(safe)
                if reply.stopped:
                    break
        finally:
            if close := getattr(chunks, "close", None):
                close()
        if last:
            yield self._last(reply, last)

    async def _afiltered(self, chunks: Any) -> AsyncGenerator[Any, None]:
        reply, last = Reply(self.guard, self.decision), None
        try:
            async for chunk in chunks:
                if safe := reply.chunk(last := _as_chat(chunk, streamed=True)):
                    yield self._in_form(safe)
                if reply.stopped:
                    break
        finally:
            if close := getattr(chunks, "aclose", None):
                await close()
        if last:
            yield self._last(reply, last)

    def _last(self, reply: Reply, response: ChatResponse) -> Any:
        self._end(safe := reply.whole(response))
        return self._final(safe)

    def _refusal(self, streamed: bool) -> Any:
        return self._final(refusal(self.decision, streamed))

    def _final(self, response: ChatResponse) -> Any:
        if self.marks_message and self.form == "chat":
            response.message = marked(response.message, self.decision)
        return self._in_form(response)

    def _in_form(self, response: ChatResponse) -> Any:
        if self.form == "chat":
            return response
        text = response.message.content or ""
        if self.form == "text":
            return text if response.delta is None else response.delta
        return CompletionResponse(text=text, **_shared_fields(response))


def _as_chat(response: ChatResponse | CompletionResponse | str, streamed: bool = False) -> ChatResponse:
    if isinstance(response, ChatResponse):
        return response
    if isinstance(response, str):
        return ChatResponse(message=ChatMessage("" if streamed else response, role="assistant"), delta=response)
    return ChatResponse(message=ChatMessage(response.text, role="assistant"), **_shared_fields(response))


def _shared_fields(response: ChatResponse | CompletionResponse) -> dict[str, Any]:
    return {name: getattr(response, name) for name in ("delta", "raw", "logprobs", "additional_kwargs")}
