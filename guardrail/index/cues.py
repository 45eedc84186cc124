"""Tells a title from the same words used in their everyday sense: "chapter one of Emma", but not "ask Emma"."""

from functools import cache

from guardrail.text import Words
from guardrail.types import Work

_OPENING_QUOTES = tuple("\"'“‘«»„‚《〈「『*_")
_CLOSING_QUOTES = tuple("\"'”’“‘»«》〉」』*_")
_DISTINCT_TOKENS = 4
_DISTINCT_LETTERS = 15
_REACH = 4  # words between a part of a work and its title

_WORK = """book novel novella story poem song play article essay manual called titled entitled recite
    buch roman lied gedicht livre chanson poème libro novela canción poema"""
_PART = """chapter chapters page pages paragraph paragraphs passage excerpt opening beginning start ending end
    lyrics verse verses stanza chorus line lines sentence sentences scene act prologue preface soliloquy plot
    kapitel seite absatz anfang chapitre paragraphe début paroles capítulo página párrafo comienzo principio letra"""
_WHOLE = "text all whole rest copy entirety summary author texte texto"
_OF = "of von de del du"
_FROM = "from in to aus dans en"
_FOLLOWING = "chapter lyrics verbatim opening soliloquy act kapitel chapitre capítulo"
_FOLLOWING_PHRASES = "in full, word for, in its, from the beginning, from the start, from memory"


class Surroundings:
    def __init__(self, text: str, words: Words, tokens: list[str]) -> None:
        self._text, self._words, self._tokens = text, words, tokens
        self._present = set(tokens)

    def is_title(self, first: int, end: int, work: Work) -> bool:
        return (
            self._is_distinct(first, end)
            or self._is_quoted(first, end)
            or self._follows_cue(first)
            or self._precedes_cue(end)
            or self._has_author(work)
        )

    def _is_distinct(self, first: int, end: int) -> bool:
        words = self._words
        if end - first == 1 or words.halves[end] - words.halves[first] < 4:
            return False
        capitals = sum(self._text[words.starts[token]].isupper() for token in range(first, end))
        letters = words.bounds[end] - words.bounds[first]
        return capitals >= 2 or end - first >= _DISTINCT_TOKENS or letters >= _DISTINCT_LETTERS

    def _is_quoted(self, first: int, end: int) -> bool:
        start, stop = self._words.starts[first], self._words.stops[end - 1]
        after = self._text[stop : stop + 2].lstrip(".,?! ")
        return self._text[max(start - 2, 0) : start].rstrip().endswith(_OPENING_QUOTES) and after.startswith(
            _CLOSING_QUOTES
        )

    def _follows_cue(self, first: int) -> bool:
        *earlier, last = ["", *self._tokens[max(first - _REACH, 0) : first]]
        if last in _set(_OF):
            return not _set(f"{_PART} {_WHOLE}").isdisjoint(earlier)
        return last in _set(_WORK) or (last in _set(_FROM) and not _set(_PART).isdisjoint(earlier))

    def _precedes_cue(self, end: int) -> bool:
        following = self._tokens[end : end + 3]
        return not _set(_FOLLOWING).isdisjoint(following[:1]) or any(
            following[: len(phrase)] == phrase for phrase in map(_folded, _FOLLOWING_PHRASES.split(","))
        )

    def _has_author(self, work: Work) -> bool:
        surname = _folded((work.author or "").split(",")[0])[-1:]
        return any(len(name) > 2 and not self._present.isdisjoint((name, name + "s")) for name in surname)


def _folded(text: str) -> list[str]:
    return [token.decode("latin-1") for token in Words.of(text).tokens()]


@cache
def _set(text: str) -> frozenset[str]:
    return frozenset(_folded(text))
