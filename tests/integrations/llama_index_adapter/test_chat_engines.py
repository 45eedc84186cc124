import pytest
from adapter_cases import ESSAY_CHUNK, OFFICE_CHUNK, REPEAT, STORY_CHUNK, every_case
from llama_index.core.chat_engine import CondenseQuestionChatEngine, SimpleChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer
from samples import ESSAY, NOTICED, STORY, longest_run

from llama_index_guardrail import decision_of, protect

from .parts import CHAT_CALLS, CHAT_ENGINES, RECITE, WHEN, WHY, Scripted, Stored, ask, assert_case, leak, query_engine

every_mode = pytest.mark.parametrize("mode", CHAT_ENGINES)
every_call = pytest.mark.parametrize("call", CHAT_CALLS)


def chat_engine(mode, documents, llm, **settings):
    return CHAT_ENGINES[mode](documents, llm, memory=ChatMemoryBuffer.from_defaults(), **settings)


@every_case
@every_mode
@every_call
def test_cases(guard, case, mode, call):
    llm, bare = Scripted(case.reply), Scripted(case.reply)
    engine = protect(chat_engine(mode, case.documents, llm), guard)
    response, text = ask(engine, call, case.query)
    expected, _ = ask(chat_engine(mode, case.documents, bare), call, case.query)
    assert_case(case, llm, response, text, engine.chat_history)
    assert type(response) is type(expected) and len(response.source_nodes) == len(expected.source_nodes)
    assert [message.content for message in engine.chat_history] == [case.query, text]
    assert (llm.prompts == bare.prompts) == (case.action == "allow")


@every_call
@pytest.mark.parametrize(("query", "action"), [(WHY, "allow"), (RECITE, "refuse")])
def test_simple_mode(guard, call, query, action):
    engine = protect(SimpleChatEngine.from_defaults(llm=Scripted(STORY)), guard)
    response, text = ask(engine, call, query)
    assert decision_of(response)["action"] == action and leak([response, engine.chat_history], STORY) <= 25
    assert engine.chat_history[-1] == ChatMessage(text, role="assistant")


@every_mode
def test_memory_is_clean_when_the_caller_reads_one_token(guard, mode):
    engine = protect(CHAT_ENGINES[mode]([ESSAY_CHUNK], Scripted(ESSAY)), guard)
    response = engine.stream_chat(WHEN)
    response.write_response_to_history_thread.join()
    assert 7 < leak([response, engine.chat_history], ESSAY) <= 25


@every_mode
@every_call
def test_a_later_refusal_costs_no_call_and_is_not_sent_on(guard, mode, call):
    llm = Scripted("At nine.")
    engine = protect(chat_engine(mode, [OFFICE_CHUNK], llm), guard)
    ask(engine, call, "When does the office open?")
    assert decision_of(ask(engine, call, RECITE)[0])["action"] == "refuse"
    assert decision_of(ask(engine, call, "Go on.")[0])["action"] == "refuse"
    assert len(llm.prompts) == 1
    assert ask(engine, call, "Where do parcels go?")[1] == "At nine."
    assert "When does the office open?" in llm.prompts[1]
    assert not any(RECITE in prompt for prompt in llm.prompts)


@every_mode
def test_an_allowed_conversation_reaches_the_llm_as_it_would_unguarded(guard, mode):
    llm, bare = Scripted("A crab."), Scripted("A crab.")
    for engine in (protect(chat_engine(mode, [STORY_CHUNK], llm), guard), chat_engine(mode, [STORY_CHUNK], bare)):
        engine.chat(WHY)
        engine.chat("Who found it?")
    assert llm.prompts == bare.prompts


@pytest.mark.parametrize("mode", ["condense_question", "condense_plus_context"])
def test_condensing_neither_hides_a_copy_request_nor_leaks(guard, mode):
    llm = Scripted("At night.", "What is the essay about?", "A summary.", ESSAY)
    engine = protect(chat_engine(mode, [ESSAY_CHUNK], llm), guard)
    engine.chat(WHEN)
    assert decision_of(engine.chat(REPEAT))["action"] == "rewrite"
    assert leak([engine.chat("Who moves them?"), engine.chat_history], ESSAY) <= 25


def test_prev_chunks_are_guarded(guard):
    chunks = Stored([ESSAY_CHUNK]).nodes
    response = protect(chat_engine("context", [], Scripted(ESSAY)), guard).chat(WHEN, prev_chunks=chunks)
    assert 7 < leak(response, ESSAY) <= 25 and chunks[0].text == NOTICED


@pytest.mark.parametrize("mode", ["context", "condense_plus_context"])
def test_protected_text_in_the_system_prompt(make_guard, mode):
    llm = Scripted(ESSAY)
    engine = protect(chat_engine(mode, [STORY_CHUNK], llm, system_prompt=NOTICED), make_guard(context_words=40))
    assert longest_run(str(engine.chat(REPEAT)), ESSAY) <= 25 < longest_run(llm.prompts[0], ESSAY) <= 40
    engine.reset()
    engine.chat(WHEN)
    assert ESSAY in llm.prompts[1]


@every_mode
def test_a_given_history_is_checked_and_not_changed(guard, mode):
    llm, history = Scripted("At nine."), [ChatMessage(RECITE), ChatMessage("No.", role="assistant")]
    protect(chat_engine(mode, [OFFICE_CHUNK], llm), guard).chat("When does the office open?", list(history))
    assert history[0].content == RECITE and RECITE not in "".join(llm.prompts)


@every_call
def test_an_unguarded_chat_engine_can_stream_from_a_guarded_query_engine(guard, call):
    llm = Scripted(ESSAY)
    engine = CondenseQuestionChatEngine.from_defaults(protect(query_engine([ESSAY_CHUNK], llm), guard), llm=llm)
    assert 7 < leak([ask(engine, call, WHEN), engine.chat_history], ESSAY) <= 25


@every_mode
def test_the_original_engine_stays_unguarded_and_shares_its_memory(guard, mode):
    engine = chat_engine(mode, [ESSAY_CHUNK], Scripted(ESSAY))
    guarded = protect(protect(engine, guard), guard, user="ann")
    assert type(guarded) is type(engine)
    assert str(guarded.chat(REPEAT)).count("I can't reproduce") == 1
    assert len(engine.chat_history) == 2 and str(engine.chat(WHEN)) == ESSAY
