"""Finds the cues in a text and drops those that are only talk."""

from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import TypeVar

from guardrail.errors import InputError
from guardrail.notices import (
    bans,
    claims,
    confidential,
    creative_commons,
    licence_texts,
    licences,
    prohibitions,
    public_domain,
    reservations,
)
from guardrail.notices.context import is_aside, is_talk
from guardrail.notices.cues import Cue
from guardrail.notices.guesses import guessed, sentences_at
from guardrail.notices.ingredients import trigger_words
from guardrail.notices.triggers import Triggers
from guardrail.notices.wording import widened

_BESIDE = 12  # characters between a weak cue and the cue that bears it out
# Each mention of rights takes far longer to read than prose does, so their number is limited.
_MOST_MENTIONS = 20_000
_CHARACTERS_FOR_ONE_MORE = 50
_Mention = TypeVar("_Mention")


def find_cues(text: str) -> list[Cue]:
    """The cues of a cleaned text, in order."""
    windows, terms = _triggers().find(text)
    if not windows and not terms:
        return []
    # Of the same length as the text, in which "İ" alone would grow. The stops in "U.S." end no sentence.
    lower = text.replace("İ", "i").replace("_", " ").lower().replace("u.s.", "u s ")
    found = ((rule, match) for rule, window in windows for match in rule.wording.regex.finditer(lower, *window))
    matches, sentences = _limited(found, text), _limited(sentences_at(text, terms), text)
    read = _without_repeats(
        [cue for rule, match in matches if (cue := rule.read(text, match)) and not is_talk(cue, lower)]
    )
    cues = _borne_out(read, lower)
    for cue in cues:
        cue.aside = is_aside(cue, lower)
    guesses = list(guessed(text, lower, sentences, cues, [cue for cue in read if cue.weak]))
    for cue in cues:
        if cue.kind not in ("claim", "reservation"):
            cue.start, cue.end = widened(lower, cue.start, cue.end)
    return sorted(cues + guesses, key=lambda cue: cue.start) if guesses else cues


def _limited(mentions: Iterable[_Mention], text: str) -> list[_Mention]:
    most = _MOST_MENTIONS + len(text) // _CHARACTERS_FOR_ONE_MORE
    listed = list(islice(mentions, most + 1))
    if len(listed) > most:
        raise InputError(
            f"This text mentions rights or licences more than {most:,} times, the limit for its length. "
            "Read it in smaller parts."
        )
    return listed


@cache
def _triggers() -> Triggers:
    modules = (
        claims,
        reservations,
        prohibitions,
        bans,
        confidential,
        creative_commons,
        licences,
        licence_texts,
        public_domain,
    )
    return Triggers((rule for module in modules for rule in module.RULES), trigger_words())


def _without_repeats(cues: list[Cue]) -> list[Cue]:
    """Sorts the cues. A name belongs to the copyright line that it follows, not to the wording after it."""
    kept: list[Cue] = []
    for cue in sorted(cues, key=lambda cue: (cue.start, -cue.end)):
        previous = kept[-1] if kept else None
        if previous and previous.kind == "claim" and previous.holder and cue.start < previous.end:
            if cue.kind == "claim" and cue.end <= previous.end:
                continue
            if cue.kind != "claim":
                cue.holder = None
        kept.append(cue)
    return kept


def _borne_out(cues: list[Cue], lower: str) -> list[Cue]:
    def beside(first: Cue, second: Cue) -> bool:
        if second.start - first.end > _BESIDE:
            return False
        # A licence that prose only mentions must not take over the footer next to it.
        between = lower[first.end : second.start]
        mentioned = [cue.weak and cue.status != "restricted" for cue in (first, second)]
        if first.kind != second.kind and ((any(mentioned) and "\n" in between) or (mentioned[0] and "." in between)):
            return False
        pair = {first.kind, second.kind} == {"claim", "licence"}
        return pair or not (first.weak and second.weak)

    return [
        cue
        for place, cue in enumerate(cues)
        if not cue.weak
        or (place > 0 and beside(cues[place - 1], cue))
        or (place + 1 < len(cues) and beside(cue, cues[place + 1]))
    ]
