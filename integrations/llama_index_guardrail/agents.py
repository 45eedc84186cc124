"""A guarded agent is a copy with a guarded LLM and guarded tools."""

from copy import copy
from dataclasses import replace
from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent
from llama_index.core.objects import ObjectRetriever
from llama_index.core.tools import BaseTool, FunctionTool

from llama_index_guardrail.gate import Gate
from llama_index_guardrail.llm import guard_llm
from llama_index_guardrail.tools import guard_tool


def guard_agent(agent: BaseWorkflowAgent, gate: Gate) -> BaseWorkflowAgent:
    tools = [tool if isinstance(tool, BaseTool) else FunctionTool.from_defaults(tool) for tool in agent.tools or ()]
    parts = {
        "llm": guard_llm(agent.llm, replace(gate, guards_tools=True)),
        "tools": [guard_tool(tool, gate) for tool in tools],
        "tool_retriever": agent.tool_retriever and _guard_retriever(agent.tool_retriever, gate),
    }
    return agent.model_copy(update=parts)


def guard_workflow(workflow: AgentWorkflow, gate: Gate) -> AgentWorkflow:
    guarded = copy(workflow)
    guarded.agents = {name: guard_agent(agent, gate) for name, agent in workflow.agents.items()}
    return guarded


def _guard_retriever(retriever: ObjectRetriever[Any], gate: Gate) -> ObjectRetriever[Any]:
    async def aretrieve(query: Any) -> list[BaseTool]:
        return [guard_tool(tool, gate) for tool in await retriever.aretrieve(query)]

    guarded = copy(retriever)
    vars(guarded)["aretrieve"] = aretrieve
    return guarded
