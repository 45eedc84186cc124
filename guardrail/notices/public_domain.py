"""Statements that a text is in the public domain, or is a government work with no copyright."""

import re

from guardrail.notices.cues import Cue, Rule
from guardrail.notices.grants import if_granted

_THIS = (
    r"(?:this|these|the (?:text|contents?|code|software|materials?|information|data|files?|source|following)|"
    r"all (?:\w{1,12} )?(?:contents?|code|materials?|information|files|text))"
)
_HERE = (
    r"(?:information|contents?|materials?|images|works?|text|documents|data|publications) ~6 (?:on|in|of|from) "
    r"(?:this|our|the \w{1,20} web ?site)"
)
_US = r"(?:u\.?\s?s\.?|united states|federal)"


def _statement(text: str, match: re.Match[str]) -> Cue:
    return Cue("licence", *match.span(), "public_domain")


def _unless_denied(text: str, match: re.Match[str]) -> Cue | None:
    denied = re.search(r"\b(?:not|never|no longer|will|would|if|whether|when|nicht|pas|no es)\b", match[0])
    return None if denied else _statement(text, match)


def _label(text: str, match: re.Match[str]) -> Cue | None:
    cue = if_granted(match, None)
    cue.status = "public_domain"
    return None if cue.weak else cue


RULES = (
    Rule(
        "domain",
        rf"{_THIS} ~14 (?:is|are|been|was|be) ~4 (?:in|into|to) the public domain|{_THIS} ~6 (?:is|are) public domain",
        _unless_denied,
    ),
    Rule(
        "domain",
        r"(?:i|we|authors?|hereby) ~6 (?:place[sd]?|release[sd]?|dedicate[sd]?|put|donate[sd]?) ~12 (?:in|into|to) "
        r"the public domain",
        _unless_denied,
    ),
    Rule(
        "domain",
        r"(?<!be\s)(?<!is\s)(?<!are\s)(?<!was\s)(?<!were\s)(?:placed|released|dedicated|put) (?:in|into|to) the "
        r"public domain",
        _statement,
    ),
    Rule(
        "domain gemeinfrei domaine dominio",
        r"(?:in the )?public domain(?: mark(?: 1\.0)?| dedication| in the usa| notice)?|gemeinfrei|domaine public|"
        r"dominio público",
        _label,
    ),
    Rule(
        "copyright",
        r"(?:authors?|hereby) disclaims? (?:all )?copyright|no copyright is claimed|no known copyright restrictions|"
        r"waived all copyright and related",
        _statement,
    ),
    Rule(
        "copyright",
        rf"{_THIS} ~24 (?:is|are) not (?:subject to|protected by|covered by|eligible for) ~2 copyright|"
        rf"not subject to copyright (?:protection )?in the {_US}",
        _statement,
    ),
    Rule(
        "government",
        rf"{_THIS} ~4 is a (?:work of the {_US} (?:federal )?government|{_US} government work)",
        _statement,
    ),
    Rule(
        "restrictions",
        r"this e-?book is for the use of anyone anywhere ~14 at no cost and with almost no restrictions",
        _statement,
    ),
    Rule("domain", rf"{_HERE} ~10 (?:is|are) ~3 public domain", _unless_denied),
    Rule("domain", r"(?:as a work of the ~4 government|as such) ~4 is in the public domain", _statement),
    Rule("rightsstatements", r"(?:https?://)?rightsstatements\.org/(?:vocab|page)/(?:noc-us|nkc)", _statement),
    Rule("gemeinfrei", r"diese[sr]? ~8 (?:ist|sind) ~4 gemeinfrei", _unless_denied),
    Rule(
        "domaine",
        r"(?:ce|cet|cette|ces) ~8 (?:est|sont|appartient|relève) ~2 (?:dans le|au|du) domaine public",
        _unless_denied,
    ),
    Rule(
        "dominio",
        r"(?:est[ea]|est[oa]s) ~8 (?:es|son|está|están|encuentra|pertenece) (?:de|del|en el|en|al) dominio público",
        _unless_denied,
    ),
    Rule("域", r"[本此该該这這][^。\n不未]{0,40}?(?:[属屬处處][于於]|[进進]入了?)公[有共][领領]域", _statement),
    Rule(
        "パ 権",
        r"(?:この|本)[^。\n]{0,60}?(?:パブリック・?ドメイン(?:です|にあります|の状態|に置|とし)|"
        r"著作権の?保護期間が満了)",
        _statement,
    ),
)
