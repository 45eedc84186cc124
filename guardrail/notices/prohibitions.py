"""Wordings that forbid copying."""

import re

from guardrail.notices.cues import Cue, Kind, Reader, Rule, plain
from guardrail.notices.names import name_after
from guardrail.notices.patterns import Wording

WORK = (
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


def naming_owner(kind: Kind) -> Reader:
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


_prohibition = naming_owner("prohibition")


RULES = (
    Rule(
        _COPIED_TRIGGERS + " transmitted portion",
        rf"no (?:part|portion)s? of (?:this|these|the|it) ~14 (?:may|can|shall|should|must|is to) be ~6 {_COPIED}",
        _prohibition,
    ),
    Rule(
        _COPIED_TRIGGERS,
        rf"(?:this|these|the|our|all) ~2 {WORK} ~12 (?:(?:may|must|shall|can|should) ?not|(?:is|are) not to) be ~6 "
        rf"{_COPIED}(?= ~24 (?:without|whole|any|rewritten|redistributed|except|or)\b|\.)",
        _prohibition,
    ),
    Rule(
        _COPIED_TRIGGERS,
        rf"not (?:to )?be ~4 {_COPIED} ~16 without ~5 (?:permission|consent|authori[sz]ation)",
        _prohibition,
    ),
    Rule(
        _COPYING_TRIGGERS,
        rf"{_COPYING} ~24 (?:without ~5 (?:permission|consent|authori[sz]ation) ~8 |of this ~10 |in whole or in part "
        rf"~6 )(?:prohibited|forbidden|not (?:permitted|allowed))|{_COPYING} ~12 (?:prohibited|forbidden) without",
        _prohibition,
    ),
    Rule(
        "unauthorized unauthorised",
        rf"unauthori[sz]ed ~4 (?:{_COPYING}|use) ~16 (?:prohibited|forbidden)",
        _prohibition,
    ),
    Rule(
        "reproduce redistribute republish distribute",
        r"(?:you may not|you must not|do not) ~3 (?:reproduce|redistribute|republish|"
        r"copy ~3 distribute)(?= ~16 (?:this|without|our|any)\b| ?[.\n]| ?\Z)",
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
    Rule("commercial", rf"{WORK} (?:is|are) ~2 for ~2 (?:personal ~1 )?non ?commercial use only", _prohibition),
    Rule(
        "disclosed",
        r"(?:may|must|shall) not be ~4 disclosed ~16 without ~5 (?:permission|consent|authori[sz]ation)",
        _prohibition,
    ),
    Rule(
        "obtained", r"permission ~6 (?:must|should) be obtained from the (?:publisher|author|copyright)", _prohibition
    ),
    Rule(
        "decompile",
        r"(?:may|shall|must|will|agrees?) not ~12 (?:reverse engineer ~2 decompile|decompile)",
        _prohibition,
    ),
    Rule(
        "transferable nontransferable",
        r"grants? (?:to )?(?:you|licensee|customer) ~8 non ?transferable ~8 (?:licen[sc]e|right)",
        _prohibition,
    ),
    Rule(
        "commercial noncommercial",
        r"(?:may|must) not be (?:used|sold) ~4 for ~1 commercial|"
        r"commercial use ~6 (?:prohibited|forbidden|not (?:permitted|allowed))|"
        r"(?:free|only) for ~2 non ?commercial use|for non ?commercial (?:use|purposes) only",
        _prohibition,
    ),
    Rule("furnished", r"(?:is|are) furnished under a licen[sc]e ~8 may (?:only )?be used", _prohibition),
    Rule("licensed", r"licensed materials? property of", _prohibition),
    Rule(
        "disclosure",
        r"use (?:duplication|reproduction) or disclosure ~6 (?:restricted|subject to (?:the )?restrictions)",
        _prohibition,
    ),
    Rule("eula", r"(?:subject to|governed by|licensed under) ~8 eula", _prohibition),
    Rule("sold", r"is licensed not sold|is sold subject to the condition that it shall not", _prohibition),
    Rule(
        "nachdruck vervielfaltigung weiterverbreitung",
        r"(?:nachdruck|vervielfältigung|weiterverbreitung) ~24 (?:verboten|untersagt|nicht gestattet|unzulässig|"
        r"(?:nur mit|bedarf|bedürfen) ~5 (?:genehmigung|zustimmung|erlaubnis))",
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
        r"(?:(?:queda |está )?(?:prohibida|prohíbe)|no se permite|no está permitida) ~20 reproducción|"
        r"reproducción ~16 prohibida",
        _prohibition,
    ),
    Rule(
        "reproducida reproducirse",
        r"ninguna parte de ~10 (?:puede|podrá) (?:ser reproducida|reproducirse)",
        _prohibition,
    ),
    Rule(
        "载 載 制 製 翻",
        r"(?:未[经經][^。\n]{0,30}?)?(?:不得|禁止|[严嚴]禁|[请請]勿|[谢謝][绝絕])[^。\n]{0,14}?(?:[转轉][载載]|"
        r"[复複][制製]|翻印)|(?:翻印|[转轉][载載]|侵[权權]|[违違]者)必究",
        plain("prohibition"),
    ),
    Rule(
        "断",
        r"禁[・\s]?無断(?:転載|複製|複写)|無断(?:で|での|の)?(?:転載|複製|複写|転用|使用|引用)[^。\n]{0,40}?(?:禁止|"
        r"禁じ|禁ず|お断り|ご遠慮|厳禁)",
        plain("prohibition"),
    ),
    Rule("複", r"不許複製", plain("prohibition")),
)
