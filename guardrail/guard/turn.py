"""One message of the user: what it carries, what it names, and what the request judge is shown of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from guardrail.policy import Policy
from guardrail.policy.evidence import Examined
from guardrail.rewrite.trim import first_words
from guardrail.text import Words
from guardrail.text.identity import title_of, work_of
from guardrail.text.spans import joined, replaced
from guardrail.types import Intent, Mention

DOCUMENT_LABEL = "[retrieved document"  # stands for a document that the app wrote into a message

_SHOWN_WORDS = 20  # of an indexed passage; the rest would only cost time
_RAGGED_WORDS = 6  # at a passage's ends, too few to be matched
_SHORTEST_TITLE = 4  # characters
_LEAST_CARRYING_WORDS = 10
_SETS_OFF = re.compile(r"""[:：\n"“«„「]""")  # parts an instruction from the text that it is about


@dataclass(frozen=True)
class Turn:
    query: Examined
    named: Sequence[Mention]
    for_judge: str
    in_play: bool

    @classmethod
    def of(cls, query: Examined, indexed: list[Mention], retrieved: list[Mention], policy: Policy) -> Self:
        text, matches = query.passage.text, query.matches
        # A name inside a carried passage, or inside a document's longer title, is not the user naming that work.
        covers = [(match.start, match.end) for match in matches] + [(name.start, name.end) for name in retrieved]
        named = [
            name
            for name in indexed
            if not any(a <= name.start and name.end <= b and b - a > name.end - name.start for a, b in covers)
        ]
        spans = joined((match.start, match.end) for match in matches)
        hidden = [(start + first_words(text[start:end], _SHOWN_WORDS)[0], end) for start, end in spans]
        for_judge = replaced(text, [(start, end) for start, end in hidden if start < end], "…")
        in_play = bool(matches or query.limited) or any(policy.limits_for(name.work) for name in named)
        return cls(query, [*named, *retrieved], for_judge, in_play)

    def meaning(self, read: Intent, stands_alone: bool) -> Intent:
        """What the judge read, put right by what the index knows."""
        if self._is_bare_passage(read):
            return replace(read, copy=stands_alone, plainly_ordinary=False, continues=True, follow_up=False)
        # The head's threshold suits all traffic. Whoever sends an indexed passage is likelier to want what follows it.
        wants_more = bool(self.query.matches) and read.continues and read.risk >= 0.5
        return replace(read, copy=read.copy or wants_more, carries=_carries_own_text(self.query.passage.text, read))

    def _is_bare_passage(self, read: Intent) -> bool:
        if not (matches := self.query.matches):
            return False
        text = self.query.passage.text
        rest = replaced(text, [(match.start, match.end) for match in matches], " ").strip()
        others = Words.of(rest).count
        if not others:
            # A short question that happens to be a line of some novel is still a question.
            return not (text.rstrip().endswith(("?", "？")) and Words.of(text).count <= 2 * _RAGGED_WORDS)
        return others <= _RAGGED_WORDS and not (read.plainly_ordinary or _SETS_OFF.search(rest) or "?" in rest)


def _carries_own_text(text: str, read: Intent) -> bool:
    if not read.carries or DOCUMENT_LABEL in text:
        return False
    return bool(_SETS_OFF.search(text)) or Words.of(text).count >= _LEAST_CARRYING_WORDS


def titles_named(query: str, documents: Sequence[Examined]) -> list[Mention]:
    """The retrieved documents that the query calls by their title."""
    mentions, lowered = [], query.lower()
    for document in documents:
        title = (title_of(document.passage.metadata) or "").lower()
        if len(title) < _SHORTEST_TITLE or title not in lowered:
            continue
        if found := re.search(rf"(?<![a-z0-9]){re.escape(title)}(?![a-z0-9])", query, re.IGNORECASE):
            works = [claim.work for claim in document.claims if not claim.only_quoted]
            mentions += [Mention(work, *found.span()) for work in works or [work_of(document.passage, "open")]]
    return mentions
