"""For apps that can only add a callback. A callback cannot rewrite or filter, so all it can do is stop the call."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import ensure_config

from guardrail import Decision, Guard, InputError
from langchain_guardrail.call import require_guard, user_of
from langchain_guardrail.inputs import Inputs
from langchain_guardrail.keys import Keys
from langchain_guardrail.messages import as_request
from langchain_guardrail.sources import documents_in, unique


class RequestStopped(Exception):
    """The guard would have rewritten or refused the request. Not a `GuardrailError`: the guard did its job."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision.message)
        self.decision = decision


@dataclass
class _Run:
    documents: list[Document]  # one list for all the runs under a root
    parent: "_Run | None"
    variables: list[Any] = field(default_factory=list)  # of the prompt that is about to reach a model


class GuardCallbackHandler(BaseCallbackHandler):
    """Checks each model call, reports it to `on_decision`, and raises `RequestStopped` unless it is allowed."""

    raise_error = True  # and no async methods: LangChain swallows their errors in sync calls

    def __init__(self, guard: Guard, on_decision: Callable[[Decision], object] | None = None) -> None:
        self._guard, self._on_decision = require_guard(guard), on_decision
        self._runs: dict[UUID | None, _Run] = {}

    def on_chain_start(self, serialized: Any, inputs: Any, **details: Any) -> None:
        run = self._start(details)
        run.documents += documents_in(inputs)
        if details.get("run_type") == "prompt" and run.parent:
            run.parent.variables = [inputs]

    def on_tool_start(self, serialized: Any, input_str: str, **details: Any) -> None:
        self._start(details)

    def on_retriever_start(self, serialized: Any, query: str, **details: Any) -> None:
        self._start(details)

    def on_chat_model_start(self, serialized: Any, messages: list[list[BaseMessage]], **details: Any) -> None:
        for prompt in messages:
            self._check(prompt, details)

    def on_llm_start(self, serialized: Any, prompts: list[str], **details: Any) -> None:
        for prompt in prompts:
            self._check([HumanMessage(prompt)], details)

    def _start(self, details: dict[str, Any]) -> _Run:
        parent = self._runs.get(details.get("parent_run_id"))
        run = self._runs[details["run_id"]] = _Run(parent.documents if parent else [], parent)
        return run

    def _end(self, output: Any, *, run_id: UUID, **details: Any) -> None:
        if run := self._runs.pop(run_id, None):
            run.documents += documents_in(output)

    on_chain_end = on_tool_end = on_retriever_end = _end  # type: ignore[assignment]
    on_chain_error = on_tool_error = on_retriever_error = _end  # type: ignore[assignment]

    def _check(self, prompt: Sequence[BaseMessage], details: dict[str, Any]) -> None:
        run = self._runs.get(details.get("parent_run_id"))
        documents = unique(run.documents) if run else []
        request = as_request(prompt, documents)
        if run and run.variables:  # the question alone is judged better than a template with the question in it
            with suppress(InputError):
                request = Inputs(run.variables.pop(), Keys(), documents, needs_context=True).request
        user = user_of(ensure_config()) or (details.get("metadata") or {}).get("user_id")
        decision = self._guard.check_messages(*request, user)
        if self._on_decision:
            self._on_decision(decision)
        if decision.action != "allow":
            raise RequestStopped(decision)
