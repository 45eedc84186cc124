"""Event streams often go straight to a browser, and the events of inner steps hold their whole inputs."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any, cast

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, patch_config
from langchain_core.runnables.schema import StreamEvent

from langchain_guardrail.answer import Answer
from langchain_guardrail.call import Call
from langchain_guardrail.sources import same_kind

CALLS = "__guardrail_calls"  # a list, to which a chain adds its call; None if it shows sources whole


class QuotingEvents:
    """Cuts protected text in every event to the quote limit. Events wait until the check has said what that is."""

    def astream_events(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        calls: list[Call | None] = []
        config = patch_config(config, configurable={CALLS: calls})
        events = Runnable.astream_events(cast(Runnable[Any, Any], self), input, config, **kwargs)
        return events if kwargs.get("version") == "v3" else _quoted_events(events, calls)


async def _quoted_events(events: Any, calls: list[Call | None]) -> AsyncIterator[StreamEvent]:
    waiting: list[Any] = []
    done: dict[str, str] = {}
    async with aclosing(cast(AsyncGenerator[StreamEvent], events)):
        async for event in events:
            waiting.append(event)
            if not calls:
                continue
            for ready in waiting:
                call = calls[-1]
                if call and ready["event"] != "on_chat_model_stream":
                    ready = {**ready, "data": _Quoter(call, done).fields(ready)}
                yield ready
            waiting = []


class _Quoter:
    def __init__(self, call: Call, done: dict[str, str]) -> None:
        self._call, self._done = call, done
        self._sources: Answer | None = None

    def fields(self, event: StreamEvent) -> dict[str, Any]:
        return {key: self._quoted(value) for key, value in event["data"].items()}

    def _quoted(self, value: Any) -> Any:
        """The value itself if nothing is cut."""
        safe: Any = value
        if isinstance(value, str):
            if value not in self._done:
                self._done[value] = self._call.answer(counts=False).text(value)
            safe = self._done[value]
        elif isinstance(value, Document):
            self._sources = self._sources or self._call.answer(counts=False)
            safe = value.model_copy(update={"page_content": self._sources.text(value.page_content)})
        elif isinstance(value, BaseMessage):
            safe = value.model_copy(update={key: self._quoted(getattr(value, key, None)) for key in _texts_of(value)})
        elif isinstance(value, PromptValue):
            safe = value.model_copy(update={key: self._quoted(item) for key, item in value})
        elif isinstance(value, dict):
            safe = same_kind(value, {key: self._quoted(item) for key, item in value.items()})
        elif isinstance(value, list | tuple):
            safe = [self._quoted(item) for item in value]
            return value if safe == list(value) else safe
        return value if safe is value or safe == value else safe


def _texts_of(message: BaseMessage) -> list[str]:
    return [key for key in ("content", "artifact") if hasattr(message, key)]
