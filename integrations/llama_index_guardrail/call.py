"""One checked call of an LLM, in any of the forms that its replies take."""

from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import aclosing, closing
from typing import Any

from llama_index.core.llms import ChatResponse

from guardrail import Decision, refusal_model
from llama_index_guardrail.answer import Model, filter_model
from llama_index_guardrail.forms import Form, as_chat, in_form
from llama_index_guardrail.gate import Gate
from llama_index_guardrail.refusals import aonce, once, refusal_response
from llama_index_guardrail.reply import Reply
from llama_index_guardrail.results import marked, recorded
from llama_index_guardrail.shield import Shield


class Call:
    def __init__(self, gate: Gate, decision: Decision, form: Form, send: Callable[[], Any]) -> None:
        """`send` makes the call, and is not used on a refusal."""
        self._guard, self._decision, self._form, self._send = gate.guard, decision, form, send
        self._refused = decision.action == "refuse"
        self._shield = Shield(gate.guard, decision)
        # A chat engine's memory would count a decision on the message as tokens.
        self._marks_message = form == "chat" and gate.turn is None
        if gate.turn:
            gate.turn.decision = decision

    def whole(self) -> Any:
        return self._refusal(False) if self._refused else self._filtered(self._sent())

    async def awhole(self) -> Any:
        return self._refusal(False) if self._refused else self._filtered(await self._asent())

    def stream(self) -> Generator[Any, None, None]:
        return once(self._refusal(True)) if self._refused else self._chunks(self._sent())

    async def astream(self) -> AsyncGenerator[Any, None]:
        return aonce(self._refusal(True)) if self._refused else self._achunks(await self._asent())

    def model(self, output_cls: type[Model]) -> Model:
        return self._refusal_model(output_cls) if self._refused else self._safe_model(self._sent())

    async def amodel(self, output_cls: type[Model]) -> Model:
        return self._refusal_model(output_cls) if self._refused else self._safe_model(await self._asent())

    def models(self, output_cls: type[Model]) -> Generator[Model, None, None]:
        """Each object of such a stream is the whole answer so far."""
        if self._refused:
            yield self._refusal_model(output_cls)
        else:
            yield from map(self._safe_model, self._shield.iterate(self._sent()))

    async def amodels(self, output_cls: type[Model]) -> AsyncGenerator[Model, None]:
        if self._refused:
            yield self._refusal_model(output_cls)
        else:
            async for model in self._shield.aiterate(await self._asent()):
                yield self._safe_model(model)

    def _sent(self) -> Any:
        with self._shield.raised():
            return self._send()

    async def _asent(self) -> Any:
        with self._shield.raised():
            return await self._send()

    def _refusal(self, streamed: bool) -> Any:
        return self._final(refusal_response(self._decision, streamed))

    def _refusal_model(self, output_cls: type[Model]) -> Model:
        model: Model = refusal_model(output_cls, self._decision.message or "")
        return recorded(model, self._decision)

    def _safe_model(self, model: Model) -> Model:
        return recorded(filter_model(self._guard, self._decision, model), self._decision)

    def _filtered(self, response: Any) -> Any:
        return self._final(Reply(self._guard, self._decision).whole(as_chat(response)))

    def _chunks(self, raw: Any) -> Generator[Any, None, None]:
        reply, last = Reply(self._guard, self._decision), None
        with closing(self._shield.iterate(raw)) as chunks:
            for chunk in chunks:
                if safe := reply.chunk(last := as_chat(chunk, streamed=True)):
                    yield in_form(safe, self._form)
                if reply.stopped:
                    break
        if last:
            yield self._final(reply.whole(last))

    async def _achunks(self, raw: Any) -> AsyncGenerator[Any, None]:
        reply, last = Reply(self._guard, self._decision), None
        async with aclosing(self._shield.aiterate(raw)) as chunks:
            async for chunk in chunks:
                if safe := reply.chunk(last := as_chat(chunk, streamed=True)):
                    yield in_form(safe, self._form)
                if reply.stopped:
                    break
        if last:
            yield self._final(reply.whole(last))

    def _final(self, response: ChatResponse) -> Any:
        if self._marks_message:
            response.message = marked(response.message, self._decision)
        return in_form(response, self._form)
