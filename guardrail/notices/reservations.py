"""Wordings that reserve rights or say that a text is under copyright."""

import re

from guardrail.notices.claims import take_name_before
from guardrail.notices.context import is_reported, sentence_around, stands_alone
from guardrail.notices.cues import Cue, Rule, plain
from guardrail.notices.names import name_after
from guardrail.notices.patterns import Wording
from guardrail.notices.subjects import ITSELF, ITSELF_UNSPACED, WORK

_ROLE = Wording(r" ~2 (?:authors?|publishers?|owners?|licensors?|company)\b")


def _reservation(text: str, match: re.Match[str]) -> Cue:
    cue = Cue("reservation", *match.span())
    take_name_before(cue, text)
    return cue


def _reservation_then_name(text: str, match: re.Match[str]) -> Cue:
    cue = Cue("reservation", *match.span())
    name = name_after(text, cue.end + text.startswith((":", "："), cue.end))
    if name and name[1] - name[0] <= 30:
        cue.holder, cue.end = text[name[0] : name[1]], name[1]
    else:
        take_name_before(cue, text)
    return cue


def _owned(text: str, match: re.Match[str]) -> Cue | None:
    """A text is claimed as property only when the text is its subject and a name or a role follows."""
    name = name_after(text, match.end())
    if not ITSELF.after(match.string, match.start()) or not (name or _ROLE.after(match.string, match.end())):
        return None
    return Cue("reservation", *match.span(), holder=text[slice(*name)] if name else None)


def _said_of_itself(text: str, match: re.Match[str]) -> Cue | None:
    lower = match.string
    sentence = sentence_around(lower, *match.span())
    subject = ITSELF.regex.search(lower, sentence[0], match.start())
    if is_reported(lower, *match.span()) or not (subject or stands_alone(lower, *match.span())):
        return None
    return Cue("reservation", (subject or match).start(), match.end())


RULES = (
    Rule("reserved", r"all (?:other |(?!water|mineral)\w{1,12} )?rights? (?:are )?reserved", _reservation),
    Rule("rightsstatements", r"(?:https?://)?rightsstatements\.org/(?:vocab|page)/inc", plain("reservation")),
    Rule("reserved", r"all rights ~16 are reserved", plain("reservation")),
    Rule("vorbehalten", r"(?:alle|sämtliche) (?:\w{1,12} )?\w{0,12}rechte ~16 vorbehalten", _reservation),
    Rule("reserves reserve", r"tous (?:les )?droits? ~12 réservés?", _reservation),
    Rule(
        "reservados",
        r"(?:todos l?os )?(?:derechos|direitos) (?:están )?reservados|reservados todos l?os (?:derechos|direitos)",
        _reservation,
    ),
    Rule(
        "riservati riservata voorbehouden",
        r"tutti i diritti (?:sono )?riservati|riproduzione riservata|alle rechten voorbehouden",
        _reservation,
    ),
    Rule("权 權", r"(?:版[权權]|著作[权權])所有(?![者人权權的])", _reservation_then_name),
    Rule("权 權", r"保留(?:所有|一切|全部)[权權]利", plain("reservation")),
    Rule("権", r"著作権所有(?!者)|(?:すべて|全て)の権利を(?:保有|留保)", plain("reservation")),
    Rule(
        "copyright copyrighted",
        rf"(?:this|these|all|our|the following) ~2 {WORK} ~8 (?:is|are) (?:(?:fully )?(?:protected (?:by|under)|"
        r"subject to|covered by) ~5 copyright|copyright protected|copyrighted|(?:in|under) copyright)",
        plain("reservation"),
    ),
    Rule(
        "asserted asserts",
        r"moral rights? of the ~2 ha(?:s|ve) been asserted|to be identified as the authors? ~8 asserted|"
        r"assert(?:s|ed) (?:his|her|their|the) ~14 to be identified as",
        plain("claim"),
    ),
    Rule(
        "property propriete propiedad",
        rf"(?:this|these|all) ~2 {WORK} ~6 (?:is|are|remains?) the ~3 property of|"
        r"(?:ce|cet|cette|ces) ~6 (?:est|sont) la propriété (?:exclusive )?de|"
        r"(?:est[ea]|est[oa]s) ~6 (?:es|son) propiedad (?:exclusiva )?de",
        _owned,
    ),
    Rule(
        "copyright copyrighted urheberrechtlich auteur autor intelectual droits",
        r"(?<!not\s)(?<!nicht\s)(?<!pas\s)(?:remains? (?:in|under) copyright|copyrighted material|"
        r"protected by copyright|urheberrechtlich geschützt(?:e[rs]? (?:material|inhalt|werk))?|droits réservés|"
        r"(?:contenu )?protégée?s? par ~4 droits? d auteur|"
        r"(?:material |contenido |obra )?protegid[oa]s? por ~4 (?:derechos de autor|copyright|propiedad intelectual))",
        _said_of_itself,
    ),
    Rule("rechte", r"alle rechte (?:liegen |verbleiben )?beim?", plain("reservation")),
    Rule("urheberrecht", r"(?:inhalte|werke|texte|beiträge) ~8 unterliegen dem ~1 urheberrecht", plain("reservation")),
    Rule(
        "权 權 権",
        rf"{ITSELF_UNSPACED}[^。\n不]{{0,30}}?(?:受[^。\n]{{0,12}}?(?:著作|版)[权權][^。\n]{{0,12}}?保[护護]|"
        r"著作権[^。\n]{0,16}?保護されて(?:います|いる|おり))",
        plain("reservation"),
    ),
)
