"""The guard for LangChain and LangGraph."""

from typing import TYPE_CHECKING, Any

from langchain_guardrail.callback import GuardCallbackHandler, RequestStopped
from langchain_guardrail.documents import StampRights, index_documents
from langchain_guardrail.protecting import protect
from langchain_guardrail.results import decision_of

__all__ = [
    "GuardCallbackHandler",
    "GuardMiddleware",
    "RequestStopped",
    "StampRights",
    "decision_of",
    "index_documents",
    "protect",
]

if TYPE_CHECKING:
    from langchain_guardrail.middleware import GuardMiddleware
else:

    def __getattr__(name: str) -> Any:
        """Only the middleware needs `langchain`; the rest runs on langchain-core."""
        if name != "GuardMiddleware":
            raise AttributeError(f"module 'langchain_guardrail' has no attribute {name!r}")
        from langchain_guardrail.middleware import GuardMiddleware

        return GuardMiddleware
