"""Sets of character spans."""

from collections.abc import Iterable, Sequence

from guardrail.types import Span


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap or touch made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def gaps(spans: Sequence[Span], length: int) -> list[Span]:
    """What joined spans leave of a text of that length."""
    edges = [0, *(edge for span in spans for edge in span), length]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def replaced(text: str, spans: Iterable[Span], by: str) -> str:
    """The text with `by` in place of each span."""
    edges = [0, *(edge for span in joined(spans) for edge in span), len(text)]
    return by.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
