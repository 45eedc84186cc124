"""Judges that read a local model's prefill. Importing this package loads torch."""

from guardrail.models import DEFAULT_MODEL, load_causal_model, pick_device, pick_dtype
from guardrail.probe.leakage import LeakageJudge
from guardrail.probe.request import RequestJudge

__all__ = ["DEFAULT_MODEL", "LeakageJudge", "RequestJudge", "load_causal_model", "pick_device", "pick_dtype"]
