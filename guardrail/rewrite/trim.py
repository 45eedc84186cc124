"""Shortens the protected parts of texts, and leaves the rest as it is."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable

from guardrail.policy import Limits
from guardrail.policy.evidence import Examined
from guardrail.text import Words
from guardrail.text.spans import replaced
from guardrail.types import Span

ELLIPSIS = " […] "


class Trimmer:
    """Keeps the first words of each work, across all the texts that it is given."""

    def __init__(self, allowed: Callable[[Limits], tuple[int, int]]) -> None:
        """`allowed` gives the words of a work to keep in one text, and in all of them."""
        self._allowed = allowed
        self._used: Counter[str] = Counter()

    def trim(self, examined: Examined) -> str:
        text = examined.passage.text
        excess = self.excess(examined)
        return replaced(text, excess, ELLIPSIS).strip() if excess else text

    def excess(self, examined: Examined) -> list[Span]:
        here: Counter[str] = Counter()
        spans = []
        for claim in examined.claims:
            if claim.limits is None:
                continue
            work = claim.work.id
            in_one, in_all = self._allowed(claim.limits)
            for start, end in claim.spans:
                room = min(in_one - here[work], in_all - self._used[work])
                kept, words = first_words(examined.passage.text[start:end], room)
                here[work] += words
                self._used[work] += words
                if start + kept < end:
                    spans.append((start + kept, end))
        return spans


def first_words(text: str, most: int) -> tuple[int, int]:
    """The characters that hold the text's first words, and how many words those are."""
    words = Words.of(text)
    if words.halves[-1] <= 2 * most:
        return len(text), words.count
    tokens = bisect_right(words.halves, 2 * most) - 1 if most else 0
    return (words.stops[tokens - 1] if tokens else 0), most
