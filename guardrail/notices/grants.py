"""Tells a licence that is being granted from one that is only mentioned."""

import re

from guardrail.notices.cues import Cue
from guardrail.notices.patterns import Pattern, Wording
from guardrail.notices.spdx import status_of

_GRANTED = Wording(
    r"(?:(?:\b(?:(?:re|dual ?)?licen[sc]ed|released|distributed|available|published|provided|offered|shared|covered|"
    r"governed|subject|used?|modif(?:y|ied)|licensed? this|(?:re)?distribute|article|lizenziert|steht|stehen|"
    r"veröffentlicht|disposition|disponibles?|publiée?s?|distribuée?s?|est|está|publica\w{0,3}|licenciad[oa]|"
    r"distribuye) "
    r"~8 (?:under|by|to|with|unter|sous|selon|bajo)|\b(?:under|unter|sous|bajo) (?:the terms|den bedingungen|"
    r"der lizenz|licence|(?:una |la )?licencia)) ~9 |\b(?:licen[sc]es?|lizenz|licencia)[\"'*\s]{0,3}[:=]{1,2} ?~3 |"
    r"(?:采用|採用|依据|根据|遵循|基于|以|は)[^。\n]{0,12})\Z"
)
_FIELD_START = Pattern(r"(?:\A|[\n|·•\[(:,/©.–—]|\s-)[\s#*/;>=\"'-]{0,40}(?:the\s)?\Z")
_FIELD_END = Pattern(r"(?:\s(?:licen[sc]ed?|lizenz))?[ \t*=\"']{0,6}(?:\r?\n|\Z|[|·•\[\]().,;/–—©<]|-\s|copyright)")


def licence_cue(match: re.Match[str], licence: str | None, *, formal: bool = False) -> Cue:
    return Cue("licence", *match.span(), status_of(licence) if licence else "open", licence, formal=formal)


def if_granted(match: re.Match[str], licence: str | None) -> Cue:
    """A cue for a licence's name: firm after words that grant it or when it stands alone, otherwise weak."""
    cue = licence_cue(match, licence)
    if grant := _GRANTED.before(match.string, cue.start, 200):
        cue.start = grant.start()
    else:
        cue.weak = not (_FIELD_START.before(match.string, cue.start, 48) and _FIELD_END.after(match.string, cue.end))
    return cue
