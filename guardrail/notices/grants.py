"""Tells a licence that is being granted from one that is only mentioned."""

import re

from guardrail.notices.context import stands_alone
from guardrail.notices.cues import Cue
from guardrail.notices.patterns import Wording
from guardrail.notices.spdx import status_of
from guardrail.notices.subjects import WORK

_GRANTING = (
    r"(?:re|dual ?)?licen[sc]ed|released|(?:re)?distributed?|available|(?:re)?published|reproduced|provided|offered|"
    r"shared|covered|governed|subject|used?|share|adapt|modif(?:y|ied)|licensed? this|article|marked|lizenziert|"
    r"steht|stehen|ist|sind|"
    r"veröffentlicht|disposition|disponibles?|publiée?s?|distribuée?s?|est|sont|están?|publica\w{0,3}|licenciad[oa]|"
    r"distribuye"
)
_GRANTED = Wording(
    rf"(?:\b(?:{_GRANTING}) ~8 (?:under|by|(?<!available\s)to|with|(?<=licen[sc]ed\s)as|unter|sous|selon|bajo) ~9 |"
    r"\b(?:under|unter|sous|bajo) "
    r"(?:the terms|los términos|les termes|den bedingungen|der lizenz|licence|(?:una |la )?licencia) ~9 |"
    r"\b(?:licen[sc]es?|lizenz|licencia)[\"'*\s]{0,3}[:=]{1,2} ?~3 |"
    rf"\b(?:(?:this|our|all) ~2 {WORK}|contents?|text) "
    r"(?:(?:is|are) (?:licen[sc]ed |under )?|uses |has |carries )(?:the |an? )?|"
    r"(?:采用|採用|依据|根据|遵循|基于|以|は|在|(?:ライセンス|协议|许可证?)[:：])[^。\n]{0,12})\Z"
)


def licence_cue(match: re.Match[str], licence: str | None, *, formal: bool = False) -> Cue:
    return Cue("licence", *match.span(), status_of(licence) if licence else "open", licence, formal=formal)


def if_granted(match: re.Match[str], licence: str | None) -> Cue:
    """A cue for a licence's name: firm after words that grant it or when it stands alone, otherwise weak."""
    cue = licence_cue(match, licence)
    if grant := _GRANTED.before(match.string, cue.start, 200):
        cue.start = grant.start()
    else:
        cue.weak = not stands_alone(match.string, *match.span())
    return cue
