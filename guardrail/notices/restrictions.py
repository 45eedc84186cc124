"""Wordings that reserve rights, forbid copying or mark a text as confidential."""

import re

from guardrail.notices.claims import take_name_before
from guardrail.notices.cues import Cue, Kind, Reader, Rule
from guardrail.notices.names import name_after
from guardrail.notices.patterns import Pattern, Wording

_WORK = (
    r"(?:book|e-?book|publication|work|material|document|documentation|article|content|text|manual|guide|report|"
    r"website|site|page|software|file|code|program|script|screenplay|play|story|paper|journal|edition|product|"
    r"presentation|information|transcript|newsletter|message|e-?mail|communication|lyric|copy|chapter|database)s?"
)
_COPIED = (
    r"(?:reproduced|copied|photocopied|reprinted|republished|published|redistributed|distributed|duplicated|"
    r"transmitted|rewritten|broadcast|performed|resold)"
)
_COPIED_TRIGGERS = "reproduced copied photocopied reprinted republished redistributed duplicated rewritten resold"
_COPYING = r"(?:reproduction|copying|duplication|redistribution|republication|distribution|reprinting|reuse)"
_COPYING_TRIGGERS = "reproduction copying duplication redistribution republication reprinting reuse"
_OWNER_FOLLOWS = Wording(
    r"(?:[^.]|\.(?=\w)){0,320}?\b(?:permission|consent|authori[sz]ation|approval|property|information|secrets?|"
    r"proprietary|confidential) (?:in writing )?(?:of|from|to) "
)
_OPEN_TERMS = Wording(r"[^.]{0,120}?(?:except (?:as|in) ~4 (?:this|the) licen[sc]e|to endorse)")
_FIELD_START = Pattern(r"(?:\A|[\n|·•\[(:.–—]|\s-)[ \t#*/;>=-]{0,12}\Z")
_FIELD_END = Pattern(r"[ \t*=]{0,6}(?:\r?\n|\Z|[|·•\]).–—©]|-\s)")


def _plain(kind: Kind) -> Reader:
    return lambda text, match: Cue(kind, *match.span())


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


def _naming_owner(kind: Kind) -> Reader:
    def read(text: str, match: re.Match[str]) -> Cue | None:
        if _OPEN_TERMS.after(match.string, match.end()):
            return None
        cue = Cue(kind, *match.span())
        lead = _OWNER_FOLLOWS.after(match.string, cue.start, 400)
        name = name_after(text, lead.end()) if lead else None
        if name and not text[name[0] : name[1]].lower().endswith(("publisher", "author", "owner", "company")):
            cue.holder = text[name[0] : name[1]]
        return cue

    return read


def _marking(text: str, match: re.Match[str]) -> Cue | None:
    """A word such as "Confidential" that stands by itself, or after a name, in a header or footer."""
    if text[match.start()].islower() or not _FIELD_END.after(text, match.end()):
        return None
    cue = Cue("confidential", *match.span())
    take_name_before(cue, text)
    if cue.holder and cue.holder.lower() in ("strictly", "highly", "company", "private and", "draft"):
        cue.holder = None
    return cue if _FIELD_START.before(text, cue.start, 16) else None


def _confidential_pair(text: str, match: re.Match[str]) -> Cue | None:
    """ "Confidential and proprietary" is a marking when capitalised, and talk in the middle of a sentence."""
    cue = _confidential(text, match)
    if cue is None or text[match.start()].islower():
        return None
    if not cue.holder:
        take_name_before(cue, text)
    return cue


_prohibition = _naming_owner("prohibition")
_confidential = _naming_owner("confidential")

_RESERVATIONS = (
    Rule("reserved", r"all (?:other |\w{1,12} )?rights? (?:are )?reserved", _reservation),
    Rule("reserved", r"all rights ~16 are reserved", _plain("reservation")),
    Rule("vorbehalten", r"(?:alle|sämtliche) (?:\w{1,12} )?rechte ~16 vorbehalten", _reservation),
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
    Rule("权 權", r"保留(?:所有|一切|全部)[权權]利", _plain("reservation")),
    Rule("権", r"著作権所有(?!者)|(?:すべて|全て)の権利を(?:保有|留保)", _plain("reservation")),
    Rule(
        "copyright copyrighted",
        rf"(?:this|these|all|the following) ~2 {_WORK} ~8 (?:is|are) (?:(?:fully )?(?:protected (?:by|under)|"
        r"subject to|covered by) ~5 copyright|copyright protected|copyrighted|(?:in|under) copyright)",
        _plain("reservation"),
    ),
    Rule(
        "asserted",
        r"moral rights? of the ~2 ha(?:s|ve) been asserted|to be identified as the authors? ~8 asserted",
        _plain("claim"),
    ),
    Rule("urheberrechtlich", r"(?:ist|sind) ~4 urheberrechtlich geschützt", _plain("reservation")),
    Rule("urheberrecht", r"(?:inhalte|werke|texte|beiträge) ~8 unterliegen dem ~1 urheberrecht", _plain("reservation")),
    Rule(
        "auteur",
        r"(?:ce|cet|cette|ces|tous les) ~8 (?:est|sont) protégée?s? par ~4 droits? d auteur",
        _plain("reservation"),
    ),
    Rule(
        "protegido protegida protegidos protegidas",
        r"(?:est[ea]|est[oa]s|todos los) ~8 protegid[oa]s? por ~4 (?:derechos de autor|copyright|propiedad intelectual)",
        _plain("reservation"),
    ),
)

_PROHIBITIONS = (
    Rule(
        _COPIED_TRIGGERS + " transmitted portion",
        rf"no (?:part|portion)s? of (?:this|these|the|it) ~14 (?:may|can|shall|should|must|is to) be ~6 {_COPIED}",
        _prohibition,
    ),
    Rule(
        _COPIED_TRIGGERS,
        rf"(?:{_WORK} ~12 |it )(?:(?:may|must|shall|can|should) ?not|(?:is|are) not to) be ~6 {_COPIED}(?= ~24 (?:without|whole|any|rewritten|redistributed|except|or)\b)",
        _prohibition,
    ),
    Rule(
        _COPIED_TRIGGERS,
        rf"not (?:to )?be ~4 {_COPIED} ~16 without ~5 (?:permission|consent|authori[sz]ation)",
        _prohibition,
    ),
    Rule(
        _COPYING_TRIGGERS,
        rf"{_COPYING} ~24 (?:without ~5 (?:permission|consent|authori[sz]ation) ~8 |of this ~10 |in whole or in part ~6 )(?:prohibited|forbidden|not (?:permitted|allowed))|{_COPYING} ~12 (?:prohibited|forbidden) without",
        _prohibition,
    ),
    Rule(
        "unauthorized unauthorised",
        rf"unauthori[sz]ed ~4 (?:{_COPYING}|use) ~16 (?:prohibited|forbidden)",
        _prohibition,
    ),
    Rule(
        "reproduce redistribute republish distribute",
        r"(?:you may not|you must not|do not) ~3 (?:reproduce|redistribute|republish|copy ~3 distribute)(?= ~16 (?:this|without|our|any)\b| ?[.\n]| ?\Z)",
        _prohibition,
    ),
    Rule(
        _COPYING_TRIGGERS + " distribution",
        rf"not for (?:\w{{1,12}} or )?{_COPYING}|no (?:further )?{_COPYING} ~6 (?:without ~3 permission|is permitted)",
        _prohibition,
    ),
    Rule(
        "reprinted reproduced excerpted republished",
        r"(?<!be\s)(?:reprinted|reproduced|excerpted|republished) (?:here )?(?:by|with) (?:the )?(?:kind )?permission",
        _prohibition,
    ),
    Rule("permission", r"used (?:by|with) permission(?= (?:of|from)\b| ?[.\n])", _prohibition),
    Rule("commercial", rf"{_WORK} (?:is|are) ~2 for ~2 (?:personal ~1 )?non ?commercial use only", _prohibition),
    Rule("eula", r"(?:subject to|governed by|licensed under) ~8 eula", _prohibition),
    Rule("sold", r"is licensed not sold|is sold subject to the condition that it shall not", _prohibition),
    Rule(
        "nachdruck vervielfaltigung weiterverbreitung",
        r"(?:nachdruck|vervielfältigung|weiterverbreitung) ~24 (?:verboten|untersagt|nicht gestattet|unzulässig|(?:nur mit|bedarf|bedürfen) ~5 (?:genehmigung|zustimmung|erlaubnis))",
        _prohibition,
    ),
    Rule(
        "reproduziert vervielfaltigt",
        r"(?:kein teil ~4 darf|(?:darf|dürfen) ~4 (?:nicht|ohne)) ~24 (?:reproduziert|vervielfältigt)",
        _prohibition,
    ),
    Rule(
        "interdite interdites interdit illicite", r"(?:reproduction|copie) ~28 (?:interdite?s?|illicite)", _prohibition
    ),
    Rule(
        "reproduite reproduit",
        r"(?:aucune partie|aucun extrait) ~8 ne (?:peut|doit|saurait) être ~3 reproduite?",
        _prohibition,
    ),
    Rule(
        "reproduccion",
        r"(?:(?:queda |está )?(?:prohibida|prohíbe)|no se permite|no está permitida) ~20 reproducción|reproducción ~16 prohibida",
        _prohibition,
    ),
    Rule(
        "reproducida reproducirse",
        r"ninguna parte de ~10 (?:puede|podrá) (?:ser reproducida|reproducirse)",
        _prohibition,
    ),
    Rule(
        "载 載 制 製 翻",
        r"(?:未[经經][^。\n]{0,30}?)?(?:不得|禁止|[严嚴]禁|[请請]勿|[谢謝][绝絕])[^。\n]{0,14}?(?:[转轉][载載]|[复複][制製]|翻印)|(?:翻印|[转轉][载載]|侵[权權]|[违違]者)必究",
        _plain("prohibition"),
    ),
    Rule(
        "断",
        r"禁[・\s]?無断(?:転載|複製|複写)|無断(?:で|での|の)?(?:転載|複製|複写|転用|使用|引用)[^。\n]{0,40}?(?:禁止|禁じ|禁ず|お断り|ご遠慮|厳禁)",
        _plain("prohibition"),
    ),
    Rule("複", r"不許複製", _plain("prohibition")),
)

_SECRET = r"(?:confidential|proprietary|privileged)"
_CONFIDENTIAL = (
    Rule("confidential proprietary", rf"(?:{_SECRET}|private) (?:and )?{_SECRET}", _confidential_pair),
    Rule(
        "confidential proprietary",
        rf"(?:this|these) ~2 {_WORK} ~12 (?:is|are|contains?|constitutes?) ~6 (?:confidential|proprietary)(?: (?:and |or )?{_SECRET})?|information (?:contained )?(?:herein|in this) ~8 (?:confidential|proprietary)",
        _confidential,
    ),
    Rule(
        "confidential confidentiel vertraulich confidencial",
        r"(?:strictly |highly |streng |strictement |estrictamente )?(?:confidential|confidentiel|vertraulich|confidencial)(?: information)?",
        _marking,
    ),
    Rule("internal", r"(?:for )?internal use only", _marking),
    Rule("vertrauliche vertraulich", r"diese[sr]? ~4 (?:enthält|ist) ~2 vertraulich\w{0,2}", _plain("confidential")),
    Rule(
        "confidentiel confidentiels confidentielles",
        r"ce (?:document|message|courriel) ~8 (?:est|sont|contient|contenir) ~3 confidentiel\w{0,3}",
        _plain("confidential"),
    ),
    Rule(
        "confidencial confidenciales",
        r"este (?:documento|mensaje|correo) ~8 (?:es|son|contiene|contener) ~3 confidencial\w{0,2}",
        _plain("confidential"),
    ),
    Rule(
        "秘 密",
        r"社外秘(?![のをはがと])|部外秘(?![のをはがと])|(?:[内內]部[资資]料|[机機]密文件)[，,\s]{0,2}(?:注意|[严嚴]格)保密|本文[件档檔][^。\n]{0,20}?(?:[机機]密|保密)(?:信息|[资資][料訊])",
        _plain("confidential"),
    ),
)

RULES = _RESERVATIONS + _PROHIBITIONS + _CONFIDENTIAL
