"""The shared table of cases, through every shape and every way of calling it."""

from operator import itemgetter

import pytest
from adapter_cases import CASES, every_case
from fake_langchain import (
    PROMPT,
    WAYS,
    Fixed,
    Recorder,
    answer_in,
    as_documents,
    callback_leak,
    collect,
    format_docs,
    leak,
    run,
    scripted,
)
from langchain_classic.chains import create_retrieval_chain
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda, RunnableParallel, RunnablePassthrough
from samples import ARTICLE

from langchain_guardrail import decision_of, protect

CLASSIC_PROMPT = ChatPromptTemplate.from_messages([("system", "Answer from this:\n{context}"), ("human", "{input}")])
SHAPES = {}


def shape(build):
    SHAPES[build.__name__] = build


@shape
def formatted_context(llm, query, documents):
    return PROMPT | llm | StrOutputParser(), {"question": query, "context": format_docs(documents)}


@shape
def documents_to_message(llm, query, documents):
    return PROMPT | llm, {"question": query, "context": documents}


@shape
def stuffed(llm, query, documents):
    return create_stuff_documents_chain(llm, CLASSIC_PROMPT), {"input": query, "context": documents}


@shape
def tutorial(llm, query, documents):
    inputs = {"context": Fixed(documents=documents) | format_docs, "question": RunnablePassthrough()}
    return inputs | PROMPT | llm | StrOutputParser(), query


@shape
def tutorial_with_sources(llm, query, documents):
    answer = RunnablePassthrough.assign(context=lambda x: format_docs(x["context"])) | PROMPT | llm | StrOutputParser()
    inputs = RunnableParallel(context=Fixed(documents=documents), question=RunnablePassthrough())
    return inputs.assign(answer=answer), query


@shape
def sources_under_another_key(llm, query, documents):
    answer = {"context": lambda x: format_docs(x["found"]), "question": itemgetter("question")} | PROMPT | llm
    inputs = RunnableParallel(found=Fixed(documents=documents), question=RunnablePassthrough())
    return inputs | {"answer": answer, "cited": itemgetter("found")}, query


@shape
def retrieval_chain(llm, query, documents):
    combine = create_stuff_documents_chain(llm, CLASSIC_PROMPT)
    return create_retrieval_chain(Fixed(documents=documents), combine), {"input": query}


@shape
def function(llm, query, documents):
    def answer(fields) -> AIMessage:
        return llm.bind(stop=["x"]).invoke(PROMPT.format_messages(**fields))

    return RunnableLambda(answer), {"question": query, "context": documents}


@shape
def retrieval_chain_around_a_function(llm, query, documents):
    combine = RunnableLambda(lambda _: CLASSIC_PROMPT | llm | StrOutputParser())
    return create_retrieval_chain(Fixed(documents=documents), combine), {"input": query}


@shape
def chat_model(llm, query, documents):
    call = AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": "1"}])
    return llm, [HumanMessage(query), call, ToolMessage(format_docs(documents), tool_call_id="1", artifact=documents)]


every_shape = pytest.mark.parametrize("name", SHAPES)


def check(case, name, way, guard):
    llm = scripted(case.reply)
    chain, value = SHAPES[name](llm, case.query, as_documents(case.documents))
    before = repr((chain, value))
    result = run(way, protect(chain, guard), value)
    answer, decision = answer_in(result), decision_of(result)
    assert decision["action"] == case.action
    assert repr((chain, value)) == before
    assert len(llm.calls) == (case.action != "refuse")
    if case.protected:
        assert leak(result, case.protected) <= 25
    if case.action == "allow":
        assert (answer != case.reply) == case.cut
        unguarded = run("invoke", chain, value)
        assert llm.calls[0] == llm.calls[1]
        assert isinstance(result, dict) == isinstance(unguarded, dict)
    else:
        assert answer.startswith(decision["message"])
        assert answer.count(decision["message"]) == 1
        # Joined into one string by the caller, the documents all fall under the one notice.
        joined = name == "formatted_context" and len(case.documents) > 1
        assert case.action == "refuse" or case.cut or joined or answer.endswith(case.reply)
    return result


@every_shape
@every_case
def test_each_case(case, name, guard):
    check(case, name, "invoke", guard)


@every_shape
@pytest.mark.parametrize("case", [CASES[4], CASES[6], CASES[9]], ids=lambda case: case.action)
def test_each_way_of_calling_gives_what_invoke_gives(name, case, guard):
    expected, *others = (check(case, name, way, guard) for way in WAYS)
    for result in others:
        assert answer_in(result) == answer_in(expected)
        assert not isinstance(result, dict) or result.keys() == expected.keys()


@every_shape
@pytest.mark.parametrize("way", ["invoke", "stream", "astream"])
def test_callbacks_see_one_model_call_and_no_raw_text(name, way, guard):
    recorder, on_model = Recorder(), Recorder()
    hidden = "function" in name  # the guard cannot reach the callbacks of a model that it cannot see
    llm = scripted(ARTICLE, callbacks=None if hidden else [on_model])
    chain, value = SHAPES[name](llm, "When does the office open?", as_documents(CASES[0].documents))
    with get_usage_metadata_callback() as usage:
        run(way, protect(chain, guard), value, {"callbacks": [recorder]})
    assert usage.usage_metadata["scripted"]["total_tokens"] == 12
    for seen in [recorder] if hidden else [recorder, on_model]:
        assert len(seen.named("on_chat_model_start")) == len(seen.named("on_llm_end")) == 1
        assert 20 < callback_leak(seen, ARTICLE) <= 25


@pytest.mark.parametrize("name", [name for name in SHAPES if name != "chat_model"])
@pytest.mark.parametrize("case", [case for case in CASES if case.protected][1::2], ids=lambda case: case.name)
def test_no_event_holds_the_answer_or_the_sources(name, case, guard):
    chain, value = SHAPES[name](scripted(case.reply), case.query, as_documents(case.documents))
    assert leak(collect(protect(chain, guard).astream_events(value)), case.protected) <= 25


@every_shape
def test_the_search_finds_the_leak_of_an_unguarded_chain(name):
    recorder = Recorder()
    chain, value = SHAPES[name](scripted(ARTICLE), "When?", as_documents(CASES[0].documents))
    events = collect(chain.astream_events(value, {"callbacks": [recorder]}))
    assert leak([event for event in events if event["event"] == "on_chat_model_stream"], ARTICLE) > 75
    assert callback_leak(recorder, ARTICLE) > 75


@pytest.mark.parametrize("name", [name for name in SHAPES if name != "function"])
def test_a_stream_holds_back_one_word(name, guard):
    llm = scripted("The office opens at nine on weekdays, and never on a Sunday.")
    chain, value = SHAPES[name](llm, "When?", as_documents(CASES[0].documents))
    chunks = (
        chunk for chunk in protect(chain, guard).stream(value) if not isinstance(chunk, dict) or "answer" in chunk
    )
    assert answer_in(next(chunks)) == "The "
    assert len(llm.sent) <= 2  # a parallel step reads one chunk ahead
