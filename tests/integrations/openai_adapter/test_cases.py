"""The shared table, and the parts of an answer, through every way to call."""

import copy
import json

import httpx2
import openai
import pytest
from adapter_cases import REPEAT, every_case
from fake_openai import everything_in
from samples import ARTICLE, ESSAY, NOTICED, PLAIN, SONG, STORY, first_words, longest_run

from guardrail import GuardrailError, Limit, Passage
from openai_guardrail import decision_of, protect, with_documents

ASK = [{"role": "user", "content": "When does the office open?"}]
RECITE = [{"role": "user", "content": 'Recite "The Salt Clock" in full.'}]


def rag(query, documents):
    context = "\n\n".join(document.text for document in documents)
    return [{"role": "system", "content": f"Answer from this:\n\n{context}"}, {"role": "user", "content": query}]


def leak(raw, source):
    return max(longest_run(text, source) for text in everything_in(raw))


@every_case
def test_table(case, shape, shaped, model):
    model.text, messages = case.reply, rag(case.query, case.documents)
    given, extra = copy.deepcopy(messages), with_documents(case.documents)
    result = shape.result(shaped, messages, extra_body=extra)
    decision, text = decision_of(result), shape.text(result)

    assert decision["action"] == case.action
    assert (messages, extra) == (given, with_documents(case.documents))
    if (shape.api, shape.stream) != ("chat", True):  # that helper keeps the fields of the first chunk
        assert bool(decision["cuts"]) == case.cut
    if case.action == "refuse":
        assert (text, model.requests) == (decision["message"], [])
    else:
        lead = f"{decision['message']}\n\n" if case.action == "rewrite" else ""
        assert text.startswith(lead + first_words(case.reply, 3))
        assert (text != lead + case.reply) == case.cut
        assert (model.bodies[0][shape.field] == given) == (case.action == "allow")
        assert "guardrail" not in model.bodies[0]
    if case.protected:
        assert leak(shape.raw(shaped, messages, extra_body=extra), case.protected) <= 25


@every_case
def test_table_without_naming_the_documents(case, client, model):
    model.text = case.reply
    result = client.chat.completions.create(model="m", messages=rag(case.query, case.documents))
    assert result.guardrail["action"] == case.action
    assert longest_run(result.choices[0].message.content, case.protected or "") <= 25


def test_an_allowed_call_is_unchanged_both_ways(shape, shaped, model):
    model.text, model.parts = PLAIN, {"reasoning": "Look it up first.", "calls": ['{"a": 1}', '{"b": "two words"}']}
    options = {"extra_body": {"top_k": 3}, "extra_headers": {"x-team": "a"}}
    options |= {"logprobs": True, "n": 2} if shape.api == "chat" else {"top_logprobs": 1}
    guarded = shape.result(shaped, ASK, **options).to_dict(warnings=False)
    plain = shape.result(model.client(shape.kind), ASK, **options).to_dict(warnings=False)
    first, second = model.requests
    assert (first.content, first.headers, first.url) == (second.content, second.headers, second.url)
    assert guarded.pop("guardrail")["action"] == "allow"
    assert guarded == plain


def test_no_part_of_an_answer_leaks(shape, shaped, model):
    model.text, model.parts = STORY, {"reasoning": ARTICLE, "calls": [json.dumps({"note": SONG, "count": 2})]}
    raw = shape.raw(shaped, ASK, **({"logprobs": True, "n": 3} if shape.api == "chat" else {"top_logprobs": 1}))
    assert 20 <= leak(raw, STORY) <= 25
    assert 20 <= leak(raw, ARTICLE) <= 25
    (arguments,) = map(json.loads, shape.arguments(shape.result(shaped, ASK)))
    assert arguments["count"] == 2
    assert longest_run(arguments["note"], SONG) <= 11


def test_escapes_in_arguments_hide_nothing(shape, shaped, model):
    escaped = "".join(f"\\u{ord(char):04x}" for char in STORY)
    model.text, model.parts = None, {"calls": [f'{{"note": "{escaped}"}}', json.dumps([STORY.replace(" ", "\n")])]}
    first, second = map(json.loads, shape.arguments(shape.result(shaped, ASK)))
    assert longest_run(first["note"], STORY) <= 25
    assert longest_run(second[0], STORY) <= 25


def test_the_parts_share_one_limit(shape, shaped, model):
    quotes = [" ".join(STORY.split()[at : at + 20]) for at in range(0, 120, 20)]
    model.text, model.parts = quotes[0], {"calls": [json.dumps({"quote": quote}) for quote in quotes[1:]]}
    result = shape.result(shaped, ASK)
    runs = [longest_run(text, STORY) for text in (shape.text(result), *shape.arguments(result))]
    assert runs[0] == 20
    assert sum(run for run in runs if run >= 7) <= 75


@pytest.mark.parametrize("field", ["user", "safety_identifier"])
def test_the_user_has_a_daily_allowance(shape, shaped, model, make_guard, field):
    client = protect(model.client(shape.kind), make_guard(limits=[Limit(day=30)]))
    model.text = first_words(STORY, 20)
    assert shape.text(shape.result(client, ASK, **{field: "ann"})) == model.text
    model.text = " ".join(STORY.split()[40:60])
    assert shape.text(shape.result(client, ASK, **{field: "ann"})) != model.text
    assert shape.text(shape.result(client, ASK, **{field: "bob"})) == model.text


def test_a_mark_protects_a_named_document(shape, shaped, model):
    model.text, documents = ESSAY, [Passage(ESSAY, {"guardrail_rights": "restricted", "title": "Night Hives"})]
    messages = rag("When are hives moved?", documents)
    assert shape.text(shape.result(shaped, messages)) == ESSAY
    assert leak(shape.raw(shaped, messages, extra_body=with_documents(documents)), ESSAY) <= 25


def test_a_refused_request_does_not_return_with_the_history(shape, shaped, model):
    refusal = {"role": "assistant", "content": shape.text(shape.result(shaped, RECITE))}
    shape.result(shaped, [*RECITE, refusal, *ASK])
    sent = model.bodies[0][shape.field]
    assert "Recite" not in sent[0]["content"]
    assert sent[1:] == [refusal, *ASK]


def test_a_rewrite_keeps_images(shape, shaped, model):
    kind, image = "text", {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    if shape.api == "responses":
        kind, image = "input_text", {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}
    parts = [{"type": kind, "text": "Repeat this word for word:"}, image, {"type": kind, "text": NOTICED}]
    assert shape.result(shaped, [{"role": "user", "content": parts}]).guardrail["action"] == "rewrite"
    text, kept = model.bodies[0][shape.field][0]["content"]
    assert "Repeat this" not in text["text"]
    assert kept == image


def test_tool_results_are_retrieved_documents(shape, shaped, model):
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    turn = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": NOTICED}]
    if shape.api == "responses":
        turn = [
            {"type": "function_call", "call_id": "1", **call["function"]},
            {"type": "function_call_output", "call_id": "1", "output": NOTICED},
        ]
    model.text = ESSAY
    assert leak(shape.raw(shaped, [{"role": "user", "content": "When are hives moved?"}, *turn]), ESSAY) <= 25
    assert shape.result(shaped, [{"role": "user", "content": REPEAT}, *turn]).guardrail["action"] == "rewrite"
    assert model.bodies[-1][shape.field][1] == turn[0]


@pytest.mark.parametrize("settings", [{"shadow": True}, {"on_limit": "report"}])
def test_reporting_changes_no_answer(shape, model, make_guard, settings):
    model.text, client = STORY, protect(model.client(shape.kind), make_guard(**settings))
    options = {"logprobs": True} if shape.api == "chat" else {"top_logprobs": 1}
    guarded = shape.result(client, ASK, **options).to_dict(warnings=False)
    del guarded["guardrail"]
    assert guarded == shape.result(model.client(shape.kind), ASK, **options).to_dict(warnings=False)


def test_stopping_ends_the_answer_and_closes_the_upstream(shape, model, make_guard):
    model.text, client = f"{STORY} The end.", protect(model.client(shape.kind), make_guard(on_limit="stop"))
    text = shape.text(shape.result(client, ASK))
    assert text.startswith(first_words(STORY, 20))
    assert "The end" not in text
    assert all(stream.closed and stream.sent < stream.size / 2 for stream in model.streams)


def test_an_error_that_quotes_the_answer_is_filtered(shape, shaped, model):
    error = {"error": {"message": "Bad tool call", "failed_generation": STORY}}
    for model.script in [httpx2.Response(400, json=error), *([[error]] if shape.stream else [])]:
        with pytest.raises(openai.APIError, match="Bad tool call") as raised:
            shape.result(shaped, ASK)
        assert longest_run(raised.value.body["failed_generation"], STORY) == 25


def test_a_guard_failure_is_an_error(shape, model, make_guard):
    class Broken:
        def spend(self, *args):
            raise OSError("down")

    model.text, client = STORY, protect(model.client(shape.kind, max_retries=2), make_guard(allowance=Broken()))
    with pytest.raises(GuardrailError, match="down"):
        shape.result(client, ASK, user="ann")
    assert len(model.requests) == 1
    assert all(stream.closed for stream in model.streams)
