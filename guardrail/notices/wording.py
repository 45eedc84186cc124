"""Tells the stock words of notices from a work's own prose."""

from collections.abc import Iterable
from re import Match

from guardrail.notices.patterns import Pattern, word_set
from guardrail.types import Span

_REACH = 500
_MOST_OTHER_WORDS = 3
_MOST_OWN_WORDS = 8
_LEGAL = word_set(
    "allowed authorisation duplicate duplication forbidden reprint reprinted reprinting reproduce republish "
    "republished republication redistribution required requires reuse unauthorised unauthorized bedarf erlaubnis "
    "erlaubt réservée gestattet kopieren nachdruck untersagt verboten vervielfaeltigung vervielfältigung weitergabe "
    "weiterverbreitung copie diffusion interdit interdite interdites reproduire strictement copia copiar distribución "
    "permiso prohibida prohibido reproducción reproducir access agreement applicable approval article articles "
    "attribution author authors authorization book brief broadcast case certain cited commercial commons compliance "
    "condition conditions confidential consent contents copied copies copy copying copyright creative credited "
    "critical database digital disclosed disclosure display distribute distributed distribution document "
    "documentation domain duplicated electronic electronically embodied except express file foundation form format "
    "free granted hereby holder including information intended international invented known later law laws licence "
    "license licensed limitation limited material means mechanical media medium methods modification modify "
    "noncommercial obtaining open option original otherwise owner part permission permits permitted photocopy "
    "photocopying prior program prohibited properly property proprietary protected provided publication published "
    "publisher publishers purpose quotations recipient recording redistribute redistributed reproduced reproduction "
    "restriction retrieval review reviews rewritten rights scanning software solely source storage stored strictly "
    "system systems terms transmitted unrestricted use used uses version whatsoever whole work writing written affero "
    "general gnu http https lesser org public reserved www genehmigung zustimmung schriftliche schriftlicher verlages "
    "verlags verarbeitet verbreitet vervielfältigt werk lizenz elektronischer systeme verwendung autorisation écrite "
    "préalable éditeur auteur partielle intégrale procédé œuvre autorización permiso previo previa escrito editor "
    "parcial total obra medio procedimiento licencia titulares"
)
_LINKING = word_set(
    "do please jede jeder jegliche jeglicher nicht nur mit sind il toute queda está "
    "a an and any are as at be but by can either for from in into is it its may no not now of on or other s such that "
    "the this to under which with without you your der des die das oder und ohne unter werden einer ist de du d l la "
    "le ou et sans par est cette el los las o y sin por del su esta cualquier"
)
_WORD_OR_STOP = Pattern(r"(?P<stop>[.!?。](?!\d)|\n\W{0,4}\n)|[^\W\d]+")
_WORD = Pattern(r"[\u3040-\u9fff]{1,4}|[^\W\d]+")


def is_boilerplate(wording: str) -> bool:
    """False where a rule has matched across so many other words that they could be a work's own."""
    return other_words(wording.lower()) <= _MOST_OWN_WORDS


def other_words(lower: str) -> int:
    return sum(word not in _LEGAL and word not in _LINKING for word in _WORD.regex.findall(lower))


def widened(lower: str, start: int, end: int) -> Span:
    """The span with the rest of its legal sentence."""
    before = list(_WORD_OR_STOP.regex.finditer(lower, max(0, start - _REACH // 5), start))
    first = _last_legal(reversed(before), others=0)
    last = _last_legal(_WORD_OR_STOP.regex.finditer(lower, end, end + _REACH), others=_MOST_OTHER_WORDS)
    return first.start() if first else start, last.end() if last else end


def _last_legal(words: Iterable[Match[str]], others: int) -> Match[str] | None:
    last = None
    for word in words:
        if word[0] in _LEGAL or word[0] == "this":
            last = word
        elif word[0] not in _LINKING:
            others -= 1
        if word["stop"] or others < 0:
            break
    return last
