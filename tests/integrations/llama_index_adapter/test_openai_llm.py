"""A real provider class over a mock transport: it repeats an answer in blocks, keywords and the raw response."""

import json
import re

import httpx
import pytest
from llama_index.core import PromptTemplate
from llama_index.core.llms import ChatMessage
from llama_index.llms.openai import OpenAI
from samples import STORY, longest_run

from llama_index_guardrail import protect

from .parts import WHY, Quote, leak

USAGE = {"prompt_tokens": 5, "completion_tokens": 7, "total_tokens": 12}
HEAD = {"id": "c-1", "created": 1, "model": "gpt-4o"}


def provider(*messages):
    """An LLM whose choices are these messages, and the requests that it sends."""
    requests = []

    def respond(request):
        requests.append(body := json.loads(request.content))
        if not body.get("stream"):
            choices = [{"index": 0, "message": {"role": "assistant", **message}} for message in messages]
            return httpx.Response(200, json={**HEAD, "choices": choices, "usage": USAGE})
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas(messages[0])]
        lines = [f"data: {json.dumps(HEAD | chunk)}\n\n" for chunk in [*chunks, {"choices": [], "usage": USAGE}]]
        return httpx.Response(200, text="".join(lines), headers={"content-type": "text/event-stream"})

    client = httpx.Client(transport=httpx.MockTransport(respond))
    return OpenAI("gpt-4o", api_key="unused", api_base="http://mock.invalid", http_client=client), requests


def deltas(message):
    for key in ("reasoning_content", "content"):
        yield from ({key: piece} for piece in re.findall(".{1,9}", message.get(key, "")))
    for call in message.get("tool_calls", ()):
        yield {"tool_calls": [{**call, "index": 0, "function": {"name": "save", "arguments": ""}}]}
        for piece in re.findall(".{1,9}", call["function"]["arguments"]):
            yield {"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}


def saving(note):
    return [{"id": "t-1", "type": "function", "function": {"name": "save", "arguments": json.dumps({"note": note})}}]


@pytest.mark.parametrize("stream", [False, True])
def test_text_reasoning_and_tool_calls_share_one_limit(guard, stream):
    words = STORY.split()
    two_quotes = f"{' '.join(words[:24])}. Much later, or so we are told by the author: {' '.join(words[50:74])}"
    inner, _ = provider({"content": two_quotes, "reasoning_content": two_quotes + ".", "tool_calls": saving(STORY)})
    llm = protect(inner, guard)
    responses = list(llm.stream_chat_with_tools([], WHY)) if stream else [llm.chat_with_tools([], WHY)]
    last = responses[-1]
    [selection] = llm.get_tool_calls_from_response(last)
    assert leak(responses, STORY) <= 25 and longest_run(selection.tool_kwargs["note"], STORY) < 7
    assert "is not shown" in last.message.content + last.message.blocks[0].content
    assert last.additional_kwargs["total_tokens"] == last.raw["usage"].total_tokens == 12
    if stream:
        thoughts = [response.additional_kwargs.get("thinking_delta", "") for response in responses]
        assert "".join(thoughts) == last.message.blocks[0].content


def test_an_untouched_reply_keeps_its_raw_response_and_the_requests_match(guard):
    inner, requests = provider({"content": "A crab.", "tool_calls": saving("crab")})
    for llm in (inner, protect(inner, guard)):
        response = llm.chat([ChatMessage(WHY)], seed=4)
        llm.chat([ChatMessage(WHY), response.message, ChatMessage("Saved.", role="tool")])
        assert response.raw.choices[0].message.content == "A crab."
    assert requests[:2] == requests[2:]


def test_another_choice_in_the_raw_response_does_not_leak(guard):
    response = protect(provider({"content": "A crab."}, {"content": STORY})[0], guard).chat([ChatMessage(WHY)], n=2)
    assert response.message.content == "A crab." and leak(response, STORY) <= 25


@pytest.mark.parametrize("stream", [False, True])
def test_native_structured_output_is_kept(guard, stream):
    inner, requests = provider({"content": json.dumps({"page": 3, "text": STORY})})
    llm, prompt = protect(inner, guard), PromptTemplate(WHY)
    quotes = list(llm.stream_structured_predict(Quote, prompt)) if stream else [llm.structured_predict(Quote, prompt)]
    assert "response_format" in requests[0] and quotes[-1].page == 3 and 7 < leak(quotes, STORY) <= 25
