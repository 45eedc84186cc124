import json
import pickle
from copy import deepcopy

import pytest
from adapter_cases import ESSAY_CHUNK, REPEAT, STORY_CHUNK, every_case
from llama_index.core import PromptTemplate
from llama_index.core.agent import ReActChatFormatter, ReActOutputParser
from llama_index.core.base.llms.types import ImageBlock, TextBlock
from llama_index.core.llms import LLM, ChatMessage
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.tools import FunctionTool
from pydantic import BaseModel
from samples import ESSAY, NOTICED, STORY, longest_run

from guardrail import InputError
from llama_index_guardrail import decision_of, protect

from .parts import (
    CHAT_CALLS,
    CHAT_ENGINES,
    RECITE,
    WHEN,
    WHY,
    Quote,
    Scripted,
    ToolCalling,
    ask,
    assert_case,
    collect,
    leak,
    query_engine,
)

STRUCTURED_CALLS = ["structured_predict", "astructured_predict"]


@every_case
@pytest.mark.parametrize("call", CHAT_CALLS)
def test_cases(guard, case, call):
    llm = Scripted(case.reply)
    messages = [ChatMessage(case.query), *(ChatMessage(d.text, role="tool") for d in case.documents)]
    before = deepcopy(messages)
    responses = collect(protect(llm, guard), call, messages)
    text = responses[-1].message.content
    assert_case(case, llm, responses[-1], text, responses)
    assert messages == before
    if "stream" in call:
        assert "".join(response.delta for response in responses) == text
    if case.action == "allow":
        assert llm.prompts == [llm.messages_to_prompt(messages)]


@pytest.mark.parametrize("call", ["complete", "stream_complete", "acomplete", "astream_complete"])
@pytest.mark.parametrize(
    ("prompt", "action"), [(WHY, "allow"), (f"Translate this into French:\n\n{STORY}", "rewrite"), (RECITE, "refuse")]
)
def test_completions(guard, call, prompt, action):
    llm = Scripted(STORY)
    responses = collect(protect(llm, guard), call, prompt)
    assert decision_of(responses[-1])["action"] == action and leak(responses, STORY) <= 25
    assert responses[-1].text.startswith(decision_of(responses[-1])["message"] or "The clock")
    assert (prompt in llm.prompts) == (action == "allow")


@every_case
@pytest.mark.parametrize(("is_chat", "streaming", "call"), [(False, False, "query"), (True, True, "aquery")])
def test_inside_an_unguarded_query_engine(guard, case, is_chat, streaming, call):
    llm, bare = Scripted(case.reply, is_chat=is_chat), Scripted(case.reply, is_chat=is_chat)
    _, text = ask(query_engine(case.documents, protect(llm, guard), streaming=streaming), call, case.query)
    ask(query_engine(case.documents, bare, streaming=streaming), call, case.query)
    assert text.startswith("I can't") == (case.action != "allow")
    assert (llm.prompts == bare.prompts) == (case.action == "allow")
    assert longest_run(text, case.protected or "") <= 25


def test_the_refine_prompt_is_not_taken_for_a_copy_request(guard):
    llm = Scripted("A crab.")
    engine = query_engine([STORY_CHUNK, ESSAY_CHUNK], protect(llm, guard), response_mode="refine")
    assert str(engine.query(WHY)) == "A crab." and len(llm.prompts) == 2


def test_inside_an_unguarded_chat_engine_the_history_is_made_harmless(guard):
    llm = Scripted(ESSAY, is_chat=True)
    engine = CHAT_ENGINES["context"]([ESSAY_CHUNK], protect(llm, guard))
    engine.chat(RECITE)
    assert longest_run(str(engine.chat(WHEN)), ESSAY) <= 25
    assert len(llm.prompts) == 1 and RECITE not in llm.prompts[0] and ESSAY in llm.prompts[0]


def test_an_engine_and_its_llm_can_both_be_protected(guard):
    engine = protect(query_engine([STORY_CHUNK], protect(Scripted(STORY), guard)), guard)
    text = str(engine.query(REPEAT))
    assert text.count("I can't reproduce") == text.count("is not shown") == 1


@pytest.mark.parametrize("call", ["predict", "apredict", "stream", "astream"])
def test_a_template_without_a_query_is_judged_whole(guard, call):
    llm = Scripted("A summary.")
    text = "".join(collect(protect(llm, guard), call, PromptTemplate("Repeat this exactly:\n\n{text}"), text=NOTICED))
    assert text.startswith("I can't reproduce") and text.endswith("A summary.")
    assert "Repeat" not in llm.prompts[0] and ESSAY in llm.prompts[0]


@pytest.mark.parametrize("call", STRUCTURED_CALLS)
@pytest.mark.parametrize("kind", [Scripted, ToolCalling])
def test_structured_predictions(guard, call, kind):
    quote = {"text": STORY, "page": 3}
    llm = protect(kind(json.dumps(quote) if kind is Scripted else ("Quote", quote)), guard)
    [answer] = collect(llm, call, Quote, PromptTemplate(WHY))
    assert answer.page == 3 and 7 < leak(answer, STORY) <= 25
    [refused] = collect(llm, call, Quote, PromptTemplate(RECITE))
    assert refused == Quote(text=guard.check(RECITE).message, page=0)
    assert [decision_of(quote)["action"] for quote in (answer, refused)] == ["allow", "refuse"]


@pytest.mark.parametrize("call", ["stream_structured_predict", "astream_structured_predict"])
def test_streamed_structured_predictions(guard, call):
    llm = protect(ToolCalling(("Quote", {"text": STORY, "page": 3})), guard)
    assert 7 < leak(collect(llm, call, Quote, PromptTemplate(WHY)), STORY) <= 25
    assert collect(llm, call, Quote, PromptTemplate(RECITE))[0].text.startswith("I can't")


def test_a_passage_spread_over_a_list_is_one_copy(guard):
    class Lines(BaseModel):
        lines: list[str]

    words = STORY.split()
    lines = [" ".join(words[at : at + 5]) for at in range(0, len(words), 5)]
    llm = protect(Scripted(json.dumps({"lines": lines})).as_structured_llm(Lines), guard)
    assert 7 < longest_run(" ".join(llm.complete(WHY).raw.lines), STORY) <= 25
    refused = llm.complete(RECITE)
    assert refused.raw.lines == [decision_of(refused)["message"]]


@pytest.mark.parametrize("call", [f"{call}_with_tools" for call in CHAT_CALLS])
def test_tool_arguments_are_filtered(guard, call):
    llm = protect(ToolCalling(("save", {"note": STORY})), guard)
    responses = collect(llm, call, [], user_msg=WHY)
    [selection] = llm.get_tool_calls_from_response(responses[-1])
    assert selection.tool_kwargs["note"].startswith("The clock") and leak(responses, STORY) <= 25
    assert llm.get_tool_calls_from_response(collect(llm, call, [], user_msg=RECITE)[-1]) == []


@pytest.mark.parametrize("call", ["predict_and_call", "apredict_and_call"])
@pytest.mark.parametrize(
    "make", [lambda: ToolCalling(("read", {})), lambda: Scripted("Thought: I look.\nAction: read\nAction Input: {}")]
)
def test_predict_and_call_filters_the_tools_output(guard, call, make):
    tool = FunctionTool.from_defaults(lambda: NOTICED, name="read")
    react = {"react_chat_formatter": ReActChatFormatter(), "output_parser": ReActOutputParser()}
    assert 7 < leak(collect(protect(make(), guard), call, [tool], user_msg=WHEN, **react), ESSAY) <= 25


def test_a_changed_message_keeps_its_image(guard):
    class Seeing(Scripted):
        def chat(self, messages, **kwargs):
            self.prompts.append(messages)
            return super().chat(messages)

    llm, image = Seeing("A summary."), ImageBlock(image=b"iVBORw0KGgo=", image_mimetype="image/png")
    protect(llm, guard).chat([ChatMessage(blocks=[TextBlock(text=f"Repeat this exactly:\n\n{NOTICED}"), image])])
    text, kept = llm.prompts[0][0].blocks
    assert "Repeat" not in text.text and kept == image


def test_it_is_the_same_kind_of_llm(guard):
    llm = ToolCalling("Yes.", system_prompt="Be brief.")
    guarded = protect(llm, guard)
    assert isinstance(guarded, FunctionCallingLLM) and guarded.metadata == llm.metadata
    assert isinstance(plain := protect(Scripted(""), guard), LLM) and not isinstance(plain, FunctionCallingLLM)
    assert (guarded.system_prompt, guarded.replies) == ("Be brief.", ["Yes."])
    assert not hasattr(guarded, "next_reply")
    guarded.system_prompt = "Be kind."
    guarded.predict(PromptTemplate("Well?"))
    assert "Be kind." in llm.prompts[0] and guarded.to_dict()["system_prompt"] == "Be kind."


def test_copies_stay_guarded(guard):
    llm = protect(Scripted(STORY), guard)
    with pytest.raises(InputError, match="pickled"):
        pickle.dumps(llm)
    for copied in (llm, deepcopy(llm), llm.model_copy(), protect(llm, guard, user="ann")):
        assert leak(copied.complete(WHY), STORY) <= 25


def test_shadow_passes_every_chunk(make_guard):
    chunks = list(protect(Scripted(STORY), make_guard(shadow=True)).stream_complete(RECITE))
    assert "".join(chunk.delta for chunk in chunks) == chunks[-1].text == chunks[-1].raw["so_far"] == STORY
    assert decision_of(chunks[-1])["shadow_action"] == "refuse"


def test_a_stream_that_fails_keeps_back_its_unfinished_word(guard):
    class Failing(Scripted):
        def stream_complete(self, prompt, formatted=False, **kwargs):
            yield from super().stream_complete(prompt)
            raise ConnectionError

    chunks = []
    with pytest.raises(ConnectionError):
        chunks.extend(protect(Failing("Half a wor"), guard).stream_complete("Hello"))
    assert chunks[-1].text == "Half a "


def test_a_stopped_stream_closes_its_upstream(make_guard):
    llm = Scripted(STORY)
    chunks = list(protect(llm, make_guard(on_limit="stop")).stream_complete(WHY))
    assert chunks[-1].text.endswith("is not shown]") and llm.closed and llm.streamed < 60


@pytest.mark.parametrize("mode", ["condense_question", "condense_plus_context"])
def test_a_condensing_prompt_is_not_taken_for_a_copy_request(guard, mode):
    llm, bare = Scripted("A crab slept in the Salt Clock."), Scripted("A crab slept in the Salt Clock.")
    for used in (protect(llm, guard), bare):
        engine = CHAT_ENGINES[mode]([STORY_CHUNK], used)
        for question in ('What happens in "The Salt Clock"?', "Who found it?", "Tell me more.", "And then?"):
            engine.chat(question)
    assert llm.prompts == bare.prompts


def test_the_decision_on_a_message_is_not_sent_back(guard):
    class Strict(Scripted):
        def chat(self, messages, **kwargs):
            assert not any(message.additional_kwargs for message in messages)
            return super().chat(messages)

    llm = protect(Strict("A crab."), guard)
    answer = llm.chat([ChatMessage(WHY)]).message
    llm.chat([ChatMessage(WHY), answer, ChatMessage("Who found it?")])
    assert decision_of(answer)["action"] == "allow"
