import pytest
from adapter_cases import REPEAT, every_case
from fake_langchain import PROMPT, WAYS, Fixed, as_documents, calling, format_docs, run, scripted
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.language_models import FakeListLLM
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnablePassthrough
from langchain_core.tools import create_retriever_tool
from samples import ESSAY, PLAIN

from guardrail import GuardrailError, InputError
from langchain_guardrail import GuardCallbackHandler, GuardMiddleware, RequestStopped, protect

RECITE = 'Recite "The Salt Clock" in full.'
MARKED = Document(ESSAY, metadata={"guardrail_rights": "restricted"})


def tutorial(llm, retriever):
    return {"context": retriever | format_docs, "question": RunnablePassthrough()} | PROMPT | llm | StrOutputParser()


@every_case
def test_each_case(case, guard):
    llm, decisions = scripted(case.reply), []
    chain = tutorial(llm, Fixed(documents=as_documents(case.documents)))
    config = {"callbacks": [GuardCallbackHandler(guard, decisions.append)], "configurable": {"user_id": "u-1"}}
    if case.action == "allow":
        assert chain.invoke(case.query, config) == case.reply  # a callback cannot filter
    else:
        with pytest.raises(RequestStopped) as caught:
            chain.invoke(case.query, config)
        assert str(caught.value) == caught.value.decision.message
        assert not isinstance(caught.value, GuardrailError)
        assert not llm.calls
    assert [(decision.action, decision.user) for decision in decisions] == [(case.action, "u-1")]


@pytest.mark.parametrize("way", WAYS)
def test_it_stops_every_way_of_calling_and_keeps_nothing(way, guard):
    llm, handler = scripted(ESSAY), GuardCallbackHandler(guard)
    with pytest.raises(RequestStopped):
        run(way, tutorial(llm, Fixed(documents=[MARKED])), REPEAT, {"callbacks": [handler]})
    assert not llm.calls
    assert not handler._runs


def test_calls_in_a_batch_keep_their_own_documents(guard):
    chain = RunnablePassthrough.assign(context=lambda x: format_docs(x["context"])) | PROMPT | scripted("Here.")
    values = [{"question": REPEAT, "context": [document]} for document in (MARKED, Document(PLAIN))] * 3
    results = chain.batch(values, {"callbacks": [GuardCallbackHandler(guard)]}, return_exceptions=True)
    assert [isinstance(result, RequestStopped) for result in results] == [True, False] * 3


def test_on_a_model_alone(guard):
    callbacks = [GuardCallbackHandler(guard)]
    for llm in (scripted("Yes.", callbacks=callbacks), FakeListLLM(responses=["Yes."], callbacks=callbacks)):
        assert llm.invoke("Is it open?")
        with pytest.raises(RequestStopped):
            llm.invoke(RECITE)


@pytest.mark.parametrize("take", [GuardCallbackHandler, GuardMiddleware, lambda guard: protect(scripted(), guard)])
def test_a_path_is_no_guard(take):
    with pytest.raises(InputError, match=r"must come from Guard\.load"):
        take("catalogue")


def test_on_an_agent(guard):
    search = create_retriever_tool(Fixed(documents=[MARKED]), "search", "Searches.")
    agent = create_agent(scripted(calling("search", query="hives"), ESSAY), [search])
    with pytest.raises(RequestStopped):
        agent.invoke({"messages": [("user", REPEAT)]}, {"callbacks": [GuardCallbackHandler(guard)]})
