"""Orders the calls: detectors, the policy's verdict, the rewrite, the filter."""

from guardrail.guard.decision import Decision
from guardrail.guard.guard import Guard
from guardrail.guard.structured import refusal_model

__all__ = ["Decision", "Guard", "refusal_model"]
