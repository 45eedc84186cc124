"""Settings, and the pure functions that turn evidence and settings into a verdict."""

from guardrail.policy.evidence import Reason
from guardrail.policy.limits import Limit, Limits
from guardrail.policy.settings import Policy

__all__ = ["Limit", "Limits", "Policy", "Reason"]
