"""A tool's result: which documents it holds, and what of it the caller may see."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import ToolMessage
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.tracers.context import register_configure_hook
from pydantic_core import to_jsonable_python

from guardrail import Guard
from langchain_guardrail.call import Call
from langchain_guardrail.messages import SPANS, text_of, with_text
from langchain_guardrail.results import decision_of, with_decision
from langchain_guardrail.sources import as_passages, documents_in, unique, with_documents


class Seen(BaseCallbackHandler):
    """What the runs inside a tool, or inside later middleware, have returned."""

    run_inline = True

    def __init__(self) -> None:
        self.documents: list[Document] = []
        self.unguarded: set[str | None] = set()  # ids of answers

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        answers = [
            choice.message for row in response.generations for choice in row if isinstance(choice, ChatGeneration)
        ]
        self.unguarded |= {answer.id for answer in answers if not decision_of(answer)}

    def on_retriever_end(self, documents: Any, **kwargs: Any) -> None:
        self.documents += documents


_collector: ContextVar[Seen | None] = ContextVar("guardrail_collector", default=None)
register_configure_hook(_collector, inheritable=True)


@contextmanager
def watching() -> Iterator[Seen]:
    """Retrieval tools join their documents into a string, without metadata."""
    collector = Seen()
    token = _collector.set(collector)
    try:
        yield collector
    finally:
        _collector.reset(token)


class ToolResults:
    def __init__(self, guard: Guard, user: str | None, found: list[Document], direct: bool, trim_sources: bool) -> None:
        self._guard, self._user, self._found, self._direct, self._trims = guard, user, found, direct, trim_sources

    def guarded(self, message: Any) -> Any:
        if not isinstance(message, ToolMessage):
            return message
        text = text_of(message)
        documents = unique(documents_in(message.artifact)) or unique(self._found)
        trims = self._trims and message.artifact is not None
        if not (documents or self._direct or trims):
            return message
        others = [text] if self._direct or not documents else []
        decision = self._guard.check("", [*as_passages(documents), *others], user=self._user)
        call = Call(self._guard, self._user, decision=decision)
        cut = {d.page_content: source.text for d, source in zip(documents, decision.sources, strict=False)}
        if trims:
            shown = with_documents(message.artifact, cut) if documents_in(message.artifact) else None
            message = message.model_copy(update={"artifact": shown or call.answer(False).data(message.artifact)})
        if self._direct:  # no model reads it: it is the answer
            safe = call.answer().text(text)
            return with_decision(message if safe == text else with_text(message, safe), decision)
        if spans := _spans(text, documents, cut):
            message = message.model_copy(update={"response_metadata": {**message.response_metadata, SPANS: spans}})
        return message


def _spans(text: str, documents: list[Document], cut: dict[str, str]) -> list[dict[str, Any]]:
    """Places, not copies, so that the state holds the text once. They outlive a checkpoint."""
    spans = []
    for document in documents:
        metadata = to_jsonable_python(document.metadata, fallback=str)
        if (start := text.find(document.page_content)) >= 0:
            spans.append({"start": start, "end": start + len(document.page_content), "metadata": metadata})
        elif cut[document.page_content] != document.page_content:  # protected, and somewhere in there
            return [{"start": 0, "end": len(text), "metadata": metadata}]
    return spans
