"""The guard for LangChain and LangGraph."""

from langchain_guardrail.protecting import protect
from langchain_guardrail.results import decision_of

__all__ = ["decision_of", "protect"]
