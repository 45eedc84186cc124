"""While an unguarded LLM or synthesizer runs, filters what it tells handlers and what it puts in its errors."""

from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from llama_index.core.base.response.schema import PydanticResponse, Response
from llama_index.core.llms import ChatResponse, CompletionResponse
from pydantic import BaseModel

from guardrail import Decision, Guard
from llama_index_guardrail.answer import filter_model
from llama_index_guardrail.forms import Form, as_chat, in_form
from llama_index_guardrail.reply import Reply
from llama_index_guardrail.values import map_strings

_END: Any = object()
_active: ContextVar[tuple["Shield", ...]] = ContextVar("guardrail_shields", default=())


def shielded(output: Any, stream: object = None) -> Any:
    """An output as handlers may see it. For a chunk, `stream` tells which stream it is from."""
    for shield in reversed(_active.get()):
        output = shield.filtered(output, stream)
    return output


def is_shielded() -> bool:
    return bool(_active.get())


class Shield:
    def __init__(self, guard: Guard, decision: Decision) -> None:
        self._guard, self._decision = guard, decision
        self._streams: dict[object, Reply] = {}

    @contextmanager
    def raised(self) -> Iterator[None]:
        token = _active.set((*_active.get(), self))
        try:
            yield
        except Exception as error:  # a parser quotes the answer that it could not read
            error.args = self._strings(error.args)
            raise
        finally:
            _active.reset(token)

    def iterate(self, chunks: Iterator[Any]) -> Generator[Any, None, None]:
        """Raised for each step, as a stream is read later and often in another thread."""
        try:
            while True:
                with self.raised():
                    chunk = next(chunks, _END)
                if chunk is _END:
                    return
                yield chunk
        finally:
            if close := getattr(chunks, "close", None):
                close()

    async def aiterate(self, chunks: AsyncIterator[Any]) -> AsyncGenerator[Any, None]:
        try:
            while True:
                with self.raised():
                    chunk = await anext(chunks, _END)
                if chunk is _END:
                    return
                yield chunk
        finally:
            if close := getattr(chunks, "aclose", None):
                await close()

    def filtered(self, output: Any, stream: object) -> Any:
        if isinstance(output, ChatResponse | CompletionResponse):
            form: Form = "chat" if isinstance(output, ChatResponse) else "completion"
            return in_form(self._reply(as_chat(output), stream), form)
        if isinstance(output, Response | PydanticResponse):
            return replace(output, response=self.filtered(output.response, stream))
        if isinstance(output, BaseModel):
            return filter_model(self._guard, self._decision, output)
        return self._strings(output)

    def _reply(self, response: ChatResponse, stream: object) -> ChatResponse:
        if stream is None:
            return Reply(self._guard, self._decision).whole(response)
        if stream not in self._streams:
            self._streams[stream] = Reply(self._guard, self._decision)
        return self._streams[stream].chunk(response) or self._streams[stream].so_far(response)

    def _strings(self, value: Any) -> Any:
        return map_strings(value, lambda text: self._guard.filter(text, self._decision).text)
