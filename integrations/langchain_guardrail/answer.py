"""Filters every place in a model's answer that can hold text: content, reasoning, tool calls and metadata."""

import dataclasses
import json
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, BaseMessageChunk
from langchain_core.utils.json import parse_partial_json
from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from guardrail import OutputFilter

# Fields of a block that hold no prose, and that must not be delivered in two pieces.
_LABELS = frozenset(
    {"type", "id", "call_id", "tool_call_id", "name", "index", "status", "phase", "format", "mime_type", "signature"}
    | {"encrypted_content", "base64", "data", "file_id", "role"}
)
_JSON_FIELDS = ("args", "arguments", "partial_json")
_ENDINGS = ("finish_reason", "stop_reason", "done_reason", "normalized_finish_reason", "finish_state")
_TEXT = "text"

Place = Callable[[Any], dict[str, Any]]  # puts a value where it belongs in the fields of a chunk


class Answer:
    """All the parts of one answer, which share its limits."""

    def __init__(self, output: OutputFilter) -> None:
        self._first = output
        self._filters: list[OutputFilter] = []
        self._done: dict[str, str] = {}  # providers repeat a text in several fields; it counts once

    @property
    def stopped(self) -> bool:
        return any(part.stopped for part in self._filters)

    def part(self, json: bool = False) -> OutputFilter:
        self._filters.append(self._first.beside(json=json))
        return self._filters[-1]

    def text(self, text: str, json: bool = False) -> str:
        if text and text not in self._done:
            part = self.part(json)
            self._done[text] = part.feed(text) + part.flush()
        return self._done.get(text, text)

    def data(self, value: Any, unknown: Callable[[Any], Any] = str) -> Any:
        """Read as one JSON text, so that a copy spread over many fields is still one copy."""
        if isinstance(value, str):
            return self.text(value)
        if value is None or (isinstance(value, dict | list) and not value):
            return value
        if isinstance(value, Iterator):  # reading it would use it up
            return unknown(value)
        text = json.dumps(to_jsonable_python(value, fallback=unknown, bytes_mode="base64"), ensure_ascii=False)
        if (safe := self.text(text, json=True)) == text:
            return value
        return _like(value, json.loads(safe))

    def message(self, message: BaseMessage) -> BaseMessage:
        """The message itself if nothing is cut."""
        changes: dict[str, Any] = {"content": self._content(message.content)}
        if isinstance(message, AIMessage):
            changes["tool_calls"] = [{**call, "args": self.data(call["args"])} for call in message.tool_calls]
            changes["invalid_tool_calls"] = self.fields(message.invalid_tool_calls)
        if isinstance(message, AIMessageChunk):
            changes["tool_call_chunks"] = self.fields(message.tool_call_chunks)
        changes["additional_kwargs"] = self.fields(_without(message.additional_kwargs, "parsed"))
        changes["response_metadata"] = self.data(_without(message.response_metadata, "logprobs"))
        safe = message.model_copy(update=changes)
        cut = safe.content != message.content
        self.restore(safe, message, safe.text if cut else None)
        return safe

    def restore(self, safe: BaseMessage, raw: BaseMessage, cut_text: str | None) -> None:
        """Puts back the two fields that repeat the content, in step with what is left of it."""
        if "logprobs" in raw.response_metadata and cut_text is None:
            safe.response_metadata["logprobs"] = raw.response_metadata["logprobs"]
        if "parsed" in raw.additional_kwargs:
            parsed = raw.additional_kwargs["parsed"]
            if cut_text is None and not raw.text:
                parsed = self.data(parsed)
            elif cut_text is not None:
                with suppress(ValueError):
                    safe.additional_kwargs["parsed"] = _like(parsed, parse_partial_json(cut_text))
                return
            safe.additional_kwargs["parsed"] = parsed

    def fields(self, value: Any, key: str = "") -> Any:
        """A provider's blocks, whose keys and labels stay as they are."""
        if isinstance(value, str):
            return value if key in _LABELS else self.text(value, json=key in _JSON_FIELDS)
        if isinstance(value, dict) and key not in ("args", "input"):
            return {name: self.fields(item, name) for name, item in value.items()}
        if isinstance(value, list) and all(isinstance(item, dict) for item in value):
            return [self.fields(item) for item in value]
        return value if isinstance(value, int | float | bytes) else self.data(value)

    def scrub(self, error: BaseException) -> None:
        """Parsers and broken streams put the model's text in their errors."""
        error.args = tuple(self.text(arg) if isinstance(arg, str) else arg for arg in error.args)
        for name, value in vars(error).items():
            if isinstance(value, str | BaseMessage):
                setattr(error, name, self.text(value) if isinstance(value, str) else self.message(value))

    def _content(self, content: str | list[Any]) -> str | list[Any]:
        if isinstance(content, str):
            return self.text(content)
        texts = {at: text for at, block in enumerate(content) if (text := _prose(block)) is not None}
        whole = "".join(texts.values())  # citations split a sentence into blocks
        if (safe := self.text(whole)) != whole:
            texts = {min(texts): safe}
        return [
            self.fields(block) if _prose(block) is None else self._text_block(block, texts[at])
            for at, block in enumerate(content)
            if at in texts or _prose(block) is None
        ]

    def _text_block(self, block: str | dict[str, Any], text: str) -> str | dict[str, Any]:
        return text if isinstance(block, str) else {**self.fields(_without(block, _TEXT)), _TEXT: text}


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
        safe = self._filtered(chunk)
        self._id = chunk.id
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

    def _says_something(self, chunk: AIMessageChunk) -> bool:
        """A chunk whose text is held back or cut would be an empty token."""
        known, self._metadata = self._metadata, chunk.response_metadata
        payload = (chunk.content, chunk.tool_call_chunks, chunk.additional_kwargs, chunk.usage_metadata)
        return any(payload) or self._metadata not in ({}, known)

    def _filtered(self, chunk: BaseMessage) -> AIMessageChunk:
        extras = _without(chunk.additional_kwargs, "parsed")
        return AIMessageChunk(
            content=self._content(chunk.content),
            tool_call_chunks=self._grow(_call_chunks(chunk), ("calls",), lambda calls: {"tool_call_chunks": calls}),
            additional_kwargs=self._grow(extras, ("extras",), lambda fields: {"additional_kwargs": fields}),
            response_metadata=self._answer.data(_without(chunk.response_metadata, "logprobs")),
            usage_metadata=getattr(chunk, "usage_metadata", None),
            chunk_position=getattr(chunk, "chunk_position", None),
            id=chunk.id,
            name=chunk.name,
        )

    def _content(self, content: str | list[Any]) -> Any:
        if isinstance(content, str):
            return self._feed(content, _TEXT, lambda text: {"content": text})
        return [self._block(block) for block in content]

    def _block(self, block: str | dict[str, Any]) -> Any:
        if isinstance(block, str):
            return self._feed(block, _TEXT, lambda text: {"content": [text]})
        return self._item(block, ("content",), lambda blocks: {"content": blocks}, grows=True)

    def _item(self, item: Any, path: tuple[Hashable, ...], place: Place, grows: bool = False) -> Any:
        """LangChain joins the items of a list by their index. Any other item is whole."""
        if not isinstance(item, dict) or (item.get("index") is None and not grows):
            return self._answer.fields(item)
        labels = {key: item[key] for key in ("type", "index") if key in item}
        return self._grow(item, (*path, item.get("index")), lambda fields: place([{**labels, **fields}]))

    def _grow(self, value: Any, path: tuple[Hashable, ...], place: Place) -> Any:
        key = path[-1]
        if isinstance(value, str) and key not in _LABELS:
            is_prose = len(path) == 3 and path[0] == "content" and key == _TEXT
            return self._feed(value, _TEXT if is_prose else path, place, key in _JSON_FIELDS)
        if isinstance(value, dict) and key not in ("args", "input"):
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


def _like(original: Any, data: Any) -> Any:
    """Filtered JSON, as the type that it came from."""
    if isinstance(original, BaseModel) or dataclasses.is_dataclass(original):
        return TypeAdapter(type(original)).validate_python(data, by_name=True)
    if isinstance(original, dict) and isinstance(data, dict):
        return {key: _like(original.get(key), item) for key, item in data.items()}
    if isinstance(original, list | tuple) and len(original) == len(data):
        return [_like(before, item) for before, item in zip(original, data, strict=True)]
    return data


def _prose(block: str | dict[str, Any]) -> str | None:
    return block if isinstance(block, str) else block.get(_TEXT) if block.get("type") == _TEXT else None


def _under(name: str, place: Place) -> Place:
    return lambda value: place({name: value})


def _without(fields: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name != key}


def _only(fields: dict[str, Any], key: str) -> dict[str, Any]:
    return {key: fields[key]} if fields.get(key) is not None else {}
