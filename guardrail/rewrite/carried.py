"""The protected text in a query, without the instruction that came with it."""

import re
from collections.abc import Callable, Sequence

from guardrail.policy.evidence import Examined
from guardrail.rewrite.trim import Trimmer
from guardrail.types import Intent

_SENTENCE = re.compile(r""".+?(?:[.!?:]["”]?\s+|[。！？：]|\n+|\Z)""", re.DOTALL)


def carried_text(query: Examined, trimmer: Trimmer, read: Callable[[list[str]], Sequence[Intent]]) -> str:
    """The index knows where its works begin and end. A notice does not, so there each sentence is judged."""
    cut_from = {end: start for start, end in trimmer.excess(query)}
    pieces = []
    for claim in query.limited:
        for start, end in claim.spans:
            text = query.passage.text[start : cut_from.get(end, end)].strip()
            if not claim.match:
                sentences = [sentence for sentence in _SENTENCE.findall(text) if sentence.strip()]
                text = "".join(s for s, intent in zip(sentences, read(sentences), strict=True) if not intent.copy)
            pieces.append((start, text.strip()))
    return "\n\n".join(text for _, text in sorted(pieces) if text)
