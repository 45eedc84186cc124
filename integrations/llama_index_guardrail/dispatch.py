"""The one verb."""

from typing import Any, TypeVar, cast

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.llms import LLM
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.tools import BaseTool

from guardrail import Guard, InputError
from llama_index_guardrail.agents import guard_agent, guard_workflow
from llama_index_guardrail.chat_engines import guard_chat_engine
from llama_index_guardrail.gate import Gate
from llama_index_guardrail.llm import guard_llm
from llama_index_guardrail.query_engines import guard_query_engine
from llama_index_guardrail.synthesizer import guard_synthesizer
from llama_index_guardrail.tools import guard_tool

Thing = TypeVar(
    "Thing",
    bound=BaseQueryEngine | BaseChatEngine | LLM | BaseWorkflowAgent | AgentWorkflow | BaseTool | BaseSynthesizer,
)

_KINDS: dict[type, Any] = {
    BaseQueryEngine: guard_query_engine,
    BaseChatEngine: guard_chat_engine,
    LLM: guard_llm,
    BaseWorkflowAgent: guard_agent,
    AgentWorkflow: guard_workflow,
    BaseTool: guard_tool,
    BaseSynthesizer: guard_synthesizer,
}


def protect(thing: Thing, guard: Guard, *, user: str | None = None, cut_sources: bool = True) -> Thing:
    """A guarded copy of `thing`. It is cheap, so make one per request to pass that request's `user`.

    `cut_sources=False` leaves returned source nodes whole, for apps that never show them.
    """
    gate = Gate(guard, user, cut_sources)
    for kind, guarded in _KINDS.items():
        if isinstance(thing, kind):
            return cast(Thing, guarded(thing, gate))
    raise InputError(
        f"protect takes an engine, an LLM, an agent, a tool or a response synthesizer, not {type(thing).__name__}. "
        "For an index, protect index.as_query_engine(). For a retriever, use GuardPostprocessor."
    )
