"""The texts of one request that the output filter must know, beside the index."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import permutations

from guardrail.matching.collection import TextCollection
from guardrail.matching.matches import find_matches
from guardrail.notices import notice_spans
from guardrail.output import Watched
from guardrail.policy import Policy
from guardrail.policy.evidence import Claim, Examined
from guardrail.rewrite.trim import first_words
from guardrail.text import Words
from guardrail.text.grams import SEED_WORDS
from guardrail.types import Match, Work

MOST_SHUFFLED = 40  # chunks of one work; with more, a copy is followed across them only in the order given

_EDGE = 200  # characters that hold a seed
_NOTICED = ("notice", "owners")


class Watch:
    """Fingerprints are built on first use, as a refused request never needs them."""

    def __init__(self, texts: Sequence[Examined], policy: Policy) -> None:
        self._texts, self._policy = texts, policy

    @cached_property
    def watched(self) -> list[Watched]:
        groups = [(self._collection(self._texts, rules), rules == ("mark",)) for rules in (("mark",), _NOTICED)]
        return [Watched(collection, self._policy.limits_for, marked) for collection, marked in groups if collection]

    def protected(self) -> list[tuple[Work, str]]:
        """Each protected work's text in this request, indexed or not."""
        pieces = _pieces(self._texts, lambda claim: claim.limits is not None)
        return [(work, "\n\n".join(parts)) for work, parts in pieces.items()]

    def quoted_in(self, query: Examined) -> list[Match]:
        """What a query copies from the request's other protected texts outside the index."""
        own = {claim.work for claim in query.claims}
        matches = find_matches(Words.of(query.passage.text), self._context) if self._context else []
        return [match for match in matches if match.work not in own and self._policy.limits_for(match.work)]

    @cached_property
    def _context(self) -> TextCollection | None:
        return self._collection([text for text in self._texts if text.where != "query"], ("mark", *_NOTICED))

    @staticmethod
    def _collection(texts: Sequence[Examined], rules: tuple[str, ...]) -> TextCollection | None:
        pieces = _pieces(texts, lambda claim: claim.rule in rules and (bool(claim.limits) or claim.rule == "mark"))
        works = [(work, _laid_out(parts)) for work, parts in pieces.items()]
        return TextCollection(works, notice_spans) if works else None


def _pieces(texts: Sequence[Examined], wanted: Callable[[Claim], bool]) -> dict[Work, list[str]]:
    pieces: dict[Work, dict[str, None]] = {}
    for text in texts:
        for claim in filter(wanted, text.claims):
            pieces.setdefault(claim.work, {}).update((text.passage.text[a:b], None) for a, b in claim.spans)
    return {work: list(distinct) for work, distinct in pieces.items()}


def _laid_out(chunks: list[str]) -> str:
    """The chunks, then each possible seam: a retriever shuffles them, and a copy may run from any into any other."""
    if not 1 < len(chunks) <= MOST_SHUFFLED:
        return "\n\n".join(chunks)
    edges = [(_first_words(chunk), _last_words(chunk)) for chunk in chunks]
    return "\n\n".join([*chunks, *(f"{tail} {head}" for (_, tail), (head, _) in permutations(edges, 2))])


def _first_words(text: str) -> str:
    return text[: first_words(text[:_EDGE], SEED_WORDS)[0]]


def _last_words(text: str) -> str:
    tail = text[-_EDGE:]
    return tail[first_words(tail, max(Words.of(tail).count - SEED_WORDS, 0))[0] :]
