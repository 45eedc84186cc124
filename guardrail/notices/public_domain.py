"""Statements that a text is in the public domain, or is a government work with no copyright."""

import re

from guardrail.notices.context import is_reported, sentence_around, stands_alone
from guardrail.notices.cues import Cue, Rule
from guardrail.notices.grants import if_granted
from guardrail.notices.patterns import Wording
from guardrail.notices.subjects import ITSELF, ITSELF_UNSPACED, REPORTED, WORK

_US = r"(?:u\.?\s?s\.?|united states|federal)"
_FREE_OF_COPYRIGHT = (
    r"(?:(?:in|into|to|part of|within) (?:the )?(?:us |u s )?|(?:is|are|as|considered|be) )public domain|gemeinfrei|"
    r"urheberrechtsfrei|(?:dans le|au|du) domaine public|(?:de|del|en|en el|al) dominio público|"
    r"libres? de (?:droits|derechos)|"
    r"not (?:copyrighted|(?:subject to|protected by|covered by|eligible for|under) ~2 copyright)|"
    r"(?:out of|free (?:of|from)(?: known| any)?) copyright|copyright free|(?:has|have|carries) no copyright|"
    r"copyright ~6 (?:has|have) (?:expired|lapsed)|keinen urheberrechtlichen schutz|nicht urheberrechtlich geschützt"
)
_SUBJECT = Wording(
    rf"\b(?:the|all|these|most) ~4 {WORK} ~12 (?:is|are|ha(?:s|ve) been) ~4 public domain|"
    r"\b(?:the (?:text|contents?|code|software|source|following)|this (?:is|has been)|as such|"
    r"(?:this|these) ~3 (?:is|are) ~2 public domain|"
    r"(?:information|contents?|materials?|text|data|publications) ~8 (?:on|in|of|from|by) (?:this|our|~3 web ?sites?)|"
    rf"{_US} government works?|work of the {_US} ~1 government|{_US} public domain|any copyright|"
    r"(?:i|we|authors?|hereby) ~6 (?:place|release|dedicate|put|donate)[sd]?|"
    r"(?:may|can) be (?:freely )?(?:used|copied|reproduced|reprinted|(?:re)?distributed) ~6 (?:freely|without)|"
    r"(?:may|can) be freely)\b"
)
_NOT_SO = Wording(
    r"\b(?:not|never|no longer|will|if|whether|when|until|which|nicht|wird|pas|no (?:es|está)|enters?|falls?)\b"
    r"(?! (?:otherwise|noted|stated|copyrighted|subject|protected))[^,;]{0,50}\Z"
)


def _statement(text: str, match: re.Match[str]) -> Cue:
    return Cue("licence", *match.span(), "public_domain")


def _said_of_itself(text: str, match: re.Match[str]) -> Cue | None:
    lower = match.string
    start, end = sentence_around(lower, *match.span())
    subject = ITSELF.regex.search(lower, start, end) or _SUBJECT.regex.search(lower, start, end)
    if not subject or REPORTED.regex.search(lower, start, end) or _NOT_SO.regex.search(lower, start, match.start()):
        return None
    return Cue("licence", min(subject.start(), match.start()), match.end(), "public_domain")


def _dedication(text: str, match: re.Match[str]) -> Cue | None:
    return None if is_reported(match.string, *match.span()) else _statement(text, match)


def _label(text: str, match: re.Match[str]) -> Cue | None:
    return None if if_granted(match, None).weak else _statement(text, match)


def _alone(text: str, match: re.Match[str]) -> Cue | None:
    return (
        _statement(text, match) if text[match.start()].isupper() and stands_alone(match.string, *match.span()) else None
    )


_TRIGGERS = "domain copyright copyrighted gemeinfrei urheberrechtsfrei domaine dominio libre libres"
RULES = (
    Rule(f"{_TRIGGERS} urheberrechtlich urheberrechtlichen", _FREE_OF_COPYRIGHT, _said_of_itself),
    Rule(
        "domain",
        r"(?<!be\s)(?<!are\s)(?<!was\s)(?<!were\s)(?<!been\s)(?:placed|released|dedicated|put|contributed) "
        r"(?:in|into|to) (?:the )?public domain",
        _dedication,
    ),
    Rule(
        _TRIGGERS,
        r"(?:in the )?public domain(?: mark(?: 1\.0)?| dedication| in the (?:usa|united states)| notice)?|gemeinfrei|"
        r"domaine public|(?:(?:obra|texto) (?:de|en el) )?dominio público|(?:texte |œuvre )?libre de droits",
        _label,
    ),
    Rule("copyright reserved", r"no (?:rights reserved|copyright)|(?:not in|out of) copyright", _alone),
    Rule(
        "copyright",
        r"\b(?:authors?|hereby|i|we) ~12 (?:disclaims?|waives?) (?:all |any |my |our )?copyright(?! interest)|"
        r"copyright and related rights ~6 (?:are|is) waived|no copyright is claimed|"
        r"no known copyright restrictions|(?:waived|dedicated) all copyright and related|"
        rf"not subject to copyright (?:protection )?in the {_US}",
        _statement,
    ),
    Rule(
        "government",
        rf"this ~5 is an? (?:official )?(?:work of the {_US} (?:federal )?government|{_US} government work)",
        _dedication,
    ),
    Rule(
        "restrictions",
        r"this e-?book is for the use of anyone anywhere ~14 at no cost and with almost no restrictions",
        _statement,
    ),
    Rule("rightsstatements", r"(?:https?://)?rightsstatements\.org/(?:vocab|page)/(?:noc-us|nkc)", _statement),
    Rule(
        "域 权 權",
        rf"{ITSELF_UNSPACED}[^。\n不未]{{0,40}}?(?:(?:[属屬处處][于於]?|[进進]入了?)公[有共众眾][领領]域|"
        r"不(?:受|[适適]用[于於]?)[^。\n]{0,12}?(?:著作|版)[权權]法?(?:保[护護])?|"
        r"(?:著作|版)[权權](?:保[护護])?期?限?已[经經]?(?:[过過]期|[届屆][满滿]))",
        _statement,
    ),
    Rule(
        "パ 権",
        rf"{ITSELF_UNSPACED}[^。\n]{{0,60}}?(?:パブリック・?ドメイン(?:です|である|にあり|の状態|に置|とし|に属し)|"
        r"著作権[のはが]?(?:保護期間[がは])?(?:満了|消滅|切れ|を放棄)(?!し?て?い?(?:ません|ない)|する))",
        _statement,
    ),
)
