"""Cuts a holder's name out of the text beside a notice."""

import re

from guardrail.notices.patterns import Pattern, word_set
from guardrail.text.holders import LEGAL_FORMS
from guardrail.types import Span

_MOST_WORDS = 12
_REACH = 120
_WITHOUT_A_STOP = word_set("incorporated corporation company limited gmbh ag llc kg")
_ABBREVIATIONS = LEGAL_FORMS - _WITHOUT_A_STOP | word_set("al jr sr dr mr mrs ms prof st bros univ dept assn intl")
_JOINERS = word_set(
    "the of and or & + for at et al de del la le les du des y und für von van der den da di its affiliates "
    "subsidiaries contributors authors author developers others team project"
)
_LAST_JOINERS = word_set("al affiliates subsidiaries contributors authors author developers others team project")
_WORD = Pattern(r"[^\S\n]{0,3}(and/or|(?:[^\W_]|[&+@])(?:[^\W_]|[&+@]|[-.'’/](?=[^\W_])){0,40}(?:\(s\))?)([.,!]{0,2})")
_NEXT_STATEMENT = Pattern(
    r"(?i)(?<![a-z])(?:(?:all|some)\s+rights?|alle\s+rechte|tous\s+(?:les\s+)?droits|todos\s+(?:los|os)|tutti\s+i|"
    r"reservados|derechos|copyright|licen[sc]e[de]?|spdx|no\s+part|published|released|distributed|permission|"
    r"reprinted|this|confidential|proprietary|privacy|terms|impressum|datenschutz|https?|www|e-?mail|isbn|cc[ -]by|"
    r"(?:19|20)\d\d)(?![a-z])|[\w.+-]{1,40}@\w|版[权權]所有|保留|未[经經]|無断|不得|禁止"
)
_NAME_OPENING = Pattern(r"(?:\A|\n|[|·•—–]|\s-\s|(?:19|20)\d\d,?\s)[\s#*/;>_]{0,12}|[.!?]\s+")
_SENTENCE_OPENERS = word_set(
    "a an all and any are as but by for he her his i if in is it its my no not of on or our she so that their these "
    "they this to was we what when with you your"
)


def name_after(text: str, position: int, *, any_case: bool = False) -> Span | None:
    """The name that starts at `position`. With `any_case`, its first word may be in lower case."""
    stop = _NEXT_STATEMENT.regex.search(text, position, position + _REACH)
    words = _name_words(text, position, stop.start() if stop else position + _REACH, any_case)
    while words and words[-1][1].lower() in _JOINERS - _LAST_JOINERS | {"and/or"}:
        words.pop()
    if not words or (len(words) == 1 and words[0][1].lower() in _SENTENCE_OPENERS):
        return None
    last = words[-1]
    return words[0].start(1), last.end(1) + (last[2][:1] == "." and _is_abbreviation(last[1]))


def name_before(text: str, position: int) -> Span | None:
    """The name that ends at `position`, where it fills its line or field, follows a year or has a legal form."""
    start = max(0, position - _REACH // 2)
    before = text[start:position].rstrip(" \t,-–—|:")
    for opening in _NAME_OPENING.regex.finditer(before):
        name = None if start and not opening.start() else name_after(before, opening.end())
        if name and before[name[1] :] in ("", "."):
            words = before[name[0] : name[1]]
            mid_line = opening[0].startswith((".", "!", "?")) and "\n" not in opening[0]
            if has_legal_form(words) or not (mid_line and before.endswith(".")):
                return start + name[0], start + name[1]
    return None


def has_legal_form(name: str) -> bool:
    return any(_bare(word) in LEGAL_FORMS for word in name.split()[1:])


def _name_words(text: str, position: int, end: int, any_case: bool) -> list[re.Match[str]]:
    words: list[re.Match[str]] = []
    while len(words) < _MOST_WORDS and (word := _WORD.regex.match(text, position, end)):
        if not (_continues(words[-1], word[1]) if words else _opens(word[1], any_case)):
            break
        words.append(word)
        position = word.end()
    return words


def _opens(word: str, any_case: bool) -> bool:
    if word.isdigit():
        return False
    return not word.islower() or word == "the" or (any_case and word not in _SENTENCE_OPENERS)


def _continues(previous: re.Match[str], word: str) -> bool:
    if _bare(word) in LEGAL_FORMS and (not word.islower() or len(word) > 2):
        return previous[2] != "." or _is_abbreviation(previous[1])
    joins = word in _JOINERS or word == "and/or"
    if previous[2].startswith((".", "!")):
        closed = _bare(previous[1]) in LEGAL_FORMS | {"al", "jr"}
        return _is_abbreviation(previous[1]) and (joins or not (closed or word.islower()))
    if _bare(previous[1]) in LEGAL_FORMS - {"company", "co"}:
        return joins
    if previous[1].islower() and previous[1] not in _JOINERS and previous[1] != "and/or":
        return joins
    return joins or not (
        word.islower()
        or word.isdigit()
        or (word.istitle() and word.lower() in _SENTENCE_OPENERS - {"a", "i", "of", "and", "for"})
    )


def _is_abbreviation(word: str) -> bool:
    return _bare(word) in _ABBREVIATIONS or len(word.rpartition(".")[2]) == 1


def _bare(word: str) -> str:
    return word.lower().replace(".", "").strip(",!")
