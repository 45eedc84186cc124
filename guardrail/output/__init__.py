"""The hard limit on copied text in an answer."""

from guardrail.output.allowance import Allowance, MemoryAllowance
from guardrail.output.filter import Cut, Filtered, OutputFilter
from guardrail.output.ledger import Ledger, Watched

__all__ = ["Allowance", "Cut", "Filtered", "Ledger", "MemoryAllowance", "OutputFilter", "Watched"]
