"""Steps that the guard cannot see into, such as functions. Any of them may call a model."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from functools import cached_property
from typing import Any, Literal

from langchain_core.documents import Document
from langchain_core.runnables import Runnable, RunnableConfig

from guardrail import GuardrailError
from langchain_guardrail.answer import Answer
from langchain_guardrail.call import call_of
from langchain_guardrail.isolation import Isolation, Scope
from langchain_guardrail.refusals import refusal_like
from langchain_guardrail.relay import Relay
from langchain_guardrail.sources import documents_in
from langchain_guardrail.step import Step
from langchain_guardrail.values import ValueStream, filtered, joined

# What a step does: prepares a model's input, writes the answer, or parses or reworks a guarded model's answer.
Role = Literal["prepares", "answers", "parses", "finishes"]


class Sealed(Step):
    """Runs a step out of the callbacks' sight, and filters its output if that is on its way to the caller."""

    def __init__(self, original: Runnable[Any, Any], role: Role) -> None:
        super().__init__(original)
        self.role = role

    def _invoke(self, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> Any:
        with _Run(self, config) as run:
            if not run.skipped:
                return run.whole(run.hidden.run(self.original.invoke, value, run.hidden.config, **arguments))
        return run.refusal(value)

    async def _ainvoke(self, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> Any:
        with _Run(self, config) as run:
            if not run.skipped:
                output = await run.hidden.arun(self.original.ainvoke(value, run.hidden.config, **arguments))
                return run.whole(output)
        return run.refusal(value)

    def _transform(self, chunks: Iterator[Any], config: RunnableConfig, arguments: dict[str, Any]) -> Iterator[Any]:
        if call_of(config).refusal:
            yield self._invoke(joined(list(chunks)), config, arguments)
            return
        with _Run(self, config) as run:
            # Earlier steps run when their output is read, and must not run inside the seal.
            given = Scope().iterate(chunks)
            with closing(run.hidden.iterate(self.original.transform(given, run.hidden.config, **arguments))) as raw:
                for chunk in raw:
                    yield from run.feed(chunk)
                    if run.stopped:
                        break
            yield from run.flush()

    async def _atransform(
        self, chunks: AsyncIterator[Any], config: RunnableConfig, arguments: dict[str, Any]
    ) -> AsyncIterator[Any]:
        if call_of(config).refusal:
            yield await self._ainvoke(joined([chunk async for chunk in chunks]), config, arguments)
            return
        with _Run(self, config) as run:
            given = Scope().aiterate(chunks)
            output = self.original.atransform(given, run.hidden.config, **arguments)
            async with aclosing(run.hidden.aiterate(output)) as raw:
                async for chunk in raw:
                    for safe in run.feed(chunk):
                        yield safe
                    if run.stopped:
                        break
            for safe in run.flush():
                yield safe


class _Run:
    def __init__(self, step: Sealed, config: RunnableConfig) -> None:
        self._step, self._call = step, call_of(config)
        self._filters = step.role in ("answers", "finishes")
        self._relay = Relay(config, may_answer=self._filters)
        self._found: list[Document] = []
        self.hidden = Isolation(config, self._relay)
        self.skipped = step.role in ("answers", "parses") and bool(self._call.refusal)

    def __enter__(self) -> "_Run":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        """A step that expects JSON, say, fails on a refusal. That must not break a batch or start a fallback."""
        if not isinstance(error, Exception) or isinstance(error, GuardrailError):
            return False
        self._call.answer(counts=False).scrub(error)
        return bool(self._call.refusal)

    @property
    def stopped(self) -> bool:
        return "_answer" in vars(self) and self._answer.stopped

    def refusal(self, given: Any) -> Any:
        if self._step.role == "prepares":
            return given
        return refusal_like(self._step.original, self._call.refusal or "", given)

    def whole(self, output: Any) -> Any:
        self._found = documents_in(output)
        self._note_documents()
        return filtered(output, self._answer, self._call.sent) if self._filters else output

    def feed(self, chunk: Any) -> list[Any]:
        self._found += documents_in(chunk)
        if not self._filters:
            return [chunk]
        self._note_documents()
        return self._stream.feed(chunk)

    def flush(self) -> list[Any]:
        self._note_documents()
        return self._stream.flush() if self._filters else []

    @cached_property
    def _answer(self) -> Answer:
        return self._call.answer()

    @cached_property
    def _stream(self) -> ValueStream:
        return ValueStream(self._answer, self._call.sent)

    def _note_documents(self) -> None:
        if self._step.role == "answers":
            self._relay.require_checked()
        elif self._step.role == "prepares":
            self._call.note(self._found or self._relay.documents)
