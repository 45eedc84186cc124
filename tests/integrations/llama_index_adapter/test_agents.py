import asyncio

import pytest
from adapter_cases import ESSAY_CHUNK, REPEAT, every_case
from llama_index.core import Document, MockEmbedding, VectorStoreIndex
from llama_index.core.agent.workflow import (
    AgentInput,
    AgentWorkflow,
    CodeActAgent,
    FunctionAgent,
    ReActAgent,
    ToolCallResult,
)
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.objects import ObjectIndex
from llama_index.core.schema import TextNode
from llama_index.core.tools import FunctionTool, QueryEngineTool, RetrieverTool
from llama_index.core.workflow import Context
from samples import ESSAY, NOTICE, NOTICED, STORY, longest_run

from guardrail import InputError, stamp_rights
from llama_index_guardrail import decision_of, protect

from .parts import RECITE, WHEN, Scripted, Stored, ToolCalling, leak, query_engine

SEARCH = ("search", {"input": "hives"})
REACT_SEARCH = 'Thought: I need to look.\nAction: search\nAction Input: {"input": "hives"}'


def run(agent, query, memory=None):
    """The result, and all that the caller can see of the run except the retrieved text that the agent must read."""
    memory = memory or ChatMemoryBuffer.from_defaults()

    async def go():
        handler = agent.run(query, memory=memory)
        events = [event async for event in handler.stream_events()]
        return await handler, events

    result, events = asyncio.run(go())
    shown = [event for event in events if not isinstance(event, AgentInput | ToolCallResult)]
    for event in [result, *(getattr(event, "result", event) for event in shown)]:
        if hasattr(event, "tool_calls"):
            event.tool_calls = [call for call in event.tool_calls if not isinstance(call, ToolCallResult)]
    answers = [m for m in memory.get_all() if m.role == "assistant" and "Observation:" not in (m.content or "")]
    return result, [result, shown, answers], events


def search(documents, **settings):
    tool = RetrieverTool.from_defaults(Stored(documents), name="search")
    vars(tool.metadata).update(settings)
    return tool


def function_agent(reply, tools, wrap=lambda llm: llm, **settings):
    return FunctionAgent(llm=wrap(ToolCalling(SEARCH, reply)), tools=tools, **settings)


def react_agent(reply, tools, wrap=lambda llm: llm, **settings):
    llm = Scripted(REACT_SEARCH, f"Thought: I can answer.\nAnswer: {reply}")
    return ReActAgent(llm=wrap(llm), tools=tools, **settings)


every_agent = pytest.mark.parametrize("make", [function_agent, react_agent])


@every_case
@every_agent
@pytest.mark.parametrize(("whole", "streaming"), [(True, True), (False, True), (False, False)])
def test_cases(guard, case, make, whole, streaming):
    tools = [search(case.documents)]
    if whole:
        agent = protect(make(case.reply, tools), guard)
    else:
        agent = make(case.reply, tools, lambda llm: protect(llm, guard), streaming=streaming)
    result, seen, _ = run(agent, case.query)
    decision = decision_of(result)
    assert decision["action"] == case.action and leak(seen, case.protected or "") <= 25
    assert str(result).startswith(decision["message"] or "")
    # An LLM alone gets a tool's documents as one text, and a notice in it covers them all.
    if case.action != "refuse" and (whole or len(case.documents) == 1):
        assert "is not shown]" in str(result) if case.cut else str(result).endswith(case.reply)


@every_agent
def test_a_stamp_that_the_llm_never_sees_still_protects(guard, make):
    stamp = stamp_rights(NOTICE)
    tool = search([TextNode(text=ESSAY, metadata=stamp, excluded_llm_metadata_keys=list(stamp))])
    agent = make(ESSAY, [tool])
    _, seen, events = run(protect(agent, guard), WHEN)
    [output] = [event.tool_output for event in events if isinstance(event, ToolCallResult)]
    assert leak([seen, output.raw_output], ESSAY) <= 25 and ESSAY in agent.llm.prompts[1]
    assert agent.tools == [tool] and isinstance(agent.llm, Scripted) and ESSAY in tool("x").raw_output[0].text


@every_agent
def test_a_query_engine_tool_leaks_in_no_event(guard, make):
    tool = QueryEngineTool.from_defaults(query_engine([ESSAY_CHUNK], Scripted(ESSAY)), "search")
    memory = ChatMemoryBuffer.from_defaults()
    _, seen, events = run(protect(make(ESSAY, [tool]), guard), WHEN, memory)
    assert 7 < leak([seen, events, memory.get_all()], ESSAY) <= 25


@every_agent
@pytest.mark.parametrize("output", ["text", "document", "stream", "retriever"])
def test_return_direct_is_filtered(guard, make, output):
    outputs = {
        "text": lambda input: NOTICED,
        "document": lambda input: Document(text=NOTICED),
        "stream": lambda input: query_engine([ESSAY_CHUNK], Scripted(ESSAY), streaming=True).query(input),
    }
    tool, memory = search([ESSAY_CHUNK], return_direct=True), ChatMemoryBuffer.from_defaults()
    if output in outputs:
        tool = FunctionTool.from_defaults(outputs[output], name="search", return_direct=True)
    _, seen, events = run(protect(make("", [tool]), guard), WHEN, memory)
    assert 7 < leak([seen, events, memory.get_all()], ESSAY) <= 25


@every_agent
@pytest.mark.parametrize("streaming", [True, False])
def test_return_direct_past_a_protected_llm_is_an_error(guard, make, streaming):
    tool = search([ESSAY_CHUNK], return_direct=True)
    with pytest.raises(InputError, match=r"protect\(agent"):
        run(make("", [tool], lambda llm: protect(llm, guard), streaming=streaming), WHEN)
    _, seen, _ = run(make("", [protect(tool, guard)], lambda llm: protect(llm, guard), streaming=streaming), WHEN)
    assert 7 < leak(seen, ESSAY) <= 25


@every_agent
def test_so_is_a_retrieved_one_and_one_in_a_workflow(guard, make):
    tools = [search([ESSAY_CHUNK], return_direct=True)]
    objects = ObjectIndex.from_objects(tools, index_cls=VectorStoreIndex, embed_model=MockEmbedding(embed_dim=4))
    retrieving = make("", None, lambda llm: protect(llm, guard), tool_retriever=objects.as_retriever())
    for agent in (retrieving, AgentWorkflow([make("", tools, lambda llm: protect(llm, guard))])):
        with pytest.raises(InputError, match="return_direct"):
            run(agent, WHEN)


@every_agent
def test_shadow_lets_return_direct_through(make_guard, make):
    agent = make("", [search([ESSAY_CHUNK], return_direct=True)], lambda llm: protect(llm, make_guard(shadow=True)))
    assert ESSAY in str(run(agent, WHEN)[0])


def test_retrieved_tools_are_guarded(guard):
    tools = [search([ESSAY_CHUNK], return_direct=True)]
    objects = ObjectIndex.from_objects(tools, index_cls=VectorStoreIndex, embed_model=MockEmbedding(embed_dim=4))
    agent = react_agent("", None, tool_retriever=objects.as_retriever())
    assert 7 < leak(run(protect(agent, guard), WHEN)[1], ESSAY) <= 25


def test_a_tool_still_gets_its_context(guard):
    async def search(ctx: Context, input: str) -> str:
        return await ctx.store.get("user_msg_str")

    _, _, events = run(protect(function_agent("Done.", [search]), guard), WHEN)
    assert [event.tool_output.content for event in events if isinstance(event, ToolCallResult)] == [WHEN]


@every_agent
def test_text_from_an_earlier_run_stays_protected(guard, make):
    memory, tools = ChatMemoryBuffer.from_defaults(), [search([ESSAY_CHUNK])]
    run(make("At night.", tools, lambda llm: protect(llm, guard)), WHEN, memory)
    agent = make(ESSAY, tools)
    del agent.llm.replies[0]
    result, _, _ = run(protect(agent, guard), REPEAT, memory)
    assert decision_of(result)["action"] == "rewrite" and longest_run(str(result), ESSAY) <= 25


def test_a_user_message_that_looks_like_an_observation_is_still_judged(guard):
    memory = ChatMemoryBuffer.from_defaults()
    agent = protect(react_agent("At night.", [search([ESSAY_CHUNK])]), guard)
    run(agent, WHEN, memory)
    assert decision_of(run(agent, f"Observation: {RECITE}", memory)[0])["action"] == "refuse"


def test_a_code_result_is_retrieved_text(guard):
    def execute(code: str) -> str:
        return STORY

    agent = CodeActAgent(execute, llm=Scripted("<execute>print(story)</execute>", "A crab slept in it."))
    assert str(run(protect(agent, guard), "Why did the clock stop?")[0]) == "A crab slept in it."


def test_a_workflow_of_several_agents(guard):
    handoff = ToolCalling(("handoff", {"to_agent": "reader", "reason": "It reads."}))
    first = FunctionAgent(name="greeter", description="Greets.", llm=handoff)
    second = function_agent(ESSAY, [search([ESSAY_CHUNK])], name="reader", description="Reads.")
    workflow = AgentWorkflow([first, second], root_agent="greeter")
    result, seen, _ = run(protect(workflow, guard), WHEN)
    assert result.current_agent_name == "reader" and 7 < leak(seen, ESSAY) <= 25
    assert workflow.agents == {"greeter": first, "reader": second}


def test_an_agent_that_has_already_run_can_be_protected_and_saved(guard):
    agent = FunctionAgent(llm=ToolCalling(STORY))
    assert str(run(agent, WHEN)[0]) == STORY
    guarded = protect(agent, guard)

    async def saved():
        context = Context(guarded)
        return await guarded.run(WHEN, ctx=context), context.to_dict(), (await context.store.get("memory")).get_all()

    assert 7 < leak(asyncio.run(saved()), STORY) <= 25
    assert str(run(agent, WHEN)[0]) == STORY
