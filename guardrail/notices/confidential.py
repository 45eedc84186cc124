"""Confidentiality footers and markings."""

import re

from guardrail.notices.claims import take_name_before
from guardrail.notices.context import is_reported, stands_alone
from guardrail.notices.cues import Cue, Rule, plain
from guardrail.notices.patterns import Pattern
from guardrail.notices.prohibitions import naming_owner
from guardrail.notices.subjects import WORK

_FIELD_END = Pattern(r"[ \t*=]{0,6}(?:\r?\n|\Z|[|·•\]).–—©]|-\s)")
_OF_ANOTHER_THING = Pattern(r" (?:format|protocol|driver|blend|formula|algorithm|computing)")
_confidential = naming_owner("confidential")


def _marking(text: str, match: re.Match[str]) -> Cue | None:
    """A word such as "Confidential" that stands by itself, or after a name, in a header or footer."""
    if text[match.start()].islower() or not _FIELD_END.after(text, match.end()):
        return None
    cue = Cue("confidential", *match.span())
    take_name_before(cue, text)
    if cue.holder and cue.holder.lower() in ("strictly", "highly", "company", "private and", "draft"):
        cue.holder = None
    return cue if stands_alone(match.string, cue.start, cue.end) else None


def _confidential_pair(text: str, match: re.Match[str]) -> Cue | None:
    """A pair such as "Confidential and proprietary" is a marking when capitalised, and otherwise talk."""
    cue = _confidential(text, match)
    if cue is None or text[match.start()].islower():
        return None
    if not cue.holder:
        take_name_before(cue, text)
    return cue


def _said_of_itself(text: str, match: re.Match[str]) -> Cue | None:
    if is_reported(match.string, *match.span()) or _OF_ANOTHER_THING.after(match.string, match.end()):
        return None
    return _confidential(text, match)


_SECRET = r"(?:confidential|proprietary|privileged)"
RULES = (
    Rule("confidential proprietary", rf"(?:{_SECRET}|private) (?:and )?{_SECRET}", _confidential_pair),
    Rule(
        "confidential proprietary",
        rf"(?:this|these) ~2 {WORK} ~12 (?:is|are|contains?|constitutes?) ~6 (?:confidential|proprietary)(?: "
        rf"(?:and |or )?{_SECRET})?|information (?:contained )?(?:herein|in this) ~8 (?:confidential|proprietary)",
        _said_of_itself,
    ),
    Rule("confidence", r"commercial in confidence", _marking),
    Rule(
        "confidential confidentiel vertraulich confidencial",
        r"(?:documento? |información |informations? )?(?:strictly |highly |streng |strictement |"
        r"estrictamente )?(?:confidential|confidentiel|"
        r"vertraulich|"
        r"confidencial)(?: information)?",
        _marking,
    ),
    Rule(
        "proprietary secrets",
        r"(?:this is )?unpublished proprietary (?:source code|information|work)|contains? ~4 trade secrets ~3 of",
        _confidential,
    ),
    Rule(
        "internal internen interne interno",
        r"(?:for )?internal use only|nur (?:für den|zum) internen gebrauch|"
        r"(?:à )?usage interne (?:uniquement|seulement)|"
        r"sólo para uso interno",
        _marking,
    ),
    Rule(
        "供 密 勿",
        r"[仅僅]供[内內]部(?:使用|[参參]考)|"
        r"(?:(?:公司|商[业業])[机機]密|[内內]部[资資]料)[，,\s]{0,2}(?:[请請]勿|[严嚴]禁|不得)外[传傳泄]",
        plain("confidential"),
    ),
    Rule("vertrauliche vertraulich", r"diese[sr]? ~4 (?:enthält|ist) ~2 vertraulich\w{0,2}", plain("confidential")),
    Rule(
        "confidentiel confidentiels confidentielles",
        r"ce (?:document|message|courriel|rapport) ~8 (?:est|sont|contient|contenir) ~3 confidentiel\w{0,3}",
        plain("confidential"),
    ),
    Rule(
        "confidencial confidenciales",
        r"este (?:documento|mensaje|correo|informe) ~8 (?:es|son|contiene|contener) ~3 confidencial\w{0,2}",
        plain("confidential"),
    ),
    Rule(
        "秘 密",
        r"(?:社|部|関係者)外秘(?![のをはがと])|(?:[内內]部[资資]料|[机機]密文件)[，,\s]{0,2}(?:注意|"
        r"[严嚴]格)保密|本文[件档檔][^。\n]{0,20}?(?:[机機]密|保密)(?:信息|[资資][料訊])",
        plain("confidential"),
    ),
)
