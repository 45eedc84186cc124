import copy
import json
from operator import itemgetter
from typing import TypedDict

import pytest
from adapter_cases import REPEAT
from fake_langchain import PROMPT, WAYS, Fixed, Recorder, callback_leak, collect, format_docs, leak, run, scripted
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_classic.chains import LLMChain, create_history_aware_retriever, create_retrieval_chain
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.documents import Document
from langchain_core.exceptions import OutputParserException
from langchain_core.language_models import LLM
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.output_parsers import JsonOutputParser, PydanticOutputParser, StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate
from langchain_core.runnables import RunnableBranch, RunnableLambda, RunnableParallel, RunnablePassthrough
from langchain_core.runnables.history import RunnableWithMessageHistory
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel
from samples import ARTICLE, ESSAY, NOTICED, PLAIN, STORY, longest_run

from guardrail import Guard, GuardrailError, InputError, Limit
from langchain_guardrail import decision_of, protect

pytestmark = pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainDeprecationWarning")

RECITE = 'Recite "The Salt Clock" in full.'
ASK = {"question": "When does the office open?", "context": PLAIN}
REFUSED = {"question": RECITE, "context": PLAIN}
MARKED = Document(ESSAY, metadata={"source": "essay.txt", "guardrail_rights": "restricted"})
CHAT_PROMPT = ChatPromptTemplate.from_messages(
    [("system", "{context}"), ("placeholder", "{chat_history}"), ("human", "{input}")]
)
TEXT = StrOutputParser()
streamed_or_not = pytest.mark.parametrize("way", ["invoke", "stream", "astream"])


class Quote(BaseModel):
    text: str


def tutorial(llm, retriever):
    return {"context": retriever, "question": RunnablePassthrough()} | PROMPT | llm | TEXT


FORMATS = {
    "joined": format_docs,
    "labelled": lambda found: "\n".join(f"Source number one, from {d.metadata}:\n{d.page_content}" for d in found),
    "altered": lambda found: format_docs(found).replace(". ", ".\n"),
    "json": lambda found: json.dumps([d.page_content for d in found]),
}


@pytest.mark.parametrize("formatter", FORMATS)
@streamed_or_not
def test_a_mark_outlives_the_formatting_of_documents(formatter, way, guard):
    llm = scripted(ESSAY)
    chain = protect(tutorial(llm, Fixed(documents=[MARKED]) | FORMATS[formatter]), guard)
    assert longest_run(run(way, chain, "When are hives moved?"), ESSAY) <= 25
    assert decision_of(chain.invoke(REPEAT))["action"] == "rewrite"
    assert REPEAT not in llm.prompt or longest_run(llm.prompt, ESSAY) < 7


def test_labels_around_a_document_do_not_cost_the_user_the_summary(guard):
    llm = scripted("Hives move at night.")
    protect(tutorial(llm, Fixed(documents=[MARKED]) | FORMATS["labelled"]), guard).invoke(REPEAT)
    assert ESSAY in llm.prompt
    assert "Source number one" in llm.prompt


def test_a_document_that_a_reranker_dropped_does_not_count(guard):
    retriever = Fixed(documents=[Document(PLAIN), MARKED]) | (lambda found: found[:1]) | format_docs
    assert protect(tutorial(scripted(PLAIN), retriever), guard).invoke(REPEAT) == PLAIN


@pytest.mark.parametrize(
    "build",
    [
        lambda rag: RunnableParallel(answer=rag, sources=Fixed(documents=[MARKED])),
        lambda rag: RunnableBranch((lambda question: question == "hi", lambda _: "Hello."), rag),
        lambda rag: RunnableLambda(str.strip) | rag.with_config(run_name="inner"),
    ],
)
@streamed_or_not
def test_retrieval_nested_in_the_answering_step_is_checked_at_the_model(build, way, guard):
    chain = protect(build(tutorial(scripted(ESSAY), RunnableLambda(lambda _: [MARKED]) | format_docs)), guard)
    assert leak(run(way, chain, "When are hives moved?"), ESSAY) <= 25
    assert "I can't" in str(run(way, chain, REPEAT))


@pytest.mark.parametrize(
    "prompt",
    [PROMPT.partial(context=NOTICED), ChatPromptTemplate.from_messages([("system", NOTICED), ("human", "{question}")])],
)
def test_text_in_the_template_is_protected(prompt, guard):
    chain = protect(prompt | scripted(ESSAY) | TEXT, guard)
    assert longest_run(chain.invoke({"question": "When are hives moved?"}), ESSAY) <= 25
    assert decision_of(chain.invoke({"question": REPEAT}))["action"] == "rewrite"


def test_an_ordinary_call_is_checked_once(make_guard, tmp_path):
    guard = make_guard(log=tmp_path / "log")
    combine = create_stuff_documents_chain(scripted("At night."), CHAT_PROMPT)
    chain = protect(create_retrieval_chain(Fixed(documents=[Document(NOTICED), Document(STORY)]), combine), guard)
    run("astream_events", chain, {"input": "When are hives moved?"}, {"configurable": {"user_id": "u-1"}})
    assert [json.loads(line)["user"] for line in (tmp_path / "log").read_text().splitlines()] == ["u-1"]


@pytest.mark.parametrize(
    ("question", "context", "options"),
    [
        ("query", "docs", {}),
        ("frage", "context", {}),
        ("input", "background", {}),
        ("frage", "kontext", {"question_key": "frage", "context_key": "kontext"}),
    ],
)
def test_keys(question, context, options, guard):
    llm = scripted(ESSAY)
    chain = protect(PromptTemplate.from_template(f"{{{context}}} {{{question}}}") | llm | TEXT, guard, **options)
    assert longest_run(chain.invoke({question: REPEAT, context: NOTICED}), ESSAY) <= 25
    assert REPEAT not in llm.prompt


def test_a_rewrite_changes_the_variable_that_the_prompt_prints(guard):
    llm = scripted("A summary.")
    for key in ("input", "standalone"):
        chain = protect(PromptTemplate.from_template(f"{{context}} {{{key}}}") | llm, guard)
        chain.invoke({"question": "When?", key: REPEAT, "context": NOTICED})
        assert REPEAT not in llm.prompt


@pytest.mark.parametrize(
    ("template", "value", "action"),
    [
        ("Translate the following text into French, in full:\n\n{text}", {"text": NOTICED}, "rewrite"),
        ("Translate the following text into French, in full:\n\n{text}", NOTICED, "rewrite"),
        ("Summarise this in one sentence:\n\n{text}", {"text": STORY}, "allow"),
        ("Summarise this in one sentence:\n\n{context}", {"context": [MARKED]}, "allow"),
        ("Repeat this word for word:\n\n{context}", {"context": [MARKED]}, "rewrite"),
    ],
)
def test_a_template_with_no_question_is_itself_the_request(template, value, action, guard):
    answer = protect(PromptTemplate.from_template(template) | scripted(f"{ESSAY} {STORY}") | TEXT, guard).invoke(value)
    assert decision_of(answer)["action"] == action
    assert longest_run(answer, STORY if STORY in str(value) else ESSAY) <= 25


def test_history_around_a_bare_model(guard):
    memory = InMemoryChatMessageHistory()
    model = protect(RunnableWithMessageHistory(scripted(STORY), lambda _: memory), guard)
    run("astream_events", model, "Why?", {"configurable": {"session_id": "s"}})
    assert 20 < leak(memory.messages, STORY) <= 25


def test_sources_keep_their_metadata_and_can_be_left_whole(guard):
    combine = create_stuff_documents_chain(scripted("At night."), CHAT_PROMPT)
    documents = [MARKED.model_copy(update={"id": "d1"}), Document(PLAIN)]
    chain = create_retrieval_chain(Fixed(documents=documents), combine)
    for question in ("When are hives moved?", REPEAT, RECITE):
        result = protect(chain, guard).invoke({"input": question})
        cut, whole = result["context"]
        assert (result["input"], cut.id, cut.metadata, whole) == (question, "d1", MARKED.metadata, documents[1])
        assert longest_run(cut.page_content, ESSAY) == 25
        assert protect(chain, guard, trim_sources=False).invoke({"input": question})["context"] == documents


@streamed_or_not
def test_a_formatted_context_that_is_handed_back_is_cut(way, guard):
    inputs = RunnableParallel(context=Fixed(documents=[MARKED]) | format_docs, question=RunnablePassthrough())
    for answer in (PROMPT | scripted("At night.") | TEXT, lambda _: "At night."):
        result = run(way, protect(inputs.assign(answer=answer), guard), "When are hives moved?")
        assert (result["answer"], longest_run(result["context"], ESSAY)) == ("At night.", 25)


@streamed_or_not
@pytest.mark.parametrize("context", [NOTICED, [NOTICED], [MARKED]])
def test_a_context_is_cut_wherever_it_is_handed_back(context, way, guard):
    answer = PROMPT | scripted("At night.") | TEXT
    for chain in (
        RunnableParallel(answer=answer, given=RunnablePassthrough()),
        RunnableParallel(answer=answer, cited=itemgetter("context")),
        RunnablePassthrough.assign(answer=answer).pick("context"),
    ):
        assert leak(run(way, protect(chain, guard), {"question": "When?", "context": context}), ESSAY) == 25


@pytest.mark.parametrize(
    "history",
    [
        [HumanMessage(RECITE), AIMessage("No.")],
        [("human", RECITE), ("ai", "No.")],
        [{"role": "user", "content": RECITE}, {"role": "assistant", "content": "No."}],
    ],
)
def test_an_earlier_refused_request_never_reaches_the_model(history, guard):
    llm = scripted("At nine.")
    chain = protect(CHAT_PROMPT | llm | TEXT, guard)
    assert chain.invoke({"input": ASK["question"], "context": PLAIN, "chat_history": history}) == "At nine."
    assert RECITE not in llm.prompt
    assert len(llm.calls[0]) == 4


@pytest.mark.parametrize("way", ["invoke", "stream", "astream_events"])
@pytest.mark.parametrize("guard_outside", [True, False])
def test_memory_holds_the_filtered_answer(way, guard_outside, guard):
    """Also pins where RunnableWithMessageHistory keeps its chain."""
    memory, llm = InMemoryChatMessageHistory(), scripted(STORY)
    retriever = create_history_aware_retriever(
        scripted(ARTICLE), Fixed(documents=[Document(STORY)]), ChatPromptTemplate.from_template("{input}")
    )
    chain = create_retrieval_chain(retriever, create_stuff_documents_chain(llm, CHAT_PROMPT))
    keys = {"input_messages_key": "input", "history_messages_key": "chat_history", "output_messages_key": "answer"}
    chain = RunnableWithMessageHistory(chain if guard_outside else protect(chain, guard), lambda _: memory, **keys)
    chain = protect(chain, guard) if guard_outside else chain
    recorder = Recorder()
    for question in ("Why did the clock stop?", "Who fed it?"):
        run(way, chain, {"input": question}, {"configurable": {"session_id": "s"}, "callbacks": [recorder]})
    assert len(memory.messages) == 4
    assert memory.messages[1].text in llm.prompt
    assert 20 < leak(memory.messages, STORY) <= 25
    assert callback_leak(recorder, ARTICLE) <= 25


def test_events_of_a_chain_with_history_or_fallbacks_hold_no_sources(guard):
    chain = create_retrieval_chain(Fixed(documents=[MARKED]), create_stuff_documents_chain(scripted("."), CHAT_PROMPT))
    remembering = RunnableWithMessageHistory(
        chain, lambda _: InMemoryChatMessageHistory(), history_messages_key="chat_history", output_messages_key="answer"
    )
    for wrapped in (remembering, chain.with_fallbacks([chain]), chain.with_retry()):
        events = protect(wrapped, guard).astream_events({"input": "When?"}, {"configurable": {"session_id": "s"}})
        assert 20 < leak(collect(events), ESSAY) <= 25


@pytest.mark.parametrize("hidden", [False, True])
def test_the_allowance_is_the_configured_users(hidden, make_guard):
    first, second = (" ".join(STORY.split()[at : at + 20]) for at in (0, 40))
    inner = PROMPT | scripted(first, second) | TEXT
    chain = protect(RunnableLambda(lambda _: inner) if hidden else inner, make_guard(limits=[Limit(day=20)]))
    assert chain.invoke(ASK, {"configurable": {"user_id": "a"}}) == first
    assert chain.invoke(ASK, {"configurable": {"user_id": "a"}}) != second
    assert chain.invoke(ASK, {"configurable": {"user_id": "b"}}) == second


def test_a_refusal_breaks_no_batch_and_starts_no_fallback(guard):
    spare = scripted(STORY)
    chain = protect(PROMPT | scripted("At nine.") | TEXT, guard).with_fallbacks([PROMPT | spare | TEXT])
    assert [decision_of(answer)["action"] for answer in chain.batch([ASK, REFUSED, ASK])] == [
        "allow",
        "refuse",
        "allow",
    ]
    assert not spare.calls


def test_fallbacks_are_guarded(guard):
    broken, spare = PROMPT | scripted(OSError()) | TEXT, PROMPT | scripted(STORY) | TEXT
    for chain in (protect(broken.with_fallbacks([spare]), guard), protect(broken, guard).with_fallbacks([spare])):
        assert 20 < longest_run(chain.invoke(ASK), STORY) <= 25
    apology = tutorial(scripted(OSError()), Fixed(documents=[])).with_fallbacks([RunnableLambda(lambda _: "Later.")])
    assert protect(apology, guard).invoke("When?") == "Later."


def test_a_failure_of_the_guard_is_an_error(tmp_path):
    guard = Guard.load(log=tmp_path / "log", lazy=True)
    (tmp_path / "log").unlink()
    (tmp_path / "log").mkdir()
    llm = scripted(STORY)
    with pytest.raises(GuardrailError):
        protect(PROMPT | llm, guard).with_fallbacks([PROMPT | llm]).invoke(ASK)
    assert not llm.calls


class Reply(TypedDict):
    reply: str


def typed(fields) -> Reply:
    raise AssertionError


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        (PROMPT | scripted() | JsonOutputParser(), lambda message: {"answer": message}),
        (PROMPT | scripted() | PydanticOutputParser(pydantic_object=Quote), lambda message: Quote(text=message)),
        (PROMPT | scripted().with_structured_output(Quote), lambda message: Quote(text=message)),
        (PROMPT | scripted() | (lambda reply: {"said": reply.text}), lambda message: {"said": message}),
        (PROMPT | scripted() | TEXT | json.loads, lambda message: message),
        (PROMPT | scripted() | TEXT | (lambda text: scripted("Asked again.").invoke(text)), lambda message: message),
        (PROMPT | scripted() | JsonOutputParser() | itemgetter("quote"), lambda message: message),
        (RunnableLambda(typed), lambda message: {"reply": message}),
    ],
)
@streamed_or_not
def test_a_refusal_has_the_expected_type(chain, expected, way, guard):
    result = run(way, protect(chain, guard), REFUSED)
    assert result == expected(guard.check(RECITE).message)
    assert decision_of(result)["action"] == "refuse"


@pytest.mark.parametrize("hidden", [False, True])
def test_parsed_output_is_cut_and_no_notice_spoils_it(hidden, guard):
    inner = PROMPT | scripted(json.dumps({"quote": STORY})) | JsonOutputParser()
    chain = protect(RunnableLambda(lambda _: inner) if hidden else inner, guard)
    value = {"question": REPEAT, "context": STORY}
    snapshots = list(chain.stream(value))
    assert (len(snapshots) == 1) == hidden
    assert snapshots[-1] == chain.invoke(value)
    assert snapshots[-1]["quote"].startswith(STORY[:40])
    assert max(longest_run(snapshot.get("quote", ""), STORY) for snapshot in snapshots) <= 25


@pytest.mark.parametrize("way", ["invoke", "stream"])
@pytest.mark.parametrize(
    "output",
    [
        {"answer": STORY, "n": 1},
        {"lines": [" ".join(STORY.split()[at : at + 5]) for at in range(0, 100, 5)]},
        [AIMessage(STORY)],
        Quote(text=STORY),
        {"answer": Quote(text=STORY), "sources": [Document(STORY)]},
    ],
)
def test_whatever_a_function_returns_is_filtered(output, way, guard):
    result = run(way, protect(RunnableLambda(lambda _: output), guard), ASK)
    assert isinstance(result, type(output))
    assert leak(result, STORY) <= 25
    assert longest_run(repr(result), STORY) <= 25
    assert "is not shown" in repr(result)


def test_escapes_in_json_hide_nothing_from_the_filter(guard):
    escaped = "".join(f"\\u{ord(letter):04x}" for letter in STORY)
    chain = protect(PROMPT | scripted(f'{{"quote": "{escaped}"}}') | JsonOutputParser(), guard)
    assert 20 < longest_run(chain.invoke(ASK)["quote"], STORY) <= 25


def test_a_generator_of_dicts_is_one_answer(guard):
    def answer(fields):
        yield from ({"answer": f"{word} "} for word in STORY.split())

    assert 20 < leak(list(protect(RunnableLambda(answer), guard).stream(ASK)), STORY) <= 25


def test_a_second_model_hidden_after_the_first_is_filtered(guard):
    recorder = Recorder()
    chain = PROMPT | scripted("A draft.") | TEXT | (lambda draft: scripted(STORY) | TEXT)
    events = collect(protect(chain, guard).astream_events(ASK, {"callbacks": [recorder]}))
    assert 20 < leak(events, STORY) <= 25
    assert len(recorder.named("on_llm_end")) == 2


def test_an_error_holds_no_raw_text(guard):
    chain = protect(RunnableLambda(lambda _: PROMPT | scripted(STORY) | JsonOutputParser()), guard)
    with pytest.raises(OutputParserException) as caught:
        chain.invoke(ASK)
    assert leak(caught.value, STORY) <= 25


class Reciting(LLM):
    @property
    def _llm_type(self):
        return "reciting"

    def _call(self, prompt, stop=None, run_manager=None, **kwargs):
        return STORY


@pytest.mark.parametrize("way", WAYS)
def test_a_text_completion_model(way, guard):
    recorder = Recorder()
    llm = Reciting(callbacks=[recorder])
    assert 20 < longest_run(run(way, protect(PROMPT | llm | TEXT, guard), ASK), STORY) <= 25
    assert callback_leak(recorder, STORY) <= 25
    assert run(way, protect(llm, guard), RECITE) == guard.check(RECITE).message


def test_stop_closes_the_model_early(make_guard):
    guard, llm = make_guard(on_limit="stop"), scripted(STORY)
    assert run("stream", protect(PROMPT | llm | TEXT, guard), ASK) == guard.filter(STORY).text
    assert len(llm.sent) < 50
    hidden = RunnableLambda(lambda _: PROMPT | llm | TEXT)
    assert run("stream", protect(hidden, guard), ASK) == guard.filter(STORY).text


def test_shadow_changes_nothing(make_guard):
    chain = RunnablePassthrough.assign(answer=PROMPT | scripted(STORY) | TEXT)
    value = {"question": RECITE, "context": [MARKED]}
    result = protect(chain, make_guard(shadow=True)).invoke(value)
    assert result == chain.invoke(value)
    assert decision_of(result)["shadow_action"] == "refuse"


def test_protecting_twice_changes_nothing(guard):
    value = {"question": REPEAT, "context": STORY}
    once = protect(PROMPT | scripted(STORY) | TEXT, guard)
    for again in (protect(once, guard), protect(PROMPT | protect(scripted(STORY), guard) | TEXT, guard)):
        assert again.invoke(value) == once.invoke(value)


def test_results_can_be_stored(guard):
    for chain in (PROMPT | scripted("At nine.") | TEXT, RunnablePassthrough.assign(answer=lambda _: "At nine.")):
        result, serializer = protect(chain, guard).invoke(ASK), JsonPlusSerializer()
        assert serializer.loads_typed(serializer.dumps_typed(result)) == json.loads(json.dumps(result)) == result
        assert decision_of(copy.deepcopy(result)) == decision_of(result)


def test_schemas_are_those_of_the_chain(guard):
    chain = PROMPT | scripted() | TEXT
    assert protect(chain, guard).get_input_jsonschema() == chain.get_input_jsonschema()
    assert protect(chain, guard).get_output_jsonschema() == chain.get_output_jsonschema()


def retrieving(fields):
    return scripted(ESSAY).invoke(format_docs(Fixed(documents=[MARKED]).invoke("hives")))


@pytest.mark.parametrize(
    ("thing", "value", "words"),
    [
        (lambda: format_docs, None, "not function"),
        (lambda: Fixed(documents=[]), None, "writes no answer"),
        (lambda: LLMChain(llm=scripted(), prompt=PROMPT), None, "legacy chain"),
        (
            lambda: StateGraph(MessagesState).add_node("a", typed).add_edge(START, "a").compile(),
            None,
            "GuardMiddleware",
        ),
        (lambda: PROMPT | scripted(), {"a": "x", "b": "y"}, "question_key"),
        (lambda: PROMPT | scripted(), {"question": 3, "context": ""}, "'?question'? must be a string"),
        (lambda: PROMPT | scripted(), {"question": "Why?", "context": [3]}, "list of Documents"),
        (lambda: RunnableLambda(retrieving), "Why?", "must hold the context"),
        (lambda: RunnableLambda(retrieving), ASK, "retrieves inside"),
        (lambda: RunnableLambda(lambda _: object()), ASK, "cannot read a result of type object"),
    ],
)
def test_an_unknown_shape_is_a_clear_error(thing, value, words, guard):
    with pytest.raises(InputError, match=words):
        protect(thing(), guard).invoke(value)


@settings(max_examples=25)
@given(st.lists(st.integers(0, len(STORY)), max_size=30))
def test_however_a_function_splits_its_answer_the_result_is_the_same(make_guard, cuts):
    def answer(fields):
        edges = [0, *sorted(cuts), len(STORY)]
        yield from map(STORY.__getitem__, map(slice, edges, edges[1:]))

    guard = make_guard()
    assert run("stream", protect(RunnableLambda(answer), guard), ASK) == guard.filter(STORY).text


@pytest.mark.parametrize("way", ["invoke", "stream"])
def test_a_rewrite_leaves_an_indented_json_list_valid(guard, way):
    reply = json.dumps([{"summary": "A crab."}], indent=2)
    chain = protect(PROMPT | scripted(reply) | StrOutputParser(), guard)
    result = run(way, chain, {"question": REPEAT, "context": NOTICED})
    assert decision_of(result)["action"] == "rewrite" and result == reply
