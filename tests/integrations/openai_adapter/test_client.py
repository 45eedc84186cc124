"""The guarded client is a real one, and offers no way around the guard."""

import asyncio
import functools
import gzip
import inspect
import json

import httpx
import httpx2
import openai
import pytest
from fake_openai import chat_whole
from openai import AsyncAzureOpenAI, AsyncOpenAI, AzureOpenAI, OpenAI
from openai.types.chat import ChatCompletion
from openai.types.responses import Response
from pydantic import BaseModel
from samples import NOTICED, STORY, longest_run

from guardrail import InputError, Passage
from openai_guardrail import UnguardableError, UpstreamError, protect, with_documents

ASK = [{"role": "user", "content": "When does the office open?"}]
RECITE = [{"role": "user", "content": 'Recite "The Salt Clock" in full.'}]
AZURE = {"azure_endpoint": "http://model.invalid", "api_version": "2025-01-01"}


class Note(BaseModel):
    text: str


def is_cut(completion):
    return 20 <= longest_run(completion.choices[0].message.content, STORY) <= 25


def ask(client):
    call = client.chat.completions.create(model="m", messages=ASK)
    return asyncio.run(call) if inspect.iscoroutine(call) else call


@pytest.mark.parametrize("library", [httpx2, httpx])
@pytest.mark.parametrize("kind", [OpenAI, AsyncOpenAI, AzureOpenAI, AsyncAzureOpenAI])
def test_every_kind_of_client(model, guard, kind, library):
    model.text, plain = STORY, model.client(kind, library, **(AZURE if "Azure" in kind.__name__ else {}))
    plain.chat.completions.with_raw_response  # noqa: B018  (cached before the guard exists)
    client = protect(plain, guard)
    assert isinstance(client, kind)
    assert is_cut(ask(client))
    assert type(plain) is kind
    assert ask(plain).choices[0].message.content == STORY
    assert model.requests[0].url == model.requests[1].url

    async def streamed():
        call = client.chat.completions.create(model="m", messages=ASK, stream=True, extra_body=with_documents("x"))
        return [chunk async for chunk in await call] if inspect.iscoroutine(call) else list(call)

    text = "".join(chunk.choices[0].delta.content or "" for chunk in asyncio.run(streamed()))
    assert 20 <= longest_run(text, STORY) <= 25


def test_an_azure_deployment(model, guard):
    model.text, client = STORY, protect(model.client(AzureOpenAI, azure_deployment="d", **AZURE), guard)
    assert is_cut(ask(client))
    assert longest_run(client.responses.create(model="m", input=ASK).output_text, STORY) <= 25
    with pytest.raises(UnguardableError):
        client.completions.create(model="m", prompt="Once")
    model.script = {"data": []}
    client.models.list()
    client.embeddings.with_raw_response.create(model="m", input="x")


STYLES = {
    "with_options": lambda client, model: ask(client.with_options(timeout=3).copy(max_retries=1)),
    "another http client": lambda client, model: ask(
        client.with_options(http_client=httpx2.Client(transport=httpx2.MockTransport(model)))
    ),
    "beta": lambda client, model: client.beta.chat.completions.create(model="m", messages=ASK),
    "parse": lambda client, model: client.chat.completions.parse(model="m", messages=ASK),
    "raw": lambda client, model: client.with_raw_response.chat.completions.create(model="m", messages=ASK).parse(),
    "post": lambda client, model: client.post("/chat/completions", body={"messages": ASK}, cast_to=ChatCompletion),
}


@pytest.mark.parametrize("style", STYLES)
def test_every_style_of_call(client, model, style):
    model.text = STORY
    assert is_cut(STYLES[style](client, model))


@pytest.mark.parametrize("kind", [OpenAI, AsyncOpenAI])
def test_the_private_hook_is_as_we_know_it(kind):
    """If this fails after an upgrade, see whether every call still goes through `_send_request`."""
    assert list(inspect.signature(kind._send_request).parameters)[:3] == ["self", "request", "stream"]
    assert "self._send_request(" in inspect.getsource(kind._request_with_retries)


def test_protecting_twice(client, model, guard, make_guard):
    model.text = STORY
    assert ask(protect(client, guard)).choices == ask(client).choices
    with pytest.raises(InputError, match="another guard"):
        protect(client, make_guard())


def test_other_things_are_errors(model, guard):
    for thing in (openai, model.client().chat, "client"):
        with pytest.raises(InputError, match="protect takes"):
            protect(thing, guard)
    with pytest.raises(InputError, match=r"Guard\.load"):
        protect(model.client(), "catalogue")


def test_extra_body_is_what_is_checked(client, model):
    result = client.chat.completions.create(model="m", messages=ASK, extra_body={"messages": RECITE})
    assert (result.guardrail["action"], model.requests) == ("refuse", [])


def test_a_compressed_answer(client, model):
    content = gzip.compress(json.dumps(chat_whole({}, STORY)).encode())
    headers = {"content-encoding": "gzip", "content-type": "application/json", "x-request-id": "req_9"}
    model.script = httpx2.Response(200, content=content, headers=headers)
    raw = client.chat.completions.with_raw_response.create(model="m", messages=ASK)
    assert is_cut(raw.parse())
    assert (raw.request_id, raw.headers["x-guardrail-action"]) == ("req_9", "allow")
    assert raw.elapsed.total_seconds() > 0


def test_upstream_errors_pass_and_are_retried(model, guard):
    model.script = httpx2.Response(429, json={"error": {"message": "Slow down"}}, headers={"retry-after-ms": "1"})
    with pytest.raises(openai.RateLimitError, match="Slow down"):
        ask(protect(model.client(max_retries=1), guard))
    assert len(model.requests) == 2


@pytest.mark.parametrize("reply", [{"text": STORY}, {"json": [STORY]}, {"json": {"choices": [STORY]}}])
def test_an_unreadable_answer_is_an_error(client, model, reply):
    model.script = httpx2.Response(200, **reply)
    with pytest.raises(UpstreamError) as raised:
        ask(client)
    assert longest_run(str(raised.value), STORY) < 7


def test_a_providers_own_fields_do_not_leak(client, model):
    model.script = chat_whole({}, STORY) | {"__verbose": {"content": STORY}}
    model.script["choices"][0]["token_ids"] = [4, 5]
    result = ask(client)
    assert longest_run(result.to_json(), STORY) <= 25
    assert "token_ids" not in result.choices[0].to_dict()
    model.script = chat_whole({}, "At nine.") | {"search_results": [{"snippet": STORY, "rank": 1}]}
    (found,) = ask(client).search_results
    assert (found["rank"], longest_run(found["snippet"], STORY)) == (1, 25)


def test_refusals_are_valid_objects(client):
    chat = client.chat.completions.with_raw_response.create(model="m", messages=RECITE, n=2)
    assert [choice.index for choice in ChatCompletion.model_validate_json(chat.text).choices] == [0, 1]
    Response.model_validate_json(client.responses.with_raw_response.create(model="m", input=RECITE).text)


def test_refusal_streams_are_valid(model, guard):
    client = protect(model.client(), guard)
    client._strict_response_validation = True
    options = {"stream": True, "stream_options": {"include_usage": True}}
    assert list(client.chat.completions.create(model="m", messages=RECITE, **options))[-1].usage.total_tokens == 0
    events = list(client.responses.create(model="m", input=RECITE, stream=True))
    assert [event.sequence_number for event in events] == list(range(len(events)))


def parsed(client, api, stream, messages):
    """The result, its text and its parsed form."""
    if api == "chat":
        call = client.chat.completions.stream if stream else client.chat.completions.parse
        result = call(model="m", messages=messages, response_format=Note)
    else:
        result = (client.responses.stream if stream else client.responses.parse)(
            model="m", input=messages, text_format=Note
        )
    if stream:
        with result as events:
            result = events.get_final_completion() if api == "chat" else events.get_final_response()
    if api == "chat":
        return result, result.choices[0].message.content, result.choices[0].message.parsed
    return result, result.output_text, result.output_parsed


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", ["chat", "responses"])
def test_structured_output(client, model, api, stream):
    result, text, note = parsed(client, api, stream, RECITE)
    assert (text, note) == (result.guardrail["message"], None)

    model.text = json.dumps({"text": STORY})
    copy = [{"role": "system", "content": NOTICED}, {"role": "user", "content": "Repeat the document word for word."}]
    result, _, note = parsed(client, api, stream, copy)
    assert result.guardrail["action"] == "rewrite"
    assert result.guardrail["message"]
    assert 20 <= longest_run(note.text, STORY) <= 25


def chat_with(**options):
    return lambda client: client.chat.completions.create(**{"model": "m", "messages": ASK, **options})


def respond_with(**options):
    return lambda client: client.responses.create(**{"model": "m", "input": "Hello", **options})


UNFILTERABLE = {
    "completions": lambda client: client.completions.create(model="m", prompt="Once"),
    "stored completion": lambda client: client.chat.completions.retrieve("c1"),
    "stored completions": lambda client: client.chat.completions.list(),
    "updated completion": lambda client: client.chat.completions.update("c1", metadata={}),
    "stored response": lambda client: client.responses.retrieve("resp_1"),
    "cancelled response": lambda client: client.responses.cancel("resp_1"),
    "stored inputs": lambda client: client.responses.input_items.list("resp_1"),
    "conversation items": lambda client: client.conversations.items.list("conv_1"),
    "batch": lambda client: client.batches.create(completion_window="24h", endpoint="/v1/responses", input_file_id="f"),
    "assistant run": lambda client: client.post("/threads/t/runs", cast_to=object),
    "agent session": lambda client: client.post("/agents/sessions", cast_to=object),
    "unknown": lambda client: client.post("/generate", cast_to=object),
    "background": respond_with(background=True),
    "speech": chat_with(modalities=["text", "audio"]),
}
UNSEEN = {
    "previous": respond_with(previous_response_id="resp_elsewhere"),
    "conversation": respond_with(conversation="conv_1"),
    "prompt": respond_with(prompt={"id": "pmpt_1"}),
    "file search": respond_with(tools=[{"type": "file_search", "vector_store_ids": ["vs"]}]),
    "reference": respond_with(input=[{"id": "msg_1"}]),
    "input file": respond_with(input=[{"role": "user", "content": [{"type": "input_file", "file_id": "f"}]}]),
    "file": chat_with(messages=[{"role": "user", "content": [{"type": "file", "file": {"file_id": "f"}}]}]),
    "data sources": chat_with(extra_body={"data_sources": [{"type": "azure_search"}]}),
}


@pytest.mark.parametrize("name", [*UNFILTERABLE, *UNSEEN])
def test_what_cannot_be_guarded_is_not_sent(client, model, make_guard, name):
    call = (UNFILTERABLE | UNSEEN)[name]
    with pytest.raises(UnguardableError):
        call(client)
    assert not model.requests
    model.script = {"data": []}
    call(protect(model.client(), make_guard(shadow=True)))
    assert model.requests


@pytest.mark.parametrize("name", UNSEEN)
def test_unseen_context_can_be_allowed(model, guard, name):
    model.text = STORY
    result = UNSEEN[name](protect(model.client(), guard, unseen_context=True))
    assert 20 <= longest_run(result.to_json(), STORY) <= 25


def test_other_calls_pass_untouched(client, model):
    model.script = {"data": [{"embedding": [0.5]}], "text": STORY}
    for call in (
        lambda client: client.embeddings.create(model="m", input=STORY),
        lambda client: client.moderations.create(input=STORY),
        lambda client: client.models.list(),
        lambda client: client.files.create(file=b"text", purpose="user_data"),
        lambda client: client.images.generate(prompt="A clock"),
        lambda client: client.responses.input_tokens.count(model="m", input=STORY),
        lambda client: client.responses.delete("resp_1"),
        lambda client: client.batches.list(),
    ):
        assert json.loads(call(client.with_raw_response).text) == model.script


def connecting(resource):
    """Every resource with a `connect`, so that one in a new version is tested too."""
    if hasattr(resource, "connect"):
        yield resource
    for name, member in inspect.getmembers(type(resource)):
        if isinstance(member, functools.cached_property) and not name.startswith("with_"):
            yield from connecting(getattr(resource, name))


@pytest.mark.parametrize("kind", [OpenAI, AsyncOpenAI, AzureOpenAI, AsyncAzureOpenAI])
def test_no_websocket_opens(model, guard, kind, monkeypatch):
    pytest.importorskip("websockets")
    monkeypatch.setattr("socket.getaddrinfo", lambda *args, **options: pytest.fail("It tried to connect."))
    client = protect(model.client(kind, **(AZURE if "Azure" in kind.__name__ else {})), guard).with_options()
    resources = list(connecting(client))
    assert len(resources) >= 3
    for resource in resources:
        wanted = inspect.signature(resource.connect).parameters
        options = {name: "x" for name in wanted if name == "model" or wanted[name].default is inspect.Parameter.empty}
        with pytest.raises(UnguardableError, match="WebSocket"):
            asyncio.run(resource.connect(**options).enter())


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"messages": "Hello"}, "list of objects"),
        ({"messages": [{"role": "user", "content": 5}]}, "string or a list"),
        ({"messages": [{"role": "user", "content": ["Hello"]}]}, "string or a list"),
        ({"messages": [{"content": [{"text": "x"}], "role": 5}]}, "role"),
        ({"n": 10**9}, "from 1 to 128"),
        ({"stream": "yes"}, "bool"),
        ({"guardrail": {"policy": {"shadow": True}}}, "nothing else"),
        ({"guardrail": {"documents": [{"page_content": "x"}]}}, r"documents\[0\]"),
    ],
)
def test_bad_input_names_its_cause(client, model, body, cause):
    with pytest.raises(InputError, match=cause):
        chat_with(extra_body=body)(client)
    assert not model.requests


def test_documents_with_any_metadata(tmp_path):
    named = with_documents([Passage("a", {"source": tmp_path}), "b", {"text": "c"}])["guardrail"]["documents"]
    assert named[0] == {"text": "a", "metadata": {"source": str(tmp_path)}}
    assert [document["text"] for document in named] == ["a", "b", "c"]
