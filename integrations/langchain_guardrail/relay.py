"""Tells the app's callbacks what happened inside a sealed step, without the text that its models wrote."""

from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, Generation, LLMResult
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import get_callback_manager_for_config

from guardrail import InputError
from langchain_guardrail.call import call_of
from langchain_guardrail.step import is_observed


class _RefusedError(Exception):
    """Stops a step that would call a model after a refusal."""


class Relay(BaseCallbackHandler):
    raise_error = True

    def __init__(self, config: RunnableConfig, may_answer: bool) -> None:
        self._config, self._call = config, call_of(config)
        self._may_answer = may_answer
        self.run_inline = not is_observed(config)  # the app's handlers must not block an event loop
        self._runs: dict[UUID, Any] = {}
        self._retrievers: set[UUID] = set()
        self.documents: list[Document] = []

    @property
    def ignore_chain(self) -> bool:
        return True

    def require_checked(self) -> None:
        late = self._call.late or any(document.page_content not in self._call.checked for document in self.documents)
        if late and self._call.decision:
            raise InputError(
                "This chain retrieves inside the step that answers, where the guard cannot check the documents. "
                "Protect the part of it that takes the question and the context."
            )

    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._start_model("on_chat_model_start", serialized, messages, run_id, kwargs)

    def on_llm_start(self, serialized: Any, prompts: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._start_model("on_llm_start", serialized, prompts, run_id, kwargs)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        totals = {key: value for key, value in (response.llm_output or {}).items() if "usage" in key or "model" in key}
        generations = [[_usage_only(choice) for choice in choices] for choices in response.generations]
        self._runs.pop(run_id).on_llm_end(LLMResult(generations=generations, llm_output=totals))

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if run := self._runs.pop(run_id, None):
            run.on_llm_error(RuntimeError(f"The model failed with {type(error).__name__}."))

    def on_retriever_start(self, serialized: Any, query: str, *, run_id: UUID, **kwargs: Any) -> None:
        if kwargs.get("parent_run_id") not in self._runs:  # a reranker's candidates never reach the prompt
            self._retrievers.add(run_id)
        self._runs[run_id] = self._outer(kwargs).on_retriever_start(serialized, query, name=kwargs.get("name"))

    def on_retriever_end(self, documents: Any, *, run_id: UUID, **kwargs: Any) -> None:
        if run_id in self._retrievers:
            self.documents += documents
        self._runs.pop(run_id).on_retriever_end(documents)

    def on_retriever_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._runs.pop(run_id).on_retriever_error(error)

    def on_custom_event(self, name: str, data: Any, **kwargs: Any) -> None:
        manager = self._outer(kwargs)
        manager.on_custom_event(name, data, run_id=manager.parent_run_id)

    def _start_model(self, event: str, serialized: Any, prompts: Any, run_id: UUID, details: dict[str, Any]) -> None:
        if self._call.refusal:
            raise _RefusedError
        if self._may_answer:
            self.require_checked()
        shown = {key: details[key] for key in ("name", "invocation_params", "options") if key in details}
        self._runs[run_id] = getattr(self._outer(details), event)(serialized, prompts, **shown)[0]

    def _outer(self, details: dict[str, Any]) -> Any:
        labels: RunnableConfig = {"tags": details.get("tags") or [], "metadata": details.get("metadata") or {}}
        return get_callback_manager_for_config({**self._config, **labels})


def _usage_only(choice: Generation) -> Any:
    if not isinstance(choice, ChatGeneration):
        return Generation(text="")
    metadata = {key: value for key, value in choice.message.response_metadata.items() if key.startswith("model")}
    usage = getattr(choice.message, "usage_metadata", None)
    return ChatGeneration(message=AIMessage("", usage_metadata=usage, response_metadata=metadata))
