"""Responses objects and events that the guard writes itself."""

import time
import uuid
from collections.abc import Iterator

from openai_guardrail.wire import Json

TEXT_DELTA = "response.output_text.delta"

_NO_USAGE = {
    "input_tokens": 0,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": 0,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 0,
}


def text_part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}


def message(name: str, parts: list[Json]) -> Json:
    return {"type": "message", "id": name, "role": "assistant", "status": "completed", "content": parts}


def refusal(text: str, request: Json, structured: bool) -> Json:
    item = message(f"msg_{uuid.uuid4().hex}", [text_part(text)])
    if structured:  # `parse` reads no commentary, and would fail on prose
        item |= {"phase": "commentary", "content": [text_part(text), {"type": "refusal", "refusal": text}]}
    return {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "created_at": int(time.time()),
        "model": request.get("model", ""),
        "status": "completed",
        "output": [item],
        "parallel_tool_calls": request.get("parallel_tool_calls", True),
        "tool_choice": request.get("tool_choice", "auto"),
        "tools": request.get("tools", []),
        "usage": _NO_USAGE,
    }


def telling(response: Json) -> Iterator[Json]:
    """The whole stream of a response that holds one message."""
    (item,) = response["output"]
    started: Json = {**response, "status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": started}
    yield {"type": "response.in_progress", "response": started}
    empty = {**item, "status": "in_progress", "content": []}
    yield {"type": "response.output_item.added", "output_index": 0, "item": empty}
    for at, part in enumerate(item["content"]):
        place, field = {"item_id": item["id"], "output_index": 0, "content_index": at}, _field(part)
        yield {"type": "response.content_part.added", **place, "part": {**part, field: ""}}
        yield {"type": f"response.{part['type']}.delta", **place, "delta": part[field], "logprobs": []}
        yield from part_ending(part, place)
    yield from ending(response, 0, item)


def part_ending(part: Json, place: Json) -> Iterator[Json]:
    yield {"type": f"response.{part['type']}.done", **place, _field(part): part[_field(part)], "logprobs": []}
    yield {"type": "response.content_part.done", **place, "part": part}


def ending(response: Json, at: int, item: Json) -> Iterator[Json]:
    yield {"type": "response.output_item.done", "output_index": at, "item": item}
    yield {"type": "response.completed", "response": response}


def _field(part: Json) -> str:
    return "refusal" if part["type"] == "refusal" else "text"
