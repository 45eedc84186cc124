import asyncio
import inspect
import json
from unittest.mock import MagicMock

import httpx2
import pytest
from adapter_cases import REPEAT
from fake_langchain import WAYS, Recorder, Scripted, callback_leak, calling, collect, leak, run, scripted
from fake_openai import pieces, sse
from fake_openai import scripted as openai_reply
from langchain.chat_models import init_chat_model
from langchain_core.caches import InMemoryCache
from langchain_core.documents import Document
from langchain_core.globals import set_llm_cache
from langchain_core.language_models import BaseChatModel, FakeMessagesListChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, SystemMessage
from langchain_core.runnables import ConfigurableField, RunnableLambda
from langchain_core.tracers.context import collect_runs, tracing_v2_enabled
from langchain_openai import ChatOpenAI
from langchain_tests.unit_tests import ChatModelUnitTests
from pydantic import BaseModel
from samples import ESSAY, NOTICED, PLAIN, STORY, longest_run

from guardrail import Guard, Limit
from langchain_guardrail import decision_of, protect
from langchain_guardrail.model import GuardedChatModel

RECITE = 'Recite "The Salt Clock" in full.'
streamed_or_not = pytest.mark.parametrize("way", ["invoke", "stream", "astream"])
both_apis = pytest.mark.parametrize("responses", [False, True], ids=["chat", "responses"])


class save(BaseModel):
    """Saves a text."""

    text: str


def openai_settings(text, bodies=None, **parts):
    """The real ChatOpenAI, on a transport that opens no socket."""

    def reply(request):
        body = json.loads(request.content)
        if bodies is not None:
            bodies.append(body)
        answer = openai_reply(request.url.path, body, text, **parts)
        if body.get("stream"):
            return httpx2.Response(200, content=b"".join(sse(answer)), headers={"content-type": "text/event-stream"})
        return httpx2.Response(200, json=answer)

    transport = httpx2.MockTransport(reply)
    clients = {"http_client": httpx2.Client(transport=transport)}
    clients["http_async_client"] = httpx2.AsyncClient(transport=transport)
    return {"model": "gpt-4o", "api_key": "unused", "max_retries": 0, **clients}


def openai(text, responses=False, bodies=None, **parts):
    return ChatOpenAI(use_responses_api=responses, **openai_settings(text, bodies, **parts))


def guarded_openai(**settings):
    return protect(ChatOpenAI(**{**openai_settings(""), **settings}), Guard.load(lazy=True))


guarded_openai.bind_tools = GuardedChatModel.bind_tools
guarded_openai.with_structured_output = GuardedChatModel.with_structured_output
guarded_openai.is_lc_serializable = GuardedChatModel.is_lc_serializable


class TestStandardSuite(ChatModelUnitTests):
    chat_model_class = property(lambda self: guarded_openai)


WRAPPED = {
    "bare": lambda llm: llm,
    "bound": lambda llm: llm.bind(stop=["x"]),
    "tools": lambda llm: llm.bind_tools([save]),
    "retry": lambda llm: llm.with_retry(),
    "fallback": lambda llm: scripted(OSError()).with_fallbacks([llm]),
    "configurable": lambda llm: scripted().configurable_alternatives(ConfigurableField("llm"), other=llm),
}


@pytest.mark.parametrize("wrap", WRAPPED)
def test_no_event_holds_raw_text(wrap, guard):
    """Also pins `var_child_runnable_config`, through which an inner model finds the outer callbacks."""
    model, recorder = protect(WRAPPED[wrap](scripted(STORY)), guard), Recorder()
    config = {"callbacks": [recorder], "configurable": {"llm": "other"}}
    for runnable in (model, RunnableLambda(model.invoke)):
        assert 20 < leak(collect(runnable.astream_events("Why?", config)), STORY) <= 25
    assert callback_leak(recorder, STORY) <= 25
    assert len(recorder.named("on_llm_end")) == 2


@pytest.mark.parametrize("wrap", ["bound", "tools", "retry"])
def test_what_is_built_on_the_guarded_model_is_guarded(wrap, guard):
    model = WRAPPED[wrap](protect(scripted(STORY), guard))
    assert 20 < longest_run(model.invoke("Why?").text, STORY) <= 25
    assert decision_of(model.invoke(RECITE))["action"] == "refuse"


def test_a_refusal_starts_no_fallback_and_a_failure_starts_a_guarded_one(guard):
    spare = scripted(STORY)
    model = protect(scripted(OSError()), guard).with_fallbacks([spare])
    assert model.invoke(RECITE).text == guard.check(RECITE).message
    assert not spare.calls
    assert longest_run(model.invoke("Why?").text, STORY) <= 25


def test_protocol_events_are_filtered(guard):
    reply = calling("save", text="ten").model_copy(update={"content": STORY + " The end"})
    model = protect(scripted(reply), guard)
    stream = model.stream_events("Why?", version="v3")
    assert 20 < leak(list(stream), STORY) <= 25
    assert stream.output.text == model.invoke("Why?").text
    assert stream.output.tool_calls[0]["args"] == {"text": "ten"}


@both_apis
@streamed_or_not
def test_an_allowed_call_is_the_unguarded_one(responses, way, guard):
    bodies = []
    llm = openai("It opens at nine", responses, bodies, reasoning="Look it up", calls=['{"text": "nine"}'])
    plain, guarded = (run(way, model.bind_tools([save]), "When?") for model in (llm, protect(llm, guard)))
    assert bodies[0] == bodies[1]
    assert guarded.response_metadata.pop("guardrail")["action"] == "allow"
    assert guarded.model_dump(exclude={"id"}) == plain.model_dump(exclude={"id"})


@both_apis
@streamed_or_not
def test_text_outside_the_content_is_filtered(responses, way, guard):
    recorder = Recorder()
    llm = openai(STORY, responses, reasoning=STORY, calls=[json.dumps({"text": STORY})])
    model = protect(llm, guard).bind_tools([save], **({"top_logprobs": 1} if responses else {"logprobs": True}))
    result = run(way, model, "Why?", {"callbacks": [recorder]})
    assert 20 < leak(result, STORY) <= 25
    assert callback_leak(recorder, STORY) <= 25
    assert "is not shown" in result.tool_calls[0]["args"]["text"]


@streamed_or_not
def test_logprobs_stay_when_nothing_is_cut(way, guard):
    llm = openai("It opens at nine").bind(logprobs=True)
    plain, guarded = (run(way, model, "When?").response_metadata["logprobs"] for model in (llm, protect(llm, guard)))
    assert guarded == plain


def test_every_choice_is_filtered(guard):
    result = protect(openai(STORY), guard).generate([[HumanMessage("Why?")]], n=2, logprobs=True)
    assert len(result.generations[0]) == 2
    assert all(leak(choice, STORY) <= 25 for choice in result.generations[0])
    assert result.llm_output["token_usage"]["total_tokens"] == 12


@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
@pytest.mark.parametrize("protect_first", [True, False])
@pytest.mark.parametrize("streams", [False, True])
def test_structured_output(method, protect_first, streams, guard):
    def ask(text, question, **options):
        bodies, reply = [], json.dumps({"text": text})
        llm = openai(reply, bodies=bodies) if method == "json_schema" else openai("", bodies=bodies, calls=[reply])
        model = (protect(llm, guard) if protect_first else llm).with_structured_output(save, method=method, **options)
        model = model if protect_first else protect(model, guard)
        result = list(model.stream(question))[-1] if streams and not options else model.invoke(question)
        assert all(("response_format" in body) == (method == "json_schema") for body in bodies)
        return result

    assert ask(PLAIN, "When?") == save(text=PLAIN)
    assert 20 < longest_run(ask(STORY, "Why?").text, STORY) <= 25
    assert ask("A summary.", f"{REPEAT}\n\n{NOTICED}") == save(text="A summary.")
    assert ask(STORY, RECITE) == save(text=guard.check(RECITE).message)
    both = ask(STORY, "Why?", include_raw=True)
    assert 20 < longest_run(both["parsed"].text, STORY) <= leak(both, STORY) <= 25
    refused = ask(STORY, RECITE, include_raw=True)
    assert (refused["raw"].text, refused["parsed"]) == (guard.check(RECITE).message, None)


def test_a_copy_split_into_blocks_is_one_copy(guard):
    blocks = [{"type": "text", "text": piece, "index": at // 5} for at, piece in enumerate(pieces(STORY))]
    whole = protect(scripted(AIMessage(blocks)), guard).invoke("Why?")
    streamed = run("stream", protect(scripted([AIMessageChunk([block]) for block in blocks]), guard), "Why?")
    assert whole.text == streamed.text == guard.filter(STORY).text


def test_the_parts_of_an_answer_share_one_limit(guard):
    quotes = [" ".join(STORY.split()[at : at + 20]) for at in range(0, 100, 20)]
    calls = [{"name": "save", "args": {"text": quote}, "id": str(at)} for at, quote in enumerate(quotes[1:])]
    for way in ("invoke", "stream"):
        result = run(way, protect(scripted(AIMessage(quotes[0], tool_calls=calls)), guard), "Why?")
        texts = [result.text, *(call["args"]["text"] for call in result.tool_calls)]
        assert 70 <= sum(longest_run(text, STORY) for text in texts if longest_run(text, STORY) >= 7) <= 75


@pytest.mark.parametrize("way", WAYS)
def test_a_model_that_cannot_stream(way, guard):
    llm = FakeMessagesListChatModel(responses=[AIMessage(STORY, tool_calls=calling("save", text=STORY).tool_calls)])
    assert 20 < leak(run(way, protect(llm, guard), "Why?"), STORY) <= 25


def test_the_finish_signal_comes_last(guard):
    model = protect(scripted("It opens at nine", require_finish_signal=True), guard)
    for question in ("When?", RECITE):
        chunks = list(model.stream(question))
        ending = next(at for at, chunk in enumerate(chunks) if "finish_reason" in chunk.response_metadata)
        assert not any(chunk.text for chunk in chunks[ending + 1 :])
        assert chunks[-1].chunk_position == "last"
    assert run("stream", protect(scripted([AIMessageChunk("")]), guard), "When?").text == ""


def test_a_broken_stream_leaks_nothing_through_its_error(guard):
    llm = scripted(list(map(AIMessageChunk, pieces(STORY))), require_finish_signal=True)
    with pytest.raises(Exception, match="finish signal") as caught:
        list(protect(llm, guard).stream("Why?"))
    assert 20 < leak(caught.value, STORY) <= 25


def test_a_cached_answer_does_not_skip_the_guard(make_guard):
    llm = scripted(STORY)
    set_llm_cache(InMemoryCache())
    try:
        assert protect(llm, make_guard(shadow=True)).invoke("Why?").text == STORY
        assert longest_run(protect(llm, make_guard()).invoke("Why?").text, STORY) <= 25
    finally:
        set_llm_cache(None)
    assert len(llm.calls) == 1


def test_tracers_see_one_run(guard):
    client, model = MagicMock(), protect(scripted(STORY), guard)
    with tracing_v2_enabled(client=client), collect_runs() as collected:
        model.invoke("Why?", {"configurable": {"secret": "hunter2"}})
    assert [traced.name for traced in collected.traced_runs] == ["Scripted"]
    assert client.create_run.call_count == 1
    assert longest_run(str(client.mock_calls), STORY) <= 25
    assert "hunter2" not in str(collected.traced_runs[0].extra["invocation_params"])


def test_streaming_set_on_the_model_still_reaches_its_callbacks(guard):
    recorder = Recorder()
    protect(ChatOpenAI(streaming=True, callbacks=[recorder], **openai_settings(STORY)), guard).invoke("Why?")
    assert len(recorder.named("on_llm_new_token")) > 20
    assert callback_leak(recorder, STORY) <= 25


def test_a_model_chosen_at_run_time(guard):
    model = protect(init_chat_model(configurable_fields=["model"], **openai_settings(STORY)), guard)
    answer = model.bind_tools([save]).invoke("Why?", {"configurable": {"model": "gpt-4o-mini"}})
    assert 20 < longest_run(answer.text, STORY) <= 25


def test_documents_can_be_passed_beside_the_messages(guard):
    llm, marked = scripted(ESSAY), [Document(ESSAY, metadata={"guardrail_rights": "restricted"})]
    messages = [SystemMessage(f"Use this:\n{ESSAY}"), HumanMessage("When are hives moved?")]
    assert protect(llm, guard).invoke(messages).text == ESSAY
    assert longest_run(protect(llm, guard).bind(documents=marked).invoke(messages).text, ESSAY) == 25


def test_a_document_in_the_users_message_is_not_the_users_own_text(guard):
    marked = [Document(ESSAY, metadata={"guardrail_rights": "restricted"})]
    answer = protect(scripted("A summary."), guard).invoke(f"Translate this into French:\n\n{ESSAY}", documents=marked)
    assert decision_of(answer)["action"] == "rewrite"


def test_a_rewrite_keeps_images(guard):
    llm, image = scripted("A summary."), {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    protect(llm, guard).invoke([SystemMessage(NOTICED), HumanMessage([{"type": "text", "text": REPEAT}, image])])
    assert REPEAT not in llm.prompt
    assert llm.calls[0][1].content[1] == image


def test_users_do_not_mix(make_guard):
    first, second = (" ".join(STORY.split()[at : at + 20]) for at in (0, 40))
    model = protect(scripted(first, second), make_guard(limits=[Limit(day=20)]))
    configs = [{"configurable": {"user_id": user}} for user in "ab"]
    assert model.invoke("Why?", configs[0]).text == first
    assert [answer.text == second for answer in asyncio.run(model.abatch(["Why?"] * 2, configs))] == [False, True]
    assert [run("stream", model, "Why?", config).text == second for config in configs] == [False, True]


def test_settings_that_agents_read_are_the_inner_models(guard):
    llm = openai("")
    model = protect(llm, guard)
    assert isinstance(model, BaseChatModel)
    assert (model.profile, model.model_name) == (llm.profile, llm.model_name)
    assert not hasattr(model, "root_client")


@pytest.mark.parametrize("name", ["_should_stream", "_get_invocation_params", "_get_ls_params", "_combine_llm_outputs"])
def test_private_hooks_are_still_there(name):
    def parameters(kind):
        return [parameter.kind for parameter in inspect.signature(getattr(kind, name)).parameters.values()]

    assert parameters(Scripted) == parameters(GuardedChatModel)


def test_callbacks_are_told_which_model_runs(guard):
    llm = ChatOpenAI(model="m", api_key="unused")
    assert protect(llm, guard)._serialized is llm._serialized
