import json
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from adapter_cases import ESSAY_CHUNK, OFFICE_CHUNK, REPEAT, STORY_CHUNK, every_case
from hypothesis import given, settings
from hypothesis import strategies as st
from llama_index.core import Document, MockEmbedding, PromptTemplate, VectorStoreIndex
from llama_index.core.base.response.schema import AsyncStreamingResponse, PydanticResponse, StreamingResponse
from llama_index.core.evaluation import RelevancyEvaluator
from llama_index.core.indices.query.query_transform import HyDEQueryTransform, StepDecomposeQueryTransform
from llama_index.core.node_parser import SentenceWindowNodeParser
from llama_index.core.postprocessor import MetadataReplacementPostProcessor
from llama_index.core.query_engine import (
    CitationQueryEngine,
    MultiStepQueryEngine,
    RetryQueryEngine,
    RouterQueryEngine,
    SubQuestionQueryEngine,
    TransformQueryEngine,
)
from llama_index.core.question_gen import LLMQuestionGenerator
from llama_index.core.response_synthesizers import ResponseMode, get_response_synthesizer
from llama_index.core.schema import QueryBundle, TextNode
from llama_index.core.selectors import LLMMultiSelector
from llama_index.core.tools import QueryEngineTool
from samples import ESSAY, NOTICED, PLAIN, STORY, first_words, longest_run

from guardrail import GuardrailError, Limit, Passage
from llama_index_guardrail import StampRights, decision_of, protect

from .parts import RECITE, WHEN, WHY, Quote, Scripted, Stored, ask, assert_case, leak, query_engine

both_calls = pytest.mark.parametrize("call", ["query", "aquery"])


@every_case
@both_calls
@pytest.mark.parametrize("streaming", [False, True])
def test_cases(guard, case, call, streaming):
    llm, bare = Scripted(case.reply), Scripted(case.reply)
    response, text = ask(protect(query_engine(case.documents, llm, streaming=streaming), guard), call, case.query)
    expected, _ = ask(query_engine(case.documents, bare, streaming=streaming), call, case.query)
    assert_case(case, llm, response, text)
    assert type(response) is type(expected)
    assert [node.metadata for node in response.source_nodes] == [document.metadata for document in case.documents]
    assert (llm.prompts == bare.prompts) == (case.action == "allow")


def test_a_rewrite_replaces_the_request_or_removes_the_protected_nodes(guard):
    llm = Scripted("Fine.")
    protect(query_engine([ESSAY_CHUNK], llm), guard).query(REPEAT)
    protect(query_engine([ESSAY_CHUNK, OFFICE_CHUNK], llm), guard).query(REPEAT)
    summary, removed = llm.prompts
    assert REPEAT not in summary and ESSAY in summary
    assert REPEAT in removed and PLAIN in removed and longest_run(removed, ESSAY) < 7


@pytest.mark.parametrize("mode", [mode for mode in ResponseMode if mode != ResponseMode.NO_TEXT])
def test_every_response_mode_is_filtered(guard, mode):
    llm = Scripted(ESSAY)
    engine = query_engine([ESSAY_CHUNK, OFFICE_CHUNK], llm, response_mode=mode)
    assert leak(engine.query(WHEN).response, ESSAY) > 90
    assert leak(protect(engine, guard).query(WHEN), ESSAY) <= 25


def test_the_callers_objects_stay_as_they_were(guard):
    engine, bundle = query_engine([STORY_CHUNK, ESSAY_CHUNK], Scripted(STORY)), QueryBundle(REPEAT)
    nodes, prompts = deepcopy(engine.retriever.nodes), engine.get_prompts()
    guarded = protect(engine, guard)
    template = PromptTemplate("{context_str} {query_str}")
    guarded.update_prompts({"response_synthesizer:text_qa_template": template})
    guarded.query(bundle)
    assert guarded.get_prompts()["response_synthesizer:text_qa_template"] == template
    assert (engine.retriever.nodes, engine.get_prompts(), bundle.query_str) == (nodes, prompts, REPEAT)
    assert str(engine.query(WHY)) == STORY
    assert type(guarded) is type(engine)


def test_synthesize_and_with_retriever_stay_guarded(guard):
    engine = protect(query_engine([OFFICE_CHUNK], Scripted(ESSAY)), guard)
    essays = Stored([ESSAY_CHUNK])
    assert leak(engine.with_retriever(essays).query(WHEN), ESSAY) <= 25
    response = engine.synthesize(QueryBundle(WHEN), engine.retriever.nodes, additional_source_nodes=essays.nodes)
    assert len(response.source_nodes) == 2 and leak(response, ESSAY) <= 25


def test_sources_can_be_left_whole(guard):
    response = protect(query_engine([STORY_CHUNK], Scripted(STORY)), guard, cut_sources=False).query(WHY)
    assert response.source_nodes[0].text == STORY and longest_run(str(response), STORY) <= 25


def test_a_refusal_needs_no_nodes(guard):
    assert "The Salt Clock" in str(protect(query_engine([], Scripted(STORY)), guard).query(RECITE))


@pytest.mark.parametrize("query", [WHEN, REPEAT])
@pytest.mark.parametrize("replacing", [False, True])
def test_sentence_windows_in_metadata_are_cut(guard, query, replacing):
    documents = StampRights()([Document(text=NOTICED, metadata={"file_name": "essay.txt"})])
    nodes = SentenceWindowNodeParser.from_defaults()(documents)
    postprocessors = [MetadataReplacementPostProcessor("window")] if replacing else []
    engine = query_engine(nodes[1:3], Scripted("At night."), node_postprocessors=postprocessors)
    response = protect(engine, guard).query(query)
    assert leak(response, ESSAY) <= 25 < leak(nodes, ESSAY)
    assert response.source_nodes[0].metadata["file_name"] == "essay.txt"


def test_text_that_the_llm_reads_in_metadata_is_guarded(make_guard):
    node = TextNode(text="See the excerpt.", metadata={"excerpt": ESSAY, "guardrail_rights": "restricted"})
    llm = Scripted(ESSAY)
    engine = protect(query_engine([node], llm), make_guard(context_words=40))
    assert leak([engine.query(WHEN), engine.query(REPEAT)], ESSAY) <= 25
    assert longest_run(llm.prompts[0], ESSAY) > 90 and 25 < longest_run(llm.prompts[1], ESSAY) <= 40


def test_a_long_title_is_kept_when_the_nodes_have_used_up_the_limit(guard):
    metadata = {"title": "On moving bees to the moor by night, with notes on thirty seasons of doing so", "source": "a"}
    chunks = [Passage(NOTICED, metadata)] * 4
    response = protect(query_engine(chunks, Scripted("At night.")), guard).query(WHEN)
    assert [node.metadata for node in response.source_nodes] == [metadata] * 4
    assert sum(longest_run(node.text, ESSAY) for node in response.source_nodes) <= 75


@both_calls
@pytest.mark.parametrize("structured_llm", [False, True])
def test_structured_answers(guard, call, structured_llm):
    llm = Scripted(json.dumps({"text": STORY, "page": 3}))
    settings = {} if structured_llm else {"output_cls": Quote}
    used = llm.as_structured_llm(Quote) if structured_llm else llm
    response, _ = ask(protect(query_engine([STORY_CHUNK], used, **settings), guard), call, REPEAT)
    assert response.page == 3 and response.text.startswith("The clock") and leak(response, STORY) <= 25
    refused, text = ask(protect(query_engine([OFFICE_CHUNK], used, **settings), guard), call, RECITE)
    assert isinstance(refused, PydanticResponse) and isinstance(refused.response, Quote)
    assert text == refused.text == decision_of(refused)["message"]


def test_the_daily_limit_follows_the_user(make_guard):
    guard = make_guard(limits=[Limit(day=25)])
    engine = protect(query_engine([STORY_CHUNK], Scripted(STORY)), guard)
    protect(engine, guard, user="ann").query(WHY)
    actions = [decision_of(protect(engine, guard, user=user).query(REPEAT))["action"] for user in ("ann", "bob")]
    assert actions == ["refuse", "rewrite"]


def test_a_stream_is_lazy_and_stops_its_upstream(make_guard):
    llm = Scripted(STORY)
    response = protect(query_engine([STORY_CHUNK], llm, streaming=True), make_guard(on_limit="stop")).query(WHY)
    assert next(response.response_gen).strip() == "The" and llm.streamed <= 2
    assert "".join(response.response_gen).endswith("is not shown]")
    assert llm.closed and llm.streamed < 60


def test_a_failing_guard_is_an_error_and_the_llm_is_not_called(guard):
    llm = Scripted(STORY)
    with pytest.raises(GuardrailError, match="guardrail_rights"):
        protect(query_engine([Passage(STORY, {"guardrail_rights": "mine"})], llm), guard).query(WHY)
    assert not llm.prompts


def test_shadow_changes_nothing(make_guard):
    response = protect(query_engine([STORY_CHUNK], Scripted(STORY)), make_guard(shadow=True)).query(REPEAT)
    assert str(response) == response.source_nodes[0].text == STORY
    assert decision_of(response)["shadow_action"] == "rewrite"


def test_threads_do_not_share_a_decision(guard):
    engine = protect(query_engine([ESSAY_CHUNK], Scripted("At night."), streaming=True), guard)
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda query: ask(engine, "query", query), [WHEN, REPEAT, RECITE] * 4))
    assert [decision_of(response)["action"] for response, _ in results] == ["allow", "rewrite", "refuse"] * 4
    assert len({text for _, text in results}) == 3


@settings(max_examples=15)
@given(start=st.integers(0, 60), length=st.integers(1, 100))
def test_a_stream_gives_the_same_text_as_a_whole_answer(make_guard, start, length):
    reply, guard = " ".join(ESSAY.split()[start : start + length]), make_guard()
    engines = [query_engine([ESSAY_CHUNK], Scripted(reply), streaming=streaming) for streaming in (False, True)]
    whole, streamed = (ask(protect(engine, guard), "query", WHEN)[1] for engine in engines)
    assert whole == streamed and longest_run(whole, ESSAY) <= 25


def tools(llm):
    chunks = {"essays": ESSAY_CHUNK, "office": OFFICE_CHUNK}
    return [QueryEngineTool.from_defaults(query_engine([c], llm), name, name) for name, c in chunks.items()]


def router(llm):
    chooser = Scripted(json.dumps([{"choice": at, "reason": "fits"} for at in (1, 2)]))
    return RouterQueryEngine(LLMMultiSelector.from_defaults(llm=chooser), tools(llm), llm=llm)


def sub_questions(llm):
    asker = Scripted(json.dumps({"items": [{"sub_question": "What is there?", "tool_name": "essays"}]}))
    generator = LLMQuestionGenerator.from_defaults(llm=asker)
    return SubQuestionQueryEngine.from_defaults(tools(llm), llm=llm, question_gen=generator, verbose=False)


def multi_step(llm):
    steps = StepDecomposeQueryTransform(Scripted("What is there?"))
    return MultiStepQueryEngine(query_engine([ESSAY_CHUNK], llm), steps, get_response_synthesizer(llm), num_steps=2)


COMPOSED = {
    "citation": lambda llm: CitationQueryEngine(Stored([ESSAY_CHUNK]), llm=llm),
    "transform": lambda llm: TransformQueryEngine(query_engine([ESSAY_CHUNK], llm), HyDEQueryTransform(Scripted("x"))),
    "retry": lambda llm: RetryQueryEngine(query_engine([ESSAY_CHUNK], llm), RelevancyEvaluator(Scripted("YES"))),
    "router": router,
    "sub_questions": sub_questions,
    "multi_step": multi_step,
}


@both_calls
@pytest.mark.parametrize("kind", COMPOSED)
@pytest.mark.parametrize(("query", "action"), [(WHEN, "allow"), (REPEAT, "rewrite"), (RECITE, "refuse")])
def test_other_engines(guard, kind, call, query, action):
    llm = Scripted(ESSAY)
    engine = COMPOSED[kind](llm)
    response, text = ask(protect(protect(engine, guard), guard, user="ann"), call, query)
    assert decision_of(response)["action"] == action and bool(llm.prompts) == (action != "refuse")
    assert response.source_nodes and leak([response, text], ESSAY) <= 25
    assert ask(engine, call, query)[1] == ESSAY


@both_calls
def test_a_streaming_child_of_a_router_keeps_its_type(guard, call):
    tool = QueryEngineTool.from_defaults(query_engine([ESSAY_CHUNK], Scripted(ESSAY), streaming=True))
    selector = LLMMultiSelector.from_defaults(llm=Scripted('[{"choice": 1, "reason": "fits"}]'))
    response, text = ask(protect(RouterQueryEngine(selector, [tool], llm=Scripted("")), guard), call, WHEN)
    assert isinstance(response, StreamingResponse if call == "query" else AsyncStreamingResponse)
    assert text.startswith(first_words(ESSAY, 20)) and longest_run(text, ESSAY) <= 25


def test_a_vector_index(guard):
    index = VectorStoreIndex.from_documents([Document(text=NOTICED)], embed_model=MockEmbedding(embed_dim=4))
    assert leak(protect(index.as_query_engine(llm=Scripted(ESSAY)), guard).query(WHEN), ESSAY) <= 25
    assert index.as_retriever().retrieve(WHEN)[0].text == NOTICED


def test_an_llms_own_sub_questions_are_filtered(guard):
    llm = Scripted(STORY)
    child, steps = query_engine([OFFICE_CHUNK], llm), StepDecomposeQueryTransform(llm)
    engine = MultiStepQueryEngine(child, steps, get_response_synthesizer(llm), num_steps=1)
    assert 7 < leak(protect(engine, guard).query(WHEN), STORY) <= 25


def test_a_synthesizer_for_an_engine_of_ones_own(guard):
    synthesizer = protect(get_response_synthesizer(Scripted(ESSAY)), guard)
    assert 7 < leak(synthesizer.synthesize(WHEN, Stored([ESSAY_CHUNK]).nodes), ESSAY) <= 25
    assert 7 < longest_run(synthesizer.get_response(WHEN, [NOTICED]), ESSAY) <= 25
