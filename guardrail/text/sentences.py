"""Cuts a text into sentences, in any script."""

import re

from guardrail.types import Span

_LONGEST = 400  # characters; a longer sentence is cut at a space, as encoders read no more
_SENTENCE = re.compile(
    rf"""\S[^\n]{{0,{_LONGEST}}}?(?:[.!?:]["”»]?(?=\s)|[。！？：][”」]?|$)|\S[^\n]{{0,{_LONGEST}}}(?=\s)|\S{{1,{_LONGEST}}}""",
    re.MULTILINE,
)


def sentence_spans(text: str) -> list[Span]:
    """Everything but the spaces between them. A line break or a colon ends a sentence too."""
    return [match.span() for match in _SENTENCE.finditer(text)]
