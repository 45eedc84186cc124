"""Filters every place in a model's answer that can hold text: content, reasoning, tool calls and metadata."""

import dataclasses
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.utils.json import parse_partial_json
from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from guardrail import OutputFilter

# Fields of a block that hold no prose, and that must not be delivered in two pieces.
LABELS = frozenset(
    {"type", "id", "call_id", "tool_call_id", "name", "index", "status", "phase", "format", "mime_type", "signature"}
    | {"encrypted_content", "base64", "data", "file_id", "role"}
)
JSON_FIELDS = ("args", "arguments", "partial_json")
PARSED_FIELDS = ("args", "input")  # a tool call's arguments, which are read as one JSON text
TEXT = "text"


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
        changes["additional_kwargs"] = self.fields(without(message.additional_kwargs, "parsed"))
        changes["response_metadata"] = self.data(without(message.response_metadata, "logprobs"))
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
            return value if key in LABELS else self.text(value, json=key in JSON_FIELDS)
        if isinstance(value, dict) and key not in PARSED_FIELDS:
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
        return text if isinstance(block, str) else {**self.fields(without(block, TEXT)), TEXT: text}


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
    return block if isinstance(block, str) else block.get(TEXT) if block.get("type") == TEXT else None


def without(fields: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name != key}
