"""A scripted OpenAI-compatible model, for a mock transport or a loopback server."""

import json
import re

USAGE = {"prompt_tokens": 7, "completion_tokens": 5, "total_tokens": 12}


def pieces(text):
    """Like tokens, they split words."""
    return re.findall(r"(?s).{1,4}", text)


def logprobs(text):
    return [{"token": piece, "logprob": -0.5, "bytes": list(piece.encode()), "top_logprobs": []} for piece in text]


def sse(events):
    for event in events:
        name = f"event: {event['type']}\n" if "type" in event else ""
        yield f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()


def chat_whole(body, text, reasoning=None, calls=()):
    message = {"role": "assistant", "content": text}
    if reasoning:
        message["reasoning_content"] = reasoning
    if calls:
        message["tool_calls"] = [_call(at, arguments) for at, arguments in enumerate(calls)]
    choice = {
        "message": message,
        "finish_reason": "tool_calls" if calls else "stop",
        "logprobs": {"content": logprobs(pieces(text))} if body.get("logprobs") else None,
    }
    choices = [{"index": index, **choice} for index in range(body.get("n", 1))]
    return {"id": "c1", "object": "chat.completion", "created": 1, "model": "m", "choices": choices, "usage": USAGE}


def chunk(delta, index=0, finish_reason=None, **extra):
    choice = {"index": index, "delta": delta, "finish_reason": finish_reason, **extra}
    return {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}


def chat_events(body, text, reasoning=None, calls=()):
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": piece} for piece in pieces(reasoning or "")]
    deltas += [{"content": piece} for piece in pieces(text or "")]
    for at, arguments in enumerate(calls):
        deltas.append({"tool_calls": [{"index": at, **_call(at, "")}]})
        deltas += [{"tool_calls": [{"index": at, "function": {"arguments": piece}}]} for piece in pieces(arguments)]
    choices = range(body.get("n", 1))
    for delta in deltas:
        scored = body.get("logprobs") and delta.get("content")
        tokens = {"content": logprobs([delta["content"]])} if scored else None
        yield from (chunk(delta, index, logprobs=tokens) for index in choices)
    yield from (chunk({}, index, "tool_calls" if calls else "stop") for index in choices)
    if body.get("stream_options", {}).get("include_usage"):
        yield {**chunk({}), "choices": [], "usage": USAGE}
    yield "[DONE]"


def response_whole(body, text, reasoning=None, calls=(), name="resp_1"):
    output = []
    if reasoning:
        output.append({"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": reasoning}]})
    if text:
        tokens = logprobs(pieces(text)) if body.get("top_logprobs") else []
        part = {"type": "output_text", "text": text, "annotations": [], "logprobs": tokens}
        output.append({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]})
    for at, arguments in enumerate(calls):
        call = {"type": "function_call", "id": f"fc_{at}", "call_id": f"call_{at}", "name": "save"}
        output.append({**call, "arguments": arguments})
    return {
        "id": name,
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": "completed",
        "instructions": body.get("instructions"),
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }


def response_events(body, *args, **options):
    whole = response_whole(body, *args, **options)
    started = {**whole, "status": "in_progress", "output": []}
    events = [{"type": "response.created", "response": started}, {"type": "response.in_progress", "response": started}]
    for at, item in enumerate(whole["output"]):
        place = {"item_id": item["id"], "output_index": at}
        empty = {field: type(item[field])() for field in ("content", "summary", "arguments") if field in item}
        events.append({"type": "response.output_item.added", "output_index": at, "item": item | empty})
        if item["type"] == "message":
            place["content_index"] = 0
            events += _part_events("content_part", "output_text", item["content"][0], place)
        elif item["type"] == "reasoning":
            place["summary_index"] = 0
            events += _part_events("reasoning_summary_part", "reasoning_summary_text", item["summary"][0], place)
        else:
            kind = "response.function_call_arguments"
            events += [{"type": f"{kind}.delta", **place, "delta": piece} for piece in pieces(item["arguments"])]
            events.append({"type": f"{kind}.done", **place, "arguments": item["arguments"]})
        events.append({"type": "response.output_item.done", "output_index": at, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return [{**event, "sequence_number": number} for number, event in enumerate(events)]


def _part_events(holder, kind, part, place):
    scored = "logprobs" in part
    empty = {**part, "text": "", **({"logprobs": []} if scored else {})}
    yield {"type": f"response.{holder}.added", **place, "part": empty}
    for piece in pieces(part["text"]):
        tokens = {"logprobs": logprobs([piece]) if part["logprobs"] else []} if scored else {}
        yield {"type": f"response.{kind}.delta", **place, "delta": piece, **tokens}
    tokens = {"logprobs": part["logprobs"]} if scored else {}
    yield {"type": f"response.{kind}.done", **place, "text": part["text"], **tokens}
    yield {"type": f"response.{holder}.done", **place, "part": part}


def _call(at, arguments):
    return {"id": f"call_{at}", "type": "function", "function": {"name": "save", "arguments": arguments}}


def scripted(path, body, text, **parts):
    """The reply to a call: a dict, or for a stream its events."""
    chat = path.endswith("/chat/completions")
    if body.get("stream"):
        return list((chat_events if chat else response_events)(body, text, **parts))
    return (chat_whole if chat else response_whole)(body, text, **parts)


def everything_in(raw):
    """The strings of a JSON body or an event stream, each alone, and joined with those in the same field."""
    events = [line[5:] for line in raw.splitlines() if line.startswith("data:") and "[DONE]" not in line] or [raw]
    fields = {}

    def walk(value, path):
        if isinstance(value, dict):
            labels = [value.get(name) for name in ("index", "type", "output_index")]
            for name, item in value.items():
                walk(item, (*path, *labels, name))
        elif isinstance(value, list):
            for item in value:
                walk(item, path)
        elif isinstance(value, str):
            fields.setdefault(path, []).append(value)

    for event in events:
        walk(json.loads(event), ())
    return {text for strings in fields.values() for text in (*strings, "".join(strings))}
