"""The protected text in a query, without the instruction that came with it."""

from collections.abc import Callable, Sequence

from guardrail.policy.evidence import Examined
from guardrail.rewrite.trim import Trimmer
from guardrail.text.sentences import sentence_spans
from guardrail.text.spans import replaced
from guardrail.types import Intent


def carried_text(query: Examined, trimmer: Trimmer, read: Callable[[list[str]], Sequence[Intent]]) -> str:
    """The index knows where its works begin and end. A notice does not, so there each sentence is judged."""
    cut_from = {end: start for start, end in trimmer.excess(query)}
    pieces = []
    for claim in query.limited:
        for start, end in claim.spans:
            text = query.passage.text[start : cut_from.get(end, end)].strip()
            if not claim.match:
                spans = sentence_spans(text)
                intents = read([text[slice(*span)] for span in spans])
                text = replaced(text, [span for span, intent in zip(spans, intents, strict=True) if intent.copy], "")
            pieces.append((start, text.strip()))
    return "\n\n".join(text for _, text in sorted(set(pieces)) if text)
