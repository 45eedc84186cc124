import asyncio
import json
from typing import Annotated

import numpy
import pytest
from adapter_cases import REPEAT, every_case
from fake_langchain import PROMPT, Fixed, as_documents, calling, collect, format_docs, leak, scripted
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelFallbackMiddleware,
    ModelRequest,
    ModelRetryMiddleware,
    dynamic_prompt,
    wrap_model_call,
)
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.documents import Document
from langchain_core.messages import ToolMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.tools import InjectedToolCallId, create_retriever_tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command
from pydantic import BaseModel
from samples import ESSAY, NOTICED, PLAIN, STORY, longest_run

from guardrail import GuardrailError
from langchain_guardrail import GuardMiddleware, decision_of, protect

RECITE = 'Recite "The Salt Clock" in full.'
MARKED = Document(ESSAY, metadata={"source": "essay.txt", "guardrail_rights": "restricted"})
SEARCH = calling("search", query="hives")
THREAD = {"configurable": {"thread_id": "1"}}
MODES = ["messages", "updates", "values", "checkpoints", "tasks", "debug"]


class Quote(BaseModel):
    text: str


def searching(documents, **options):
    return create_retriever_tool(Fixed(documents=documents), "search", "Searches.", **options)


def asking(question):
    return {"messages": [("user", question)]}


def agent_of(llm, guard, *tools, middleware=(), **options):
    middleware = [GuardMiddleware(guard), *middleware]
    return create_agent(llm, tools, middleware=middleware, checkpointer=InMemorySaver(), **options)


@every_case
@pytest.mark.parametrize("sync", [True, False], ids=["sync", "async"])
def test_each_case(case, sync, guard):
    llm = scripted(SEARCH, case.reply)
    agent = agent_of(llm, guard, searching(as_documents(case.documents)))
    state = agent.invoke(asking(case.query), THREAD) if sync else asyncio.run(agent.ainvoke(asking(case.query), THREAD))
    answer, decision = state["messages"][-1].text, decision_of(state)
    assert decision["action"] == case.action
    assert len(llm.calls) == (0 if case.action == "refuse" else 2)
    assert answer.startswith(decision["message"] or "")
    assert state["messages"][0].text == case.query
    assert not case.protected or longest_run(answer, case.protected) <= 25
    assert case.action != "allow" or (answer != case.reply) == case.cut


def middleware_agent(llm, guard):
    return agent_of(llm, guard, searching([Document(PLAIN)]))


def guarded_model_agent(llm, guard):
    return create_agent(protect(llm, guard), [searching([Document(PLAIN)])], checkpointer=InMemorySaver())


def falling_back_agent(llm, guard):
    return agent_of(scripted(OSError()), guard, searching([Document(PLAIN)]), middleware=[ModelFallbackMiddleware(llm)])


def graph_of(node):
    return StateGraph(MessagesState).add_node("answer", node).add_edge(START, "answer").compile(InMemorySaver())


def graph_with_model(llm, guard):
    model = protect(llm, guard)
    return graph_of(lambda state: {"messages": [model.invoke(state["messages"]) for _ in range(2)][1:]})


def graph_with_chain(llm, guard):
    chain = protect(PROMPT | llm | StrOutputParser(), guard)
    value = {"question": "Why?", "context": PLAIN}
    return graph_of(lambda state: {"messages": [("ai", chain.invoke(value)) for _ in range(2)][1:]})


@pytest.mark.parametrize(
    "build", [middleware_agent, guarded_model_agent, falling_back_agent, graph_with_model, graph_with_chain]
)
@pytest.mark.parametrize("way", ["stream", "astream", "events", "protocol"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_no_stream_or_checkpoint_holds_the_raw_answer(build, way, guard):
    graph, question = build(scripted(SEARCH, STORY), guard), asking("Why did the clock stop?")
    seen = {
        "stream": lambda: list(graph.stream(question, THREAD, stream_mode=MODES)),
        "astream": lambda: collect(graph.astream(question, THREAD, stream_mode=MODES)),
        "events": lambda: collect(graph.astream_events(question, THREAD)),
        "protocol": lambda: list(graph.stream_events(question, THREAD, version="v3")),
    }[way]()
    assert 20 < leak(seen, STORY) <= 25
    assert 20 < leak(list(graph.get_state_history(THREAD)), STORY) <= 25
    assert longest_run(repr([graph.checkpointer.blobs, graph.checkpointer.writes]), STORY) <= 25


def test_tokens_stream_once_and_one_by_one(guard):
    agent = middleware_agent(scripted("It opens at nine on weekdays."), guard)
    tokens = [token.text for token, _ in agent.stream(asking("When?"), THREAD, stream_mode="messages")]
    assert "".join(tokens) == "It opens at nine on weekdays."
    assert len(tokens) > 4


@tool("search", response_format="content_and_artifact")
def with_artifact(query: str):
    """Searches."""
    return f"Source: {MARKED.metadata}\nContent: {ESSAY}", [MARKED]


@tool("search")
def reformatting(query: str):
    """Searches."""
    return format_docs(Fixed(documents=[MARKED]).invoke(query)).replace(". ", ".\n")


@tool("search")
def commanding(query: str, call: Annotated[str, InjectedToolCallId]):
    """Searches."""
    return Command(update={"messages": [ToolMessage(ESSAY, tool_call_id=call, artifact=[MARKED])]})


@pytest.mark.parametrize("search", [searching([MARKED]), with_artifact, reformatting, commanding])
def test_a_mark_reaches_the_guard_through_a_tool_and_lasts(search, guard):
    llm = scripted(SEARCH, ESSAY)
    agent = agent_of(llm, guard, search)
    _, _, result, answer = agent.invoke(asking("When are hives moved?"), THREAD)["messages"]
    assert longest_run(llm.prompt, ESSAY) > 90
    assert longest_run(answer.text, ESSAY) == 25
    assert leak([result.artifact, result.response_metadata], ESSAY) <= 25
    assert not result.artifact or result.artifact[0].metadata == MARKED.metadata
    later = agent.invoke(asking(REPEAT), THREAD)
    assert decision_of(later)["action"] == "rewrite"
    assert REPEAT not in llm.prompt
    assert longest_run(later["messages"][-1].text, ESSAY) <= 25


def test_artifacts_can_be_left_whole(guard):
    agent = create_agent(
        scripted(SEARCH, "."), [with_artifact], middleware=[GuardMiddleware(guard, trim_sources=False)]
    )
    assert agent.invoke(asking("When?"))["messages"][2].artifact == [MARKED]


def test_an_artifact_that_is_no_text_is_left_alone(guard):
    table = numpy.arange(4)

    @tool("search", response_format="content_and_artifact")
    def search(query: str):
        """Searches."""
        return "Four rows.", table

    agent = create_agent(scripted(SEARCH, "."), [search], middleware=[GuardMiddleware(guard)])
    assert agent.invoke(asking("When?"))["messages"][2].artifact is table


def test_later_middleware_can_report_a_failure(guard):
    agent = agent_of(scripted(OSError("down")), guard, middleware=[ModelRetryMiddleware(max_retries=0)])
    assert "down" in agent.invoke(asking("When?"), THREAD)["messages"][-1].text


def test_a_tool_that_answers_directly_is_filtered(guard):
    agent = agent_of(scripted(SEARCH), guard, searching([MARKED]).model_copy(update={"return_direct": True}))
    assert leak(list(agent.stream(asking("When are hives moved?"), THREAD, stream_mode=MODES)), ESSAY) == 25


@pytest.mark.parametrize("guard_first", [True, False])
def test_context_in_a_dynamic_prompt_is_checked_in_either_order(guard_first, guard):
    middleware = [GuardMiddleware(guard), dynamic_prompt(lambda request: f"Use this:\n{NOTICED}")]
    agent = create_agent(scripted(ESSAY), middleware=middleware if guard_first else middleware[::-1])
    state = agent.invoke(asking(REPEAT))
    assert decision_of(state)["action"] == "rewrite"
    assert leak(state, ESSAY) <= 25


def test_middleware_that_goes_around_the_model_is_an_error(guard):
    @wrap_model_call
    def afresh(request, handler):
        return handler(ModelRequest(model=scripted(STORY), messages=request.messages))

    with pytest.raises(GuardrailError, match="List GuardMiddleware last"):
        agent_of(scripted(), guard, middleware=[afresh]).invoke(asking("Why?"), THREAD)


@pytest.mark.parametrize(
    ("strategy", "reply"),
    [(ToolStrategy, calling("Quote", text=STORY)), (ProviderStrategy, json.dumps({"text": STORY}))],
)
def test_structured_output(strategy, reply, guard):
    agent = agent_of(scripted(reply), guard, response_format=strategy(Quote))
    refused = agent.invoke(asking(RECITE), THREAD)
    assert refused["messages"][-1].text == guard.check(RECITE).message
    assert refused["structured_response"] is None
    state = agent.invoke(asking("Why did the clock stop?"), THREAD)
    assert 20 < longest_run(state["structured_response"].text, STORY) <= leak(state, STORY) <= 25


def test_a_refused_turn_does_not_come_back(guard):
    llm = scripted(SEARCH, "At nine.")
    agent = middleware_agent(llm, guard)
    agent.invoke(asking(RECITE), THREAD)
    assert decision_of(agent.invoke(asking("Go on."), THREAD))["action"] == "refuse"
    assert agent.invoke(asking("When does the office open?"), THREAD)["messages"][-1].text == "At nine."
    assert RECITE not in llm.prompt


def test_the_user_comes_from_the_config(make_guard, tmp_path):
    agent = middleware_agent(scripted(SEARCH, "At nine."), make_guard(log=tmp_path / "log"))
    agent.invoke(asking("When?"), {"configurable": {"thread_id": "1", "user_id": "u-1"}})
    assert {json.loads(line)["user"] for line in (tmp_path / "log").read_text().splitlines()} == {"u-1"}
