"""The messages of either API as plain text for the guard, and the guard's changes written back into them."""

from collections.abc import Iterator

from guardrail import InputError
from openai_guardrail.wire import Json

_BODIES = ("content", "output", "results", "outputs")
_TEXTS = ("text", "refusal", "stdout", "stderr", "logs")
_MEDIA = ("image", "audio", "video", "screenshot")
_HELD_ELSEWHERE = ("conversation", "prompt", "data_sources", "documents")
_SHAPING = ("guided_json", "guided_regex", "guided_choice", "structured_outputs", "json_schema", "grammar")


def listed(body: Json, field: str) -> list[Json]:
    items = body.get(field)
    if field == "input" and isinstance(items, str | None):
        return [{"role": "user", "content": items}] if items else []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f'"{field}" must be a list of objects.')
    return items


def as_message(item: Json) -> Json:
    texts = [holder[key] for holder, key in _slots(item)]
    returned = texts and item.get("type") != "reasoning"
    return {"role": item.get("role") or ("tool" if returned else "assistant"), "content": "\n".join(texts)}


def set_text(item: Json, text: str) -> None:
    """The first text part takes it all. Images and other parts stay."""
    for at, (holder, key) in enumerate(list(_slots(item))):
        holder[key] = "" if at else text
    for field in _BODIES:
        if isinstance(item.get(field), list):  # some providers reject an empty text part
            item[field] = [part for part in item[field] if not ("type" in part and part.get("text") == "")]


def unseen_context(body: Json, items: list[Json]) -> Iterator[str]:
    """Whatever gives the model text that is not in the messages."""
    yield from (f'"{field}"' for field in _HELD_ELSEWHERE if body.get(field))
    tools = body.get("tools")
    if isinstance(tools, list) and any(isinstance(tool, dict) and tool.get("type") == "file_search" for tool in tools):
        yield 'the "file_search" tool'
    for item in items:
        if item.get("type") in ("item_reference", "compaction") or (set(item) <= {"id", "type"} and "id" in item):
            yield f'an item of type "{item.get("type") or "item_reference"}"'
        for part in _parts(item):
            kind = str(part.get("type"))
            readable = any(isinstance(part.get(key), str) for key in _TEXTS) or any(name in kind for name in _MEDIA)
            if not readable and item.get("role", "tool") != "assistant" and not str(item.get("type")).endswith("_call"):
                yield f'a content part of type "{kind}"'


def wants_structure(body: Json) -> bool:
    text = body.get("text")
    shape = body.get("response_format") or (text.get("format") if isinstance(text, dict) else None)
    return (isinstance(shape, dict) and shape.get("type") != "text") or any(body.get(key) for key in _SHAPING)


def _parts(item: Json) -> Iterator[Json]:
    for field in _BODIES:
        value = item.get(field)
        if isinstance(value, dict):
            yield value
        elif isinstance(value, list) and all(isinstance(part, dict) for part in value):
            yield from value
        elif not isinstance(value, str | None):
            raise InputError(f'The "{field}" of a message must be a string or a list of objects.')


def _slots(item: Json) -> Iterator[tuple[Json, str]]:
    yield from ((item, field) for field in _BODIES if isinstance(item.get(field), str))
    yield from ((part, key) for part in _parts(item) for key in _TEXTS if isinstance(part.get(key), str))
