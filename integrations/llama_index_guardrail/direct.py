"""An agent hands the output of a `return_direct` tool to the user, so a guard on its LLM alone would never see it."""

from collections.abc import Sequence

from llama_index.core.agent.workflow import AgentWorkflow, ReActAgent
from llama_index.core.llms import LLM
from llama_index.core.tools import BaseTool
from llama_index.core.workflow import Context
from workflows.errors import WorkflowRuntimeError

from guardrail import Guard, InputError
from llama_index_guardrail.shapes import private
from llama_index_guardrail.tools import is_guarded

_HANDOFF = "handoff"  # a multi-agent workflow's own tool; its output is not shown


def require_guarded(tools: Sequence[BaseTool], guard: Guard) -> None:
    for tool in () if guard.policy.shadow else tools:
        if tool.metadata.return_direct and tool.metadata.name != _HANDOFF and not is_guarded(tool):
            raise InputError(
                f"The tool {tool.metadata.name} has return_direct=True, so its output would never pass this LLM's "
                "guard. Use protect(agent, guard) or protect(tool, guard)."
            )


async def react_tools(llm: LLM) -> list[BaseTool]:
    """The tools of the running ReAct agents that use this LLM. They show it nothing but the tools' descriptions."""
    try:
        context = Context.get_step_context()
    except WorkflowRuntimeError:  # no workflow is running
        return []
    workflow = private(private(context, "_face"), "_workflow")
    agents = workflow.agents.values() if isinstance(workflow, AgentWorkflow) else [workflow]
    return [
        tool
        for agent in agents
        if isinstance(agent, ReActAgent) and agent.llm is llm
        for tool in await agent.get_tools(await context.store.get("user_msg_str", ""))
    ]
