"""Filters whatever an app's own step returns: strings, messages, dicts of them, or parsed objects."""

import operator
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, BaseMessageChunk
from langchain_core.runnables import AddableDict

from guardrail import OutputFilter
from langchain_guardrail.answer import Answer, MessageStream
from langchain_guardrail.call import documents_in

Spared = Callable[[Any], bool]  # true of the step's own input, which the chain cuts as a source


def filtered(value: Any, answer: Answer, spared: Spared) -> Any:
    if isinstance(value, Document) or spared(value):
        return value
    if isinstance(value, BaseMessage):
        return answer.message(value)
    if isinstance(value, dict) and any(_stands_apart(item, spared) for item in value.values()):
        return type(value)({key: filtered(item, answer, spared) for key, item in value.items()})
    if isinstance(value, list | tuple) and any(_stands_apart(item, spared) for item in value):
        items = [filtered(item, answer, spared) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return answer.data(value)


class ValueStream:
    """Text and message chunks pass as they come. Parsed objects are snapshots of the whole, so they wait."""

    def __init__(self, answer: Answer, spared: Spared) -> None:
        self._answer, self._spared = answer, spared
        self._text: OutputFilter | None = None
        self._message = MessageStream(answer)
        self._fields: dict[str, ValueStream] = {}
        self._waiting: list[Any] = []

    def feed(self, chunk: Any) -> list[Any]:
        if self._spared(chunk):
            return [chunk]
        if isinstance(chunk, str):
            self._text = self._text or self._answer.part()
            return [safe] if (safe := self._text.feed(chunk)) else []
        if isinstance(chunk, BaseMessageChunk):
            return self._message.feed(chunk)
        if isinstance(chunk, AddableDict):
            return [AddableDict({key: safe}) for key, item in chunk.items() for safe in self._field(key).feed(item)]
        self._waiting.append(chunk)
        return []

    def flush(self) -> list[Any]:
        rest: list[Any] = [self._text.flush()] if self._text else []
        rest += self._message.flush()
        rest += [AddableDict({key: safe}) for key, field in self._fields.items() for safe in field.flush()]
        if self._waiting:
            rest.append(filtered(_whole(self._waiting), self._answer, self._spared))
        return rest

    def _field(self, key: str) -> "ValueStream":
        if key not in self._fields:
            self._fields[key] = ValueStream(self._answer, self._spared)
        return self._fields[key]


def joined(chunks: list[Any]) -> Any:
    """The input of a step that needs all of it."""
    try:
        return reduce(operator.add, chunks) if chunks else None
    except TypeError:  # snapshots
        return chunks[-1]


def _whole(chunks: list[Any]) -> Any:
    if all(_extends(before, after) for before, after in pairwise(chunks)):
        return chunks[-1]
    return joined([AddableDict(chunk) if isinstance(chunk, dict) else chunk for chunk in chunks])


def _extends(before: Any, after: Any) -> bool:
    if isinstance(before, str) and isinstance(after, str):
        return after.startswith(before)
    if isinstance(before, dict) and isinstance(after, dict):
        return all(key in after and _extends(item, after[key]) for key, item in before.items())
    if isinstance(before, list) and isinstance(after, list):
        return len(before) <= len(after) and all(map(_extends, before, after))
    return not isinstance(before, BaseMessageChunk)


def _stands_apart(value: Any, spared: Spared) -> bool:
    items = value if isinstance(value, list) else [value]
    return spared(value) or any(isinstance(item, BaseMessage) for item in items) or bool(documents_in(value))
