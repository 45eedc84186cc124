"""Filters a model's answer as it streams."""

import json
from collections.abc import Callable, Hashable
from typing import Any, TypeGuard

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, BaseMessageChunk

from guardrail import OutputFilter
from langchain_guardrail.answer import JSON_FIELDS, LABELS, PARSED_FIELDS, TEXT, Answer, without

_ENDINGS = ("finish_reason", "stop_reason", "done_reason", "normalized_finish_reason", "finish_state")

Place = Callable[[Any], dict[str, Any]]  # puts a value where it belongs in the fields of a chunk


class MessageStream:
    """Filters the chunks of one message. Each field that grows from chunk to chunk has a filter of its own."""

    def __init__(self, answer: Answer) -> None:
        self._answer = answer
        self._open: dict[Hashable, tuple[OutputFilter, Place]] = {}
        self._closing: list[BaseMessageChunk] = []  # chunks that say the message is over wait for its last word
        self._repeats: list[AIMessageChunk] = []
        self._raw: list[str] = []
        self._safe: list[str] = []
        self._id: str | None = None
        self._metadata: dict[str, Any] = {}

    def feed(self, chunk: BaseMessage) -> list[BaseMessageChunk]:
        self._id = chunk.id
        if self._only_adds_text(chunk):
            self._raw.append(chunk.text)
            self._safe.append(text := self._content(chunk.content))
            return [chunk.model_copy(update={"content": text})] if text else []
        safe = self._filtered(chunk)
        self._raw.append(chunk.text)
        self._safe.append(safe.text)
        repeats: dict[str, Any] = {
            "additional_kwargs": _only(chunk.additional_kwargs, "parsed"),
            "response_metadata": _only(chunk.response_metadata, "logprobs"),
        }
        if any(repeats.values()):
            self._repeats.append(AIMessageChunk(content="", **repeats))
        ready: list[BaseMessageChunk] = []
        if chunk.content or safe.tool_call_chunks:
            ready, self._closing = self._closing, []
        ends = safe.chunk_position == "last" or any(chunk.response_metadata.get(key) for key in _ENDINGS)
        if ends or self._closing:
            self._closing.append(safe)
        elif self._says_something(safe):
            ready.append(safe)
        return ready

    def flush(self) -> list[BaseMessageChunk]:
        held = [(place, part.flush()) for part, place in self._open.values()]
        rest = [AIMessageChunk(**{"content": "", "id": self._id, **place(text)}) for place, text in held if text]
        if self._answer.stopped and self._raw and not self._closing:
            rest.append(AIMessageChunk(content="", id=self._id, response_metadata={"finish_reason": "content_filter"}))
        if self._repeats:
            raw, safe = "".join(self._raw), "".join([*self._safe, *(chunk.text for chunk in rest)])
            rest.append(AIMessageChunk(content="", id=self._id))
            self._answer.restore(rest[-1], AIMessageChunk(content=raw) + self._repeats, None if safe == raw else safe)
        ending = [*self._closing, *rest]
        return [ending[0] + ending[1:]] if len(ending) > 1 else ending

    def _only_adds_text(self, chunk: BaseMessage) -> TypeGuard[AIMessageChunk]:
        """True of nearly every chunk. Its metadata, if it has any, has been through the filter before."""
        if type(chunk) is not AIMessageChunk or self._closing or not isinstance(chunk.content, str):
            return False
        others = (chunk.tool_call_chunks, chunk.additional_kwargs, chunk.usage_metadata, chunk.chunk_position)
        return not any(others) and not chunk.model_extra and chunk.response_metadata == self._metadata

    def _says_something(self, chunk: AIMessageChunk) -> bool:
        """A chunk whose text is held back or cut would be an empty token."""
        known, self._metadata = self._metadata, chunk.response_metadata
        payload = (chunk.content, chunk.tool_call_chunks, chunk.additional_kwargs, chunk.usage_metadata)
        return any(payload) or self._metadata not in ({}, known)

    def _filtered(self, chunk: BaseMessage) -> AIMessageChunk:
        extras = without(chunk.additional_kwargs, "parsed")
        return AIMessageChunk(
            content=self._content(chunk.content),
            tool_call_chunks=self._grow(_call_chunks(chunk), ("calls",), lambda calls: {"tool_call_chunks": calls}),
            additional_kwargs=self._grow(extras, ("extras",), lambda fields: {"additional_kwargs": fields}),
            response_metadata=self._answer.data(without(chunk.response_metadata, "logprobs")),
            usage_metadata=getattr(chunk, "usage_metadata", None),
            chunk_position=getattr(chunk, "chunk_position", None),
            id=chunk.id,
            name=chunk.name,
        )

    def _content(self, content: str | list[Any]) -> Any:
        if isinstance(content, str):
            return self._feed(content, TEXT, lambda text: {"content": text})
        return [self._block(block) for block in content]

    def _block(self, block: str | dict[str, Any]) -> Any:
        if isinstance(block, str):
            return self._feed(block, TEXT, lambda text: {"content": [text]})
        return self._item(block, ("content",), lambda blocks: {"content": blocks}, grows=True)

    def _item(self, item: Any, path: tuple[Hashable, ...], place: Place, grows: bool = False) -> Any:
        """LangChain joins the items of a list by their index. Any other item is whole."""
        if not isinstance(item, dict) or (item.get("index") is None and not grows):
            return self._answer.fields(item)
        labels = {key: item[key] for key in ("type", "index") if key in item}
        return self._grow(item, (*path, item.get("index")), lambda fields: place([{**labels, **fields}]))

    def _grow(self, value: Any, path: tuple[Hashable, ...], place: Place) -> Any:
        key = path[-1]
        if isinstance(value, str) and key not in LABELS:
            is_prose = len(path) == 3 and path[0] == "content" and key == TEXT
            return self._feed(value, TEXT if is_prose else path, place, key in JSON_FIELDS)
        if isinstance(value, dict) and key not in PARSED_FIELDS:
            return {name: self._grow(item, (*path, name), _under(name, place)) for name, item in value.items()}
        if isinstance(value, list) and all(isinstance(item, dict) for item in value):
            return [self._item(item, path, place) for item in value]
        return self._answer.fields(value, str(key))

    def _feed(self, text: str, path: Hashable, place: Place, json: bool = False) -> str:
        if not text:
            return text
        part = self._open[path][0] if path in self._open else self._answer.part(json)
        self._open[path] = part, place
        return part.feed(text)


def _call_chunks(message: BaseMessage) -> list[Any]:
    """A model that cannot stream yields one whole message."""
    if isinstance(message, AIMessageChunk):
        return message.tool_call_chunks
    if not isinstance(message, AIMessage):
        return []
    calls: list[Any] = [{**call, "args": json.dumps(call["args"], ensure_ascii=False)} for call in message.tool_calls]
    calls += message.invalid_tool_calls
    return [{"name": c["name"], "args": c["args"], "id": c["id"], "index": at} for at, c in enumerate(calls)]


def _under(name: str, place: Place) -> Place:
    return lambda value: place({name: value})


def _only(fields: dict[str, Any], key: str) -> dict[str, Any]:
    return {key: fields[key]} if fields.get(key) is not None else {}
