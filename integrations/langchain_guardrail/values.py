"""Filters whatever an app's own step returns: strings, messages, dicts of them, or parsed objects."""

import operator
from collections.abc import Mapping
from functools import reduce
from itertools import pairwise
from typing import Any, NoReturn

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, BaseMessageChunk
from langchain_core.runnables import AddableDict

from guardrail import InputError, OutputFilter
from langchain_guardrail.answer import Answer
from langchain_guardrail.message_stream import MessageStream
from langchain_guardrail.sources import documents_in, same_kind


def filtered(value: Any, answer: Answer, sent: Mapping[str, Any]) -> Any:
    """Documents, and fields of `sent` that are handed back, stay whole: the chain cuts those as sources."""
    if isinstance(value, Document):
        return value
    if isinstance(value, BaseMessage):
        return answer.message(value)
    if isinstance(value, Exception):  # the `parsing_error` of structured output
        answer.scrub(value)
        return value
    if isinstance(value, dict) and any(_is_sent(*field, sent) or _stands_apart(field[1]) for field in value.items()):
        fields = {key: item if _is_sent(key, item, sent) else filtered(item, answer, {}) for key, item in value.items()}
        return same_kind(value, fields)
    if isinstance(value, list | tuple) and _stands_apart(value):
        items = [filtered(item, answer, {}) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return answer.data(value, unknown=_refuse_unknown)


class ValueStream:
    """Text and message chunks pass as they come. Parsed objects are snapshots of the whole, so they wait."""

    def __init__(self, answer: Answer, sent: Mapping[str, Any]) -> None:
        self._answer, self._sent = answer, sent
        self._text: OutputFilter | None = None
        self._message = MessageStream(answer)
        self._fields: dict[str, ValueStream] = {}
        self._waiting: list[Any] = []

    def feed(self, chunk: Any) -> list[Any]:
        if isinstance(chunk, str):
            self._text = self._text or self._answer.part()
            return [safe] if (safe := self._text.feed(chunk)) else []
        if isinstance(chunk, BaseMessageChunk):
            return self._message.feed(chunk)
        if isinstance(chunk, AddableDict):
            return [AddableDict({key: safe}) for key, item in chunk.items() for safe in self._feed_field(key, item)]
        self._waiting.append(chunk)
        return []

    def flush(self) -> list[Any]:
        rest: list[Any] = [self._text.flush()] if self._text else []
        rest += self._message.flush()
        rest += [AddableDict({key: safe}) for key, field in self._fields.items() for safe in field.flush()]
        if self._waiting:
            rest.append(filtered(_whole(self._waiting), self._answer, self._sent))
        return rest

    def _feed_field(self, key: str, chunk: Any) -> list[Any]:
        if _is_sent(key, chunk, self._sent):
            return [chunk]
        if key not in self._fields:
            self._fields[key] = ValueStream(self._answer, {})
        return self._fields[key].feed(chunk)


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


def _is_sent(key: str, value: Any, sent: Mapping[str, Any]) -> bool:
    return key in sent and sent[key] is value


def _stands_apart(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return any(isinstance(item, BaseMessage | Exception) for item in items) or bool(documents_in(value))


def _refuse_unknown(value: object) -> NoReturn:
    raise InputError(
        f"The guard cannot read a result of type {type(value).__name__}. "
        "Return a string, a message, a dict, a list, a dataclass or a Pydantic model."
    )
