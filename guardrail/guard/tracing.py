"""OpenTelemetry spans, for apps that use it. They hold codes and numbers, and never text or a user's id."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from guardrail.guard.decision import Decision

Attributes = dict[str, Any]


@contextmanager
def span(name: str) -> Iterator[Callable[[Callable[[], Attributes]], None]]:
    """Gives a function that describes the span. The description is only worked out if the span is recorded."""
    trace = sys.modules.get("opentelemetry.trace")  # an app that has set a tracer has imported this
    if trace is None:
        yield lambda describe: None
        return
    tracer = trace.get_tracer("guardrail")
    # An error's message could quote the request.
    with tracer.start_as_current_span(name, record_exception=False, set_status_on_exception=False) as current:
        try:
            yield lambda describe: current.set_attributes(describe()) if current.is_recording() else None
        except Exception as error:
            current.set_attribute("error.type", type(error).__name__)
            current.set_status(trace.StatusCode.ERROR)
            raise


def of_decisions(decisions: Sequence[Decision]) -> Attributes:
    if len(decisions) != 1:
        return {"guardrail.requests": len(decisions)}
    (decision,) = decisions
    values = {
        "action": decision.action,
        "shadow_action": decision.shadow_action,
        "reasons": sorted({reason.code for reason in decision.reasons}),
        "notice_risk": decision.notice_risk,
        "leakage_risk": decision.leakage_risk,
        **{f"{step}_ms": time for step, time in decision.timings.items()},
    }
    return {f"guardrail.{name}": value for name, value in values.items() if value is not None}
