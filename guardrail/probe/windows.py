"""Cuts a request of any length into overlapping windows, each wrapped in the head's template."""

import math
import unicodedata
from dataclasses import dataclass

import regex

from guardrail.probe.prefill import Prefill
from guardrail.types import Span

WINDOW_TOKENS = 160
OVERLAP_TOKENS = 48  # an instruction up to this long is whole in at least one window

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_SPACE = regex.compile(r"\s+")


@dataclass(frozen=True)
class Window:
    tokens: list[int]
    spans: list[Span]  # for each token between the template's halves, its characters in `request`
    request: str  # all of it, tidied


class Windows:
    """Training and serving both read requests through this."""

    def __init__(self, prefill: Prefill, template: str) -> None:
        before, _, after = template.partition("{request}")
        self._prefill = prefill
        self.before: list[int] = prefill.encode(before).input_ids
        self.after: list[int] = prefill.encode(after, add_special_tokens=False).input_ids

    def split(self, request: str) -> list[Window]:
        """Windows of one size, evenly spread, so that the last is as full as the first."""
        text = tidy(request) or " "
        encoding = self._prefill.encode(
            text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
        )
        tokens, offsets = encoding.input_ids, encoding.offset_mapping
        size = min(len(tokens), WINDOW_TOKENS)
        steps = math.ceil((len(tokens) - size) / (WINDOW_TOKENS - OVERLAP_TOKENS))
        starts = [step * (len(tokens) - size) // max(steps, 1) for step in range(steps + 1)]
        return [
            Window(self.before + tokens[at : at + size] + self.after, offsets[at : at + size], text) for at in starts
        ]


def tidy(request: str) -> str:
    """Without the wide letters, invisible characters and long gaps that could break up an instruction."""
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKC", request))
    return str(_SPACE.sub(lambda gap: "\n" * min(gap[0].count("\n"), 2) or " ", visible)).strip()
