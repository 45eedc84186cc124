import asyncio
import json

import httpx2
import openai
import pytest
from fake_openai import USAGE, chat_events, chunk, everything_in, pieces, response_events, sse
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ARTICLE, PLAIN, STORY, first_words, longest_run

from openai_guardrail import decision_of, protect
from openai_guardrail.gate import Gate

ASK = [{"role": "user", "content": "When does the office open?"}]


def chunks(client, **options):
    return client.chat.completions.create(model="m", messages=ASK, stream=True, **options)


def events(client):
    return client.responses.create(model="m", input=ASK, stream=True)


def texts(stream):
    for item in stream:
        if getattr(item, "choices", None):
            yield item.choices[0].delta.content or ""
        elif getattr(item, "type", None) == "response.output_text.delta":
            yield item.delta


def final(client, **options):
    with client.chat.completions.stream(model="m", messages=ASK, **options) as stream:
        return stream.get_final_completion()


both = pytest.mark.parametrize(("start", "script"), [(chunks, chat_events), (events, response_events)])


@both
def test_a_stream_is_one_word_behind_at_most(client, model, start, script):
    model.text, seen = PLAIN, ""
    opening = 1 if start is chunks else 4
    for text in texts(start(client)):
        seen += text
        made = "".join(pieces(PLAIN)[: model.streams[0].sent - opening])
        assert len(made.split()) - len(seen.split()) <= 1
    assert seen == PLAIN


@both
def test_closing_early_closes_the_upstream(client, model, guard, start, script):
    model.text = PLAIN
    with start(client) as stream:
        next(stream)

    async def leave():
        async with await start(protect(model.client(openai.AsyncOpenAI), guard)) as stream:
            await anext(stream)

    asyncio.run(leave())
    assert [(stream.closed, stream.sent < 5) for stream in model.streams] == [(True, True)] * 2


@both
@pytest.mark.parametrize("ending", [[], [httpx2.ReadError("reset")], [{"error": {"message": "Overloaded"}}]])
def test_a_broken_stream_is_an_error_and_drops_the_held_word(client, model, start, script, ending):
    whole = list(script({}, "It opens at ninety"))
    model.script, seen = whole[: -2 if start is chunks else -4] + ending, []
    with pytest.raises(openai.APIError):
        seen.extend(texts(start(client)))
    assert "".join(seen) == "It opens at "


def test_a_stream_without_a_finish_reason_or_without_done(client, model):
    *body, finish, done = chat_events({}, "At nine")
    for ending in (finish, done):
        model.script = [*body, ending]
        assert "".join(texts(chunks(client))) == "At nine"


def test_text_and_usage_in_the_last_chunk(client, model):
    model.script = [chunk({"role": "assistant", "content": "At nine"}, 0, "length") | {"usage": USAGE}, "[DONE]"]
    got = list(chunks(client))
    assert "".join(texts(got)) == "At nine"
    assert [(item.choices[0].finish_reason, bool(item.usage)) for item in got if item.usage] == [("length", True)]
    assert got[-1].usage


def test_interleaved_choices_are_filtered_apart(client, model):
    told = [pieces(STORY), pieces(PLAIN)]
    model.script = [
        *(chunk({"role": "assistant"}, index) for index in (0, 1)),
        *(chunk({"content": text[at]}, index) for at in range(999) for index, text in enumerate(told) if text[at:]),
        *(chunk({}, index, "stop") for index in (0, 1)),
    ]
    first, second = final(client, n=2).choices
    assert (longest_run(first.message.content, STORY), second.message.content) == (25, PLAIN)


def test_the_usage_chunk_and_the_cuts_arrive(client, model):
    model.text = STORY
    *_, last, usage = chunks(client, stream_options={"include_usage": True})
    assert last.guardrail["cuts"][0]["title"] == "The Salt Clock"
    assert (usage.choices, usage.usage.total_tokens) == ([], 12)


def test_interleaved_tool_calls(client, model):
    arguments = [json.dumps({"note": STORY}), json.dumps({"note": PLAIN})]
    opening = [{"index": at, "id": f"c{at}", "type": "function", "function": {"name": "save"}} for at in (0, 1)]
    model.script = [chunk({"role": "assistant", "tool_calls": opening})]
    for at in range(0, len(arguments[0]), 5):
        calls = [{"index": index, "function": {"arguments": text[at : at + 5]}} for index, text in enumerate(arguments)]
        model.script += [chunk({"tool_calls": [call]}) for call in calls]
    model.script.append(chunk({}, 0, "tool_calls"))
    first, second = (json.loads(call.function.arguments) for call in final(client).choices[0].message.tool_calls)
    assert (longest_run(first["note"], STORY), second["note"]) == (25, PLAIN)


@pytest.mark.parametrize(
    "delta",
    [
        lambda piece: {"refusal": piece},
        lambda piece: {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": piece}]},
        lambda piece: {"content": [{"type": "text", "text": piece}]},
        lambda piece: {"function_call": {"arguments": piece}},
        lambda piece: {"tool_calls": [{"index": 0, "custom": {"input": piece}}]},
        lambda piece: {"new_field": piece},
    ],
)
def test_any_field_of_a_delta_is_filtered(client, model, delta):
    def received(text):
        model.script = [*(chunk(delta(piece)) for piece in pieces(text)), chunk({}, 0, "stop")]
        return everything_in(chunks(client).response.read().decode())

    assert max(longest_run(text, STORY) for text in received(STORY)) == 25
    assert "Open at nine" in received("Open at nine")


def test_reasoning_ends_before_the_answer_starts(client, model):
    model.parts = {"reasoning": "Look it up"}
    deltas = [item.choices[0].delta.to_dict() for item in chunks(client)]
    assert (
        "".join(delta.get("reasoning_content") or delta.get("content", "") for delta in deltas) == "Look it upAt nine."
    )


def test_the_five_events_agree(client, model):
    model.text = STORY
    got = list(events(client))
    last = {event.type.removeprefix("response."): event for event in got}
    assert {
        last["output_text.done"].text,
        last["content_part.done"].part.text,
        last["output_item.done"].item.content[0].text,
        last["completed"].response.output_text,
    } == {"".join(texts(got))}
    assert decision_of(got[-1])["cuts"]
    assert [event.sequence_number for event in got] == list(range(len(got)))


@pytest.mark.parametrize("status", ["incomplete", "failed"])
def test_an_unfinished_response_is_filtered(client, model, status):
    whole = response_events({}, STORY)
    model.script = [*whole[:-4], {**whole[-1], "type": f"response.{status}"}]
    assert max(longest_run(text, STORY) for text in everything_in(events(client).response.read().decode())) == 25


def test_a_stream_that_was_asked_for_through_extra_body(client, model):
    model.text = STORY
    raw = client.chat.completions.with_raw_response.create(model="m", messages=ASK, extra_body={"stream": True})
    assert max(longest_run(text, STORY) for text in everything_in(raw.text)) == 25


@pytest.fixture(scope="module")
def gate(make_guard):
    return Gate(make_guard())


@settings(max_examples=40)
@given(
    api=st.sampled_from(["chat", "responses"]),
    sizes=st.lists(st.integers(1, 400), min_size=1, max_size=8).map(lambda sizes: [*sizes, 97]),
    newline=st.sampled_from([b"\n", b"\r\n", b"\r"]),
    words=st.integers(0, 40),
)
def test_how_the_bytes_arrive_changes_nothing(gate, api, sizes, newline, words):
    text = f"Grüße, 世界. {first_words(ARTICLE, words)}"
    script = (chat_events if api == "chat" else response_events)({}, text)
    raw = b"\xef\xbb\xbf: hello\n\n" + b"".join(sse(script)).replace(b"\\u00fc", "ü".encode())
    raw, out = raw.replace(b"\n", newline), b""
    call = gate.open(api, json.dumps({"messages": ASK, "input": ASK, "stream": True}).encode())
    while raw:
        sizes = [*sizes[1:], sizes[0]]
        out, raw = out + call.feed(raw[: sizes[0]]), raw[sizes[0] :]
    found = everything_in((out + call.end()).decode())
    assert gate.guard.filter(text).text in found
    assert "guardrail_error" not in found


@pytest.mark.parametrize("on_limit", ["cut", "stop"])
@pytest.mark.parametrize("text", [PLAIN, f"{STORY} {PLAIN}"], ids=["plain", "copied"])
def test_events_that_arrive_together_give_the_same_stream(make_guard, on_limit, text):
    def received(arrivals):
        call = Gate(make_guard(on_limit=on_limit)).open("chat", json.dumps({"messages": ASK, "stream": True}).encode())
        *data, done = b"".join([*map(call.feed, arrivals), call.end()]).split(b"\n\n")[:-1]
        choices = [json.loads(line.removeprefix(b"data: "))["choices"][0] for line in data]
        return "".join(choice["delta"].get("content", "") for choice in choices), choices[-1], done, len(choices)

    apart = list(sse(chat_events({}, text)))
    one_by_one, together = received(apart), received([b"".join(apart)])
    assert one_by_one[:3] == together[:3] and longest_run(together[0], STORY) <= 25
    assert on_limit == "stop" or one_by_one[3] == together[3]


def test_chunks_without_an_id_carry_the_decision_once(client, model):
    model.script = [event if event == "[DONE]" else {**event, "id": ""} for event in chat_events({}, PLAIN)]
    first, *middle, last = map(decision_of, chunks(client))
    assert first["action"] == "allow" and not any(middle) and last["cuts"] == []
