"""Steps that the guard cannot see into, such as functions. Any of them may call a model."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from langchain_core.output_parsers import BaseLLMOutputParser
from langchain_core.runnables import Runnable, RunnableConfig

from guardrail import Guard
from langchain_guardrail.answer import Answer
from langchain_guardrail.call import call_of, documents_in
from langchain_guardrail.isolation import Isolation, Scope
from langchain_guardrail.relay import Relay
from langchain_guardrail.results import refusal_like
from langchain_guardrail.step import Step
from langchain_guardrail.values import ValueStream, filtered, joined

# What a step does: prepares a model's input, writes the answer itself, or reworks a guarded model's answer.
Role = Literal["prepares", "answers", "finishes"]


class Sealed(Step):
    """Runs a step out of the callbacks' sight, and filters its output if that is on its way to the caller."""

    def __init__(self, original: Runnable[Any, Any], guard: Guard, role: Role) -> None:
        super().__init__(original)
        self.guard, self.role = guard, role

    def _invoke(self, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> Any:
        with _Run(self, config) as run:
            if not run.skipped:
                return run.whole(run.hidden.run(self.original.invoke, value, run.hidden.config, **arguments), value)
        return run.refusal(value)

    async def _ainvoke(self, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> Any:
        with _Run(self, config) as run:
            if not run.skipped:
                output = await run.hidden.arun(self.original.ainvoke(value, run.hidden.config, **arguments))
                return run.whole(output, value)
        return run.refusal(value)

    def _transform(self, chunks: Iterator[Any], config: RunnableConfig, arguments: dict[str, Any]) -> Iterator[Any]:
        if call_of(config).refused:
            yield self._invoke(joined(list(chunks)), config, arguments)
            return
        with _Run(self, config) as run:
            # Earlier steps run when their output is read, and must not run inside the seal.
            given = run.noting(Scope().iterate(chunks))
            with closing(run.hidden.iterate(self.original.transform(given, run.hidden.config, **arguments))) as raw:
                for chunk in raw:
                    yield from run.feed(chunk)
                    if run.stopped:
                        break
            yield from run.flush()

    async def _atransform(
        self, chunks: AsyncIterator[Any], config: RunnableConfig, arguments: dict[str, Any]
    ) -> AsyncIterator[Any]:
        if call_of(config).refused:
            yield await self._ainvoke(joined([chunk async for chunk in chunks]), config, arguments)
            return
        with _Run(self, config) as run:
            given = run.anoting(Scope().aiterate(chunks))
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
        self._step, self._call, self._relay = step, call_of(config), Relay(config)
        self._filters = step.role != "prepares"
        self._given: list[Any] = []
        self._output: list[Any] = []
        self.hidden = Isolation(config, self._relay)
        self.skipped = self._call.refused and (step.role == "answers" or isinstance(step.original, BaseLLMOutputParser))

    def __enter__(self) -> "_Run":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        """A step that expects JSON, say, fails on a refusal. That must not break a batch or start a fallback."""
        if isinstance(error, Exception):
            self._new_answer(counts=False).scrub(error)
        return isinstance(error, Exception) and self._call.refused

    @property
    def stopped(self) -> bool:
        return self._filters and self._answer.stopped

    def refusal(self, given: Any) -> Any:
        if not self._filters:
            return given
        return refusal_like(self._step.original, (self._call.decision and self._call.decision.message) or "")

    def whole(self, output: Any, given: Any) -> Any:
        self._given, self._output = [given], [output]
        self._note_documents()
        return filtered(output, self._answer, self._is_given) if self._filters else output

    def noting(self, chunks: Iterator[Any]) -> Iterator[Any]:
        for chunk in chunks:
            self._given.append(chunk)
            yield chunk

    async def anoting(self, chunks: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for chunk in chunks:
            self._given.append(chunk)
            yield chunk

    def feed(self, chunk: Any) -> list[Any]:
        self._output.append(chunk)
        return self._stream.feed(chunk) if self._filters else [chunk]

    def flush(self) -> list[Any]:
        self._note_documents()
        return self._stream.flush() if self._filters else []

    @cached_property
    def _answer(self) -> Answer:
        """What a guarded model wrote already counts against the user's allowance."""
        return self._new_answer(counts=self._step.role == "answers" or self._relay.saw_model)

    @cached_property
    def _stream(self) -> ValueStream:
        return ValueStream(self._answer, self._is_given)

    def _new_answer(self, counts: bool) -> Answer:
        decision = self._call.decision
        return Answer(self._step.guard.output_filter(decision if counts else decision and replace(decision, user=None)))

    def _is_given(self, value: Any) -> bool:
        return False

    def _note_documents(self) -> None:
        if self._call.decision is None:
            self._call.documents += documents_in(self._output) or self._relay.documents
