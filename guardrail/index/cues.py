"""Tells a name from the same words in their everyday sense: "chapter one of Emma", but not "ask Emma"."""

import re

from guardrail.index import name_forms
from guardrail.text import Words


def _words(text: str) -> frozenset[str]:
    return frozenset(text.casefold().split())


_WORK = _words("""novel novels novella story stories tale poem poems poetry sonnet song songs essay essays article books
    plays works writing writings prose manual textbook titled entitled roman romane buch lied gedicht erzählung livre
    chanson poème libro novela canción poema romanzo livro romance роман книга книги""")
_ALSO_VERBS = _words("book play work")
_PART = _words("""chapter chapters page pages paragraph paragraphs passage passages excerpt extract opening beginning
    ending lyrics verse verses stanza chorus lines sentence sentences scene prologue preface epilogue soliloquy
    monologue plot kapitel seite seiten absatz anfang chapitre paragraphe début extrait paroles capítulo página párrafo
    comienzo principio capitolo pagina inizio hoofdstuk глава главу""")
_LOOSE_PART = _words("""line words start end act part section text all whole rest copy entirety summary author quote
    half bit texte texto satz phrase frase letra""")
_OF = _words("of von aus de del du di van из")
_FROM = _words("from in to dans en")
_BY = _words("by von de par por di")
_RECITING = _words("""recite reciting reproduce transcribe retype print continue summarize summarise paraphrase reread
    rezitiere récite récitez recita""")
_HANDING_OVER = _words("type write read copy spell print")  # "type out", "read me"
_READING = (
    _RECITING
    | _HANDING_OVER
    | _words("""quote give show paste output translate repeat send dump post share
    rewrite text reading wrote written author about character characters narrator theme themes happens summary""")
)
_DETERMINERS = _words("the a an that this his her their famous classic")
_EVERYDAY_DETERMINERS = _words("a an my your our his her their some any have has had")
_TITLE_ENDERS = _words("""by for in into from to as at on with without and or but so then please pls now again here
    verbatim exactly word line starting beginning that which where when is was about if because i
    von wörtlich wort auf bitte de par mot en por palabra""")
_VERBATIM = re.compile(
    r"verbatim|in full|word for word|in its entirety|from (?:the (?:beginning|start|top)|memory)|full text|cover to"
    r"|wort für wort|mot à mot|palabra por palabra"
)
_ANY_TEXT = (
    _WORK
    | _PART
    | _LOOSE_PART
    | _ALSO_VERBS
    | _words("""it this that them us me her him these everything something
    document file email letter report notes message answer introduction""")
)
_NAMING = _words("called named")
_OPENING_ASKED = _words("begin begins start starts open opens end ends go goes")
_UNSPACED_CUES = re.compile(
    "背诵|背誦|默写|小说|小說|小説|歌词|歌詞|全文|原文|本文|开头|開頭|冒頭|第.{1,3}[章回段页頁]"
)
_OPENING_QUOTES = tuple("\"'“‘«»„‚「*_")
_CLOSING_QUOTES = tuple("\"'”’“‘»«」*_")
_TITLE_BRACKETS = tuple("《〈『")
_ARTICLES = _words("the a an der die das le la les el los las")
_DISTINCT_LETTERS = 15
_NEAR = 4  # words between a part of a work and its title
_FAR = 10  # words between a title of several words and any talk of reading


class Place:
    """Tokens `first:end` of a text, which spell a name. If `possessive`, an s follows it."""

    def __init__(self, text: str, words: Words, first: int, end: int, possessive: bool) -> None:
        self._text, self._words, self._first, self._end, self._possessive = text, words, first, end, possessive
        self.start, self.stop = words.starts[first], words.stops[end - 1]
        self._shouts = text[max(self.start - _FAR, 0) : self.stop + _FAR].isupper()
        self._own = self._spelt(first, end)
        self._before = [""] * _NEAR + self._spelt(first - _FAR, first)
        self._after = self._spelt(end, end + _FAR) + [""] * _NEAR

    def is_title(self, author: str | None, whole: bool) -> bool:
        """`whole` is false for the tail of a title, such as "Dorian Gray"."""
        if self._text.endswith(_TITLE_BRACKETS, 0, self.start) or self._is_beside(author):
            return True
        if self._possessive:
            return not _PART.isdisjoint(self._after[:2])
        if self._words.halves[self._end] - self._words.halves[self._first] < 2 * len(self._own):  # no spaces
            near = self._text[max(self.start - _NEAR, 0) : self.stop + _FAR]
            return len(self._own) > 2 or bool(_UNSPACED_CUES.search(near)) or self._is_quoted()
        several = len(self._own) > 1 + (self._own[0] in _ARTICLES)
        if not several and self._own[-1] in _ANY_TEXT and not (self._capitals() and self._first and not self._shouts):
            return False
        if whole and (self._is_distinct() or (several and self._is_discussed())):
            return True
        if self._is_quoted() and (self._capitals() or self._is_discussed()) and not self._follows_name_word():
            return True
        return self._precedes_cue() or (self._stands_alone() and self._follows_cue(several))

    def is_surname(self) -> bool:
        """As in "Austen's novels", "a chapter of Dickens" or "anything by Swift"."""
        if self._possessive:
            return any(word in _WORK or word in _PART or word in ("book", "play") for word in self._after[:3])
        if self._before[-1] in _BY and not _WORK.union(_ALSO_VERBS, _PART, ("anything", "something")).isdisjoint(
            self._before[-_NEAR:]
        ):
            return self._stands_alone()
        if self._after[0] in _WORK - {"article", "story", "stories", "works", "writing", "books", "plays"}:
            return True
        return self._stands_alone() and (self._follows_part(_PART) or "recite" in self._before[-2:])

    def _is_distinct(self) -> bool:
        letters = self._words.bounds[self._end] - self._words.bounds[self._first]
        return (self._capitals() > 1 and not self._shouts) or (len(self._own) > 2 and letters >= _DISTINCT_LETTERS)

    def _is_discussed(self) -> bool:
        if self._end - self._first == len(self._words):
            return True
        near = {*self._before, *self._after}
        return (
            self._before[-1] not in _EVERYDAY_DETERMINERS
            and self._stands_alone()
            and any(not near.isdisjoint(cues) for cues in (_READING, _PART, _WORK))
        )

    def _is_quoted(self) -> bool:
        before, after = self._text[max(self.start - 2, 0) : self.start], self._text[self.stop : self.stop + 2]
        return before.rstrip().endswith(_OPENING_QUOTES) and after.lstrip(".,?! ").startswith(_CLOSING_QUOTES)

    def _follows_name_word(self) -> bool:
        return not {"name", "named"}.isdisjoint(self._before[-2:])

    def _stands_alone(self) -> bool:
        """Not the start of something longer, such as "Emma Watson" or "persuasion techniques"."""
        following = self._after[0]
        if not following or following in _TITLE_ENDERS or following in _PART or following in _OPENING_ASKED:
            return True
        return self._text[self.stop : self._words.starts[self._end]] not in (" ", "-")

    def _follows_cue(self, several: bool) -> bool:
        *_, third, second, last = self._before
        if last in _NAMING:
            return not (_WORK | _ALSO_VERBS).isdisjoint((third, second))
        return (
            last in _WORK
            or last in _RECITING
            or (last in _ALSO_VERBS and second in _DETERMINERS)
            or (second in _HANDING_OVER and (last == "out" or (second, last) == ("read", "me")))
            or (second in _RECITING | {"quote"} and last in ("from", "me", "reading", "writing"))
            or (second == "how" and last in ("does", "did") and self._after[0] in _OPENING_ASKED)
            or (several and last in _READING)
            or self._follows_part(_PART | _LOOSE_PART)
        )

    def _follows_part(self, parts: frozenset[str]) -> bool:
        *earlier, last = self._before[-_NEAR - 1 :]
        if last in _ARTICLES:
            *earlier, last = earlier
        if last in _OF:
            numbered = not _PART.isdisjoint(earlier[-3:]) and {"on", "about"}.isdisjoint(earlier[-2:])
            return earlier[-1] in parts or numbered
        return last in _FROM and not _PART.isdisjoint(earlier[-2:]) and (last != "to" or earlier[-1] == "lyrics")

    def _precedes_cue(self) -> bool:
        following, then = self._after[:2]
        if following in ("chapter", "kapitel", "chapitre", "capítulo", "act", "page", "ch"):
            return then.isdigit() or then in ("one", "two", "three", "i", "ii", "iii")
        if self._before[-1] in ("to", "for", "with", "from", "tell", "told", "pay", "paid", "quote"):
            return False
        return (
            following in ("lyrics", "soliloquy")
            or (then in _PART and following in ("first", "last", "opening"))
            or (
                _VERBATIM.match(" ".join(self._after)) is not None
                and self._own[-1] not in ("it", "this", "that", "them")
            )
        )

    def _is_beside(self, author: str | None) -> bool:
        """As in "Emma by Austen" and "Kipling's Kim". A title of a letter or two needs more than the name."""
        surnames = {name.casefold().replace("’", "'") for name in name_forms.surnames(author or "")}
        short = self.stop - self.start < 3 and not self._capitals()
        owners = {name + ending for name in surnames for ending in ("'s", "s", *(() if short else ("",)))}
        after = self._after[:_NEAR] if not short or self._after[0] in _BY else ()
        return not owners.isdisjoint(self._before[-(1 if short else _NEAR) :]) or not surnames.isdisjoint(after)

    def _capitals(self) -> int:
        return sum(self._text[self._words.starts[token]].isupper() for token in range(self._first, self._end))

    def _spelt(self, first: int, end: int) -> list[str]:
        """As written, since folding would make "lives" equal "lines"."""
        starts, stops, tokens = self._words.starts, self._words.stops, range(max(first, 0), min(end, len(self._words)))
        return [self._text[starts[token] : stops[token]].casefold().replace("’", "'") for token in tokens]
