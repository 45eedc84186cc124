"""Takes out of matches the parts that are free to copy."""

from collections.abc import Iterable
from dataclasses import replace

from guardrail.matching.matches import BEYOND_CHANCE
from guardrail.text.words import Words
from guardrail.types import Match, Span


def without_public_domain(matches: list[Match], text: str) -> list[Match]:
    """A passage that is also in a public-domain work is public domain, so only the rest of a match stays."""
    free = [match for match in matches if match.work.rights == "public_domain"]
    if not free:
        return matches
    spans = [(match.start, match.end) for match in free]
    rest = [part for match in matches if match.work.rights != "public_domain" for part in outside(match, spans, text)]
    return sorted([*free, *rest], key=lambda match: match.start)


def outside(match: Match, spans: Iterable[Span], text: str) -> list[Match]:
    """The parts of a match that lie outside the spans and are still long enough. Spans come in order of start."""
    parts, start = [], match.start
    for span_start, span_end in spans:
        if span_start < match.end and span_end > start:
            parts.append((start, span_start))
            start = span_end
    if not parts:
        return [match]
    return [part for span in (*parts, (start, match.end)) if (part := _part(match, span, text))]


def _part(match: Match, span: Span, text: str) -> Match | None:
    words = Words.of(text[slice(*span)])
    if words.count < BEYOND_CHANCE:
        return None
    start, end = span[0] + words.starts[0], span[0] + words.stops[-1]
    work_start, work_end = match.work_start + start - match.start, match.work_end - (match.end - end)
    return replace(match, start=start, end=end, words=words.count, work_start=work_start, work_end=work_end)
