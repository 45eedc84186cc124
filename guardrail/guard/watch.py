"""The texts of one request that the output filter must know, beside the index."""

from collections.abc import Sequence
from functools import cached_property

from guardrail.matching.matches import find_matches
from guardrail.matching.source import TextCollection
from guardrail.notices import notice_spans
from guardrail.output import Watched
from guardrail.policy import Policy
from guardrail.policy.evidence import Examined
from guardrail.text import Words
from guardrail.types import Work

_NOTICED = ("notice", "owners")


class Watch:
    """Fingerprints are built on first use, as a refused request never needs them."""

    def __init__(self, texts: Sequence[Examined], policy: Policy) -> None:
        self._texts, self._policy = texts, policy

    @cached_property
    def watched(self) -> list[Watched]:
        groups = [(self._collection(self._texts, rules), rules == ("mark",)) for rules in (("mark",), _NOTICED)]
        return [Watched(collection, self._policy.limits_for, marked) for collection, marked in groups if collection]

    def quoted_in(self, query: Examined) -> list[Work]:
        """The protected texts outside the index that a query copies from."""
        others = [text for text in self._texts if text is not query and text.protected and text.where != "query"]
        collection = self._collection(others, ("mark", *_NOTICED))
        if collection is None:
            return []
        works = {match.work: None for match in find_matches(Words.of(query.passage.text), collection)}
        return [work for work in works if self._policy.limits_for(work)]

    @staticmethod
    def _collection(texts: Sequence[Examined], rules: tuple[str, ...]) -> TextCollection | None:
        """A work's chunks are laid end to end, so that a copy can be followed from one into the next."""
        pieces: dict[Work, list[str]] = {}
        for text in texts:
            for claim in text.claims:
                if claim.rule in rules and (claim.limits or claim.rule == "mark"):
                    pieces.setdefault(claim.work, []).extend(text.passage.text[a:b] for a, b in claim.spans)
        works = [(work, "\n\n".join(parts)) for work, parts in pieces.items()]
        return TextCollection(works, notice_spans) if works else None
