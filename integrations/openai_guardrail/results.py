"""The decision on a result."""

from typing import Any

from openai_guardrail.documents import FIELD


def decision_of(result: object) -> dict[str, Any] | None:
    """`Decision.to_dict()` and the filter's "cuts", from a completion or response, or a stream's first or last item."""
    return getattr(result, FIELD, None) or getattr(getattr(result, "response", None), FIELD, None)
