"""A chain with the check between its retrieval and its answer."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from langchain_core.documents import Document
from langchain_core.runnables import Runnable, RunnableConfig, patch_config

from guardrail import Decision, Guard
from langchain_guardrail.answer import Answer
from langchain_guardrail.call import CALL, Call, documents_in, user_of
from langchain_guardrail.inputs import Inputs, Keys
from langchain_guardrail.messages import unique
from langchain_guardrail.results import announced, with_decision
from langchain_guardrail.step import Step
from langchain_guardrail.values import joined


@dataclass(frozen=True)
class Options:
    keys: Keys
    trim_sources: bool


@dataclass(frozen=True)
class Parts:
    retrieval: Runnable[Any, Any] | None
    answering: Runnable[Any, Any]
    sees_model: bool
    parses: bool  # a notice would spoil the output


class GuardedChain(Step):
    def __init__(self, original: Runnable[Any, Any], parts: Parts, guard: Guard, options: Options) -> None:
        super().__init__(original)
        self.parts, self.guard, self.options = parts, guard, options

    def _invoke(self, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> Any:
        run = self._check(value, config, arguments)
        return run.shown(self.parts.answering.invoke(run.sent, run.config, **run.arguments))

    async def _ainvoke(self, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> Any:
        run = await self._acheck(value, config, arguments)
        return run.shown(await self.parts.answering.ainvoke(run.sent, run.config, **run.arguments))

    def _transform(self, chunks: Iterator[Any], config: RunnableConfig, arguments: dict[str, Any]) -> Iterator[Any]:
        run = self._check(joined(list(chunks)), config, arguments)
        for chunk in self.parts.answering.stream(run.sent, run.config, **run.arguments):
            yield run.shown(chunk)

    async def _atransform(
        self, chunks: AsyncIterator[Any], config: RunnableConfig, arguments: dict[str, Any]
    ) -> AsyncIterator[Any]:
        run = await self._acheck(joined([chunk async for chunk in chunks]), config, arguments)
        async for chunk in self.parts.answering.astream(run.sent, run.config, **run.arguments):
            yield run.shown(chunk)

    def _check(self, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> "_Run":
        run = _Run(self, value, config, arguments)
        if self.parts.retrieval:
            value = self.parts.retrieval.invoke(value, run.config, **run.take_arguments())
        return run.decided(self.guard.check_messages(*run.request(value)))

    async def _acheck(self, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> "_Run":
        run = _Run(self, value, config, arguments)
        if self.parts.retrieval:
            value = await self.parts.retrieval.ainvoke(value, run.config, **run.take_arguments())
        return run.decided(await self.guard.acheck_messages(*run.request(value)))


class _Run:
    def __init__(self, chain: GuardedChain, value: Any, config: RunnableConfig, arguments: dict[str, Any]) -> None:
        self._chain, self._call = chain, Call(user_of(config), documents_in(value))
        self.arguments = dict(arguments)
        self._passed = list(self.arguments.pop("documents", None) or [])
        self.config = patch_config(config, configurable={CALL: self._call})
        self._marked = False

    def take_arguments(self) -> dict[str, Any]:
        """They are for the first step alone."""
        arguments, self.arguments = self.arguments, {}
        return arguments

    def request(self, value: Any) -> tuple[Any, Any, str | None]:
        seen = [*self._passed, *unique(self._call.documents)]
        self._inputs = Inputs(value, self._chain.options.keys, seen, not self._chain.parts.sees_model)
        return *self._inputs.request, self._call.user

    def decided(self, decision: Decision) -> "_Run":
        self._decision = self._call.decision = decision
        self.sent = self._inputs.to_send(decision)
        return self

    def shown(self, output: Any) -> Any:
        """The output, or a chunk of it, with its sources cut and the user told."""
        output = self._with_sources(output)
        tells = self._decision.action == "rewrite" and not (self._call.announced or self._chain.parts.parses)
        if tells and (told := announced(output, self._decision.message or "")):
            output, self._call.announced = told, True
        if not self._marked and not getattr(output, "response_metadata", {}).get("guardrail"):
            output = with_decision(output, self._decision)
        self._marked = True
        return output

    def _with_sources(self, output: Any) -> Any:
        if isinstance(output, dict):
            return type(output)({key: self._field(key, item) for key, item in output.items()})
        if isinstance(output, list | tuple) and documents_in(output):
            items = [self._with_sources(item) for item in output]
            return items if isinstance(output, list) else tuple(items)
        if isinstance(output, Document) and self._chain.options.trim_sources:
            return output.model_copy(update={"page_content": self._quoted(output.page_content)})
        return output

    def _field(self, key: str, value: Any) -> Any:
        """An input that a chain hands back is the caller's own again, not the rewritten one."""
        sent = self.sent if isinstance(self.sent, dict) else {}
        echoed = (
            key if key in sent and sent[key] == value else next((k for k in self._sources if sent[k] is value), None)
        )
        if echoed is None:
            return self._with_sources(value)
        given = self._inputs.fields[echoed]
        if not self._chain.options.trim_sources:
            return given
        return self._quoted(given) if echoed in self._inputs.formatted else self._sources.get(echoed, given)

    @cached_property
    def _sources(self) -> dict[str, Any]:
        return self._inputs.sources(self._decision)

    @cached_property
    def _quotes(self) -> Answer:
        return Answer(self._chain.guard.output_filter(replace(self._decision, user=None)))

    def _quoted(self, text: str) -> str:
        return self._quotes.text(text)
