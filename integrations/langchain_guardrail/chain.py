"""A chain with the check between its retrieval and its answer."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import AddableDict, Runnable, RunnableConfig, RunnableWithFallbacks, patch_config

from guardrail import Decision, Guard
from langchain_guardrail.call import CALL, Call, user_of
from langchain_guardrail.events import CALLS, QuotingEvents
from langchain_guardrail.inputs import Inputs
from langchain_guardrail.keys import Keys
from langchain_guardrail.results import announced, decision_of, with_decision
from langchain_guardrail.sources import as_passages, documents_in, same_kind, unique, with_documents
from langchain_guardrail.step import Step
from langchain_guardrail.values import joined


@dataclass(frozen=True)
class Options:
    guard: Guard
    trim_sources: bool
    fallback: Callable[[Runnable[Any, Any]], Runnable[Any, Any]]  # guards one


@dataclass(frozen=True)
class Parts:
    retrieval: Runnable[Any, Any] | None
    answering: Runnable[Any, Any]
    keys: Keys
    needs_context: bool  # nothing else shows what its model is sent
    parses: bool  # a notice would spoil the output


class GuardedChain(QuotingEvents, Step):
    def __init__(self, original: Runnable[Any, Any], parts: Parts, options: Options) -> None:
        super().__init__(original)
        self.parts, self.guard, self.options = parts, options.guard, options

    def with_fallbacks(self, fallbacks: Sequence[Runnable[Any, Any]], **kwargs: Any) -> RunnableWithFallbacks[Any, Any]:
        return super().with_fallbacks([*map(self.options.fallback, fallbacks)], **kwargs)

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
        self._chain, self._trims = chain, chain.options.trim_sources
        self._call = Call(chain.guard, user_of(config), documents_in(value))
        self.arguments = dict(arguments)
        self._passed = list(self.arguments.pop("documents", None) or [])
        self._calls = config.get("configurable", {}).get(CALLS)
        self.config = patch_config(config, configurable={CALL: self._call, CALLS: None})
        self._marked = False
        if self._calls is not None and not self._trims:
            self._calls.append(None)

    def take_arguments(self) -> dict[str, Any]:
        """They are for the first step alone."""
        arguments, self.arguments = self.arguments, {}
        return arguments

    def request(self, value: Any) -> tuple[Any, Any, str | None]:
        seen = [*self._passed, *unique(self._call.documents)]
        self._inputs = Inputs(value, self._chain.parts.keys, seen, self._chain.parts.needs_context)
        return *self._inputs.request, self._call.user

    def decided(self, decision: Decision) -> "_Run":
        self._decision, self.sent = decision, self._inputs.to_send(decision)
        call = self._call
        call.decision, call.checked = decision, self._inputs.checked(decision, self.sent)
        call.sent = self.sent if isinstance(self.sent, dict) else {}
        call.late = not self._chain.parts.keys.question
        call.documents += documents_in(self._passed)
        if self._calls is not None and self._trims:
            self._calls.append(call)
        return self

    def shown(self, output: Any) -> Any:
        """The output, or a chunk of it, with its sources cut and the user told."""
        output = self._with_sources(output)
        decision = self._call.decision or self._decision
        tells = decision.action == "rewrite" and not (self._call.announced or self._chain.parts.parses)
        if tells and (told := announced(output, decision.message or "")):
            output, self._call.announced = told, True
        adds_up = isinstance(output, str | BaseMessage | AddableDict)  # any other chunk replaces the one before
        if not (self._marked and adds_up) and not (isinstance(output, BaseMessage) and decision_of(output)):
            output = with_decision(output, decision)
        self._marked = True
        return output

    def _with_sources(self, value: Any, key: str = "") -> Any:
        """An input that a chain hands back is the caller's own again, not the rewritten one."""
        for name in (key, *self._inputs.context):
            if name in self._call.sent and self._call.sent[name] is value and (value or name == key):
                return self._handed_back(name)
        if isinstance(value, dict):
            return same_kind(value, {name: self._with_sources(item, name) for name, item in value.items()})
        return self._with_quotes(value)

    def _handed_back(self, key: str) -> Any:
        if not self._trims:
            return self._inputs.fields[key]
        if key in self._inputs.formatted:
            return self._call.answer(counts=False).text(self._inputs.fields[key])
        return self._inputs.quoted(key, self._quotes)

    def _with_quotes(self, value: Any) -> Any:
        if not self._trims or not (documents := documents_in(value)):
            return value
        if new := [document for document in documents if document.page_content not in self._quotes]:
            sources = self._chain.guard.check("", as_passages(new)).sources
            self._quotes.update({d.page_content: source.text for d, source in zip(new, sources, strict=True)})
        return with_documents(value, self._quotes)

    @cached_property
    def _quotes(self) -> dict[str, str]:
        return self._inputs.quotes(self._decision)
