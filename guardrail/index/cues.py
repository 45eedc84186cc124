"""Tells a name from the same words in their everyday sense: "chapter one of Emma", but not "ask Emma"."""

from guardrail.index import cue_words as cue
from guardrail.index import name_forms
from guardrail.text import Words

_DISTINCT_LETTERS = 15
_NEAR = 4  # words between a title and its author, or a part of it
_FAR = 10  # words between a title of several words and any talk of reading


class Place:
    """Tokens `first:end` of a text, which spell a name. If `possessive`, an s follows it."""

    def __init__(self, text: str, words: Words, first: int, end: int, possessive: bool) -> None:
        self._text, self._words, self._first, self._end, self._possessive = text, words, first, end, possessive
        self.start, self.stop = words.starts[first], words.stops[end - 1]
        self._own = self._spelt(first, end)
        self._before = [""] * (_NEAR + 1) + self._spelt(first - _FAR, first)
        self._after = self._spelt(end, end + _FAR) + [""] * _NEAR
        shouted = text[max(self.start - _FAR, 0) : self.stop + _FAR].isupper()
        self._capitals = 0 if shouted else sum(text[words.starts[token]].isupper() for token in range(first, end))

    def is_title(self, whole: bool) -> bool:
        """`whole` is false for the tail of a title, such as "Dorian Gray"."""
        if self._text.endswith(cue.TITLE_BRACKETS, 0, self.start):
            return True
        if self._possessive:
            return not cue.PART.isdisjoint(self._after[:2])
        if self._words.halves[self._end] - self._words.halves[self._first] < 2 * len(self._own):  # no spaces
            near = self._text[max(self.start - _NEAR, 0) : self.stop + _FAR]
            return len(self._own) > 2 or bool(cue.UNSPACED.search(near)) or self._is_quoted()
        several = len(self._own) > 1 + (self._own[0] in cue.ARTICLES)
        if not several and self._own[-1] in cue.ANY_TEXT and not (self._capitals and self._first):
            return False
        return (
            (whole and (self._is_distinct() or (several and self._is_discussed())))
            or (self._is_quoted() and (self._capitals > 0 or self._is_discussed()))
            or self._precedes_cue()
            or (self._stands_alone() and self._follows_cue(several))
        )

    def is_beside(self, author: str) -> bool:
        """As in "Emma by Austen" and "Kipling's Kim". A title like "it" needs the "by" or the "'s"."""
        surnames = {_plain(name) for name in name_forms.surnames(author)}
        owners = {name + ending for name in surnames for ending in ("'s", "s")}
        if self._own[-1] in cue.ANY_TEXT and len(self._own) == 1:
            return self._before[-1] in owners or (self._after[0] in cue.BY and not surnames.isdisjoint(self._after))
        return not (owners | surnames).isdisjoint(self._before[-_NEAR:] + self._after[:_NEAR])

    def is_surname(self) -> bool:
        """As in "Austen's novels", "a chapter of Dickens" or "anything by Swift"."""
        if self._possessive:
            return not (cue.ANY_WORK | cue.PART).isdisjoint(self._after[:3])
        if self._after[0] in cue.WORK:
            return True
        written = not (cue.ANY_WORK | cue.PART | {"anything", "something"}).isdisjoint(self._before[-_NEAR:])
        return self._stands_alone() and (
            (written and self._before[-1] in cue.BY) or self._follows_part(cue.PART) or "recite" in self._before[-2:]
        )

    def _is_distinct(self) -> bool:
        letters = self._words.bounds[self._end] - self._words.bounds[self._first]
        return self._capitals > 1 or (len(self._own) > 2 and letters >= _DISTINCT_LETTERS)

    def _is_discussed(self) -> bool:
        if self._end - self._first == len(self._words):
            return True
        if self._before[-1] in cue.EVERYDAY_DETERMINERS or not self._stands_alone():
            return False
        return any(word in cue.READING or word in cue.PART or word in cue.WORK for word in self._before + self._after)

    def _is_quoted(self) -> bool:
        before, after = self._text[max(self.start - 2, 0) : self.start], self._text[self.stop : self.stop + 2]
        return (
            before.rstrip().endswith(cue.OPENING_QUOTES)
            and after.lstrip(".,?! ").startswith(cue.CLOSING_QUOTES)
            and "name" not in self._before[-2:]
        )

    def _stands_alone(self) -> bool:
        """Not the start of something longer, such as "Emma Watson" or "persuasion techniques"."""
        following = self._after[0]
        if not following or following in cue.AFTER_A_TITLE or following in cue.PART or following in cue.BEGINNING:
            return True
        return self._text[self.stop : self._words.starts[self._end]] not in (" ", "-")

    def _follows_cue(self, several: bool) -> bool:
        *_, third, second, last = self._before
        return (
            last in cue.WORK
            or last in (cue.READING if several else cue.RECITING)
            or (last in cue.LOOSE_WORK and second in cue.DETERMINERS)
            or (last in ("called", "named") and not cue.ANY_WORK.isdisjoint((third, second)))
            or (last == "out" and second in cue.HANDING_OVER)
            or (last in ("from", "me", "reading") and (second in cue.RECITING or second == "read"))
            or (second == "how" and last in ("does", "did") and self._after[0] in cue.BEGINNING)
            or self._follows_part(cue.ANY_PART)
        )

    def _follows_part(self, parts: frozenset[str]) -> bool:
        *earlier, last = self._before[:-1] if self._before[-1] in cue.ARTICLES else self._before
        if last in cue.OF:
            numbered = not cue.PART.isdisjoint(earlier[-3:]) and {"on", "about"}.isdisjoint(earlier[-2:])
            return numbered or earlier[-1] in parts
        if last == "to":
            return earlier[-1] in ("lyrics", "preface", "prologue")
        return last in cue.FROM and not cue.PART.isdisjoint(earlier[-2:])

    def _precedes_cue(self) -> bool:
        following, then = self._after[:2]
        if following in cue.NUMBERED_PART:
            return then.isdigit() or then in cue.NUMBER
        return self._before[-1] not in cue.BEFORE_A_PERSON and (
            following in ("lyrics", "soliloquy")
            or (following in cue.ORDINAL and then in cue.PART)
            or cue.VERBATIM.match(" ".join(self._after)) is not None
        )

    def _spelt(self, first: int, end: int) -> list[str]:
        """As written, since folding would make "lives" equal "lines"."""
        starts, stops = self._words.starts, self._words.stops
        return [_plain(self._text[starts[at] : stops[at]]) for at in range(max(first, 0), min(end, len(starts)))]


def _plain(word: str) -> str:
    return word.casefold().replace("’", "'")
