"""Judges the sentences that have a rights term but match no rule, with a small linear model."""

import json
import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from guardrail.notices.context import is_talk
from guardrail.notices.cues import Cue, Kind
from guardrail.notices.ingredients import Sentence, features, is_candidate, parse, roles
from guardrail.notices.patterns import Pattern, word_set
from guardrail.notices.prohibitions import with_owner
from guardrail.types import NoticeStatus, Span

WEIGHTS = Path(__file__).with_name("weights.json")
STATUSES: tuple[NoticeStatus, ...] = ("open", "public_domain", "restricted")
THRESHOLD = 0.7
# With only everyday words such as "share", in running prose, or against an open licence, more is asked.
CAUTIOUS_THRESHOLD = 0.9
_LEGAL_KINDS = word_set("copyright rights republishing secret closed open open_name public_domain")
_SHORT_PARAGRAPH = 160  # characters besides the sentence
_REACH = 200  # a longer sentence is judged in pieces
_SAME_BLOCK = 500
# A line break ends a sentence unless the line was wrapped: it is long or ends in a comma, or a small letter follows.
_STOP = (
    r"[.!?](?![\w,])(?<!\b[^\W\d]\.)|[。！？|•]|\n[^\w\n]{0,12}\n|"
    r"\n(?<![^\n]{56}\n)(?<!,\n)(?<!,\r\n)(?![^\w\n]{0,12}[a-zà-ÿ])"
)
_START = Pattern(rf"(?s).*(?:{_STOP})")
_END = Pattern(_STOP)
_LINE_START = Pattern(r"(?:\A|[\n|•])\W*\Z")
_LINE_END = Pattern(r"\W{0,12}(?:[\n|•]|\Z)")
_BLANK_LINE = Pattern(r"\n[^\w\n]{0,12}\n")
_WORDS = Pattern(r"(?s)[\w©].*[\w?？]")

Weights = dict[str, list[int]]  # for each feature, hundredths of the log odds of each status against "none"


class Guess(NamedTuple):
    status: NoticeStatus
    probability: float


@cache
def shipped_weights() -> Weights:
    weights: Weights = json.loads(WEIGHTS.read_bytes())["weights"]
    return weights


def judge(found: Iterable[str], weights: Weights) -> Guess:
    rows = [weights["BIAS"], *filter(None, map(weights.get, found))]
    scores = [sum(column) / 100 for column in zip(*rows, strict=True)]
    best = max(scores)
    return Guess(STATUSES[scores.index(best)], 1 / sum(math.exp(score - best) for score in (0, *scores)))


def sentences_at(text: str, positions: list[int]) -> Iterator[Span]:
    """The sentences that hold these ordered positions, each once."""
    end = 0
    for position in positions:
        if position >= end:
            earliest, latest = max(end, position - _REACH), position + _REACH
            opening, close = _START.regex.match(text, earliest, position + 1), _END.regex.search(text, position, latest)
            end = close.end() if close else latest
            if words := _WORDS.regex.search(text, opening.end() if opening else earliest, end):
                yield words.span()


def guessed(text: str, lower: str, sentences: list[Span], firm: list[Cue], doubtful: list[Cue]) -> Iterator[Cue]:
    """Cues for the sentences that hold no `firm` cue. A `doubtful` cue in one gives its licence or holder."""
    read, beside, unsure = _Places(firm), _Places([cue for cue in firm if not cue.aside]), _Places(doubtful)
    grants = _Places([cue for cue in firm if cue.status != "restricted" and not cue.aside])
    for start, end in sentences:
        if read.within(start, end) or not is_candidate(sentence := parse(text[start:end])):
            continue
        status, probability = judge(features(sentence), shipped_weights())
        cue = Cue(_kind(status, sentence), start, end, status)
        block = start - _SAME_BLOCK, end + _SAME_BLOCK
        cautious = (
            _LEGAL_KINDS.isdisjoint(sentence.kinds)
            or not _stands_apart(text, start, end)
            or (status == "restricted" and grants.within(*block))
        )
        if probability < (CAUTIOUS_THRESHOLD if cautious else THRESHOLD) or is_talk(cue, lower):
            continue
        named = unsure.within(start, end)
        granted = status != "restricted" and "TALK" not in roles(sentence)
        if named and named.kind == "licence" and (granted or named.status == "restricted"):
            yield Cue("licence", start, end, named.status, named.licence)
        elif cue.kind in ("prohibition", "confidential"):
            yield with_owner(cue, text, lower)
        # Beside a known notice, a sentence that only claims or grants adds nothing. Nor may it lift that notice.
        elif not (beside if status == "restricted" else read).within(*block):
            cue.holder = named.holder if named else None
            yield cue


def _stands_apart(text: str, start: int, end: int) -> bool:
    """Whether the sentence fills its lines, or is in a short paragraph."""
    if _LINE_START.before(text, start, 12) and _LINE_END.after(text, end):
        return True
    before = _BLANK_LINE.regex.split(text[max(0, start - _REACH) : start])[-1]
    after = _BLANK_LINE.regex.split(text[end : end + _REACH])[0]
    return len(before) + len(after) <= _SHORT_PARAGRAPH


def _kind(status: NoticeStatus, sentence: Sentence) -> Kind:
    if status != "restricted":
        return "licence"
    if "secret" in sentence.kinds and "copyright" not in sentence.kinds:
        return "confidential"
    return "prohibition" if "BAN" in roles(sentence) else "reservation"


class _Places:
    """Finds a cue that overlaps a stretch of text, among cues ordered by their start."""

    def __init__(self, cues: list[Cue]) -> None:
        self._cues = cues
        self._ends = list(accumulate((cue.end for cue in cues), max))

    def within(self, start: int, end: int) -> Cue | None:
        at = bisect_left(self._ends, start + 1)
        return self._cues[at] if at < len(self._cues) and self._cues[at].start < end else None
