"""Set phrases that forbid copying."""

import re

from guardrail.notices.cues import Cue, Kind, Reader, Rule, plain
from guardrail.notices.names import name_after
from guardrail.notices.patterns import Wording
from guardrail.notices.subjects import WORK

_COPIED = (
    r"(?:reproduced|copied|photocopied|reprinted|republished|published|redistributed|distributed|duplicated|"
    r"transmitted|rewritten|broadcast|performed|resold)"
)
_COPIED_TRIGGERS = "reproduced copied photocopied reprinted republished redistributed duplicated rewritten resold"
_COPYING = r"(?:reproduction|copying|duplication|redistribution|republication|distribution|reprinting|reuse)"
_COPYING_TRIGGERS = "reproduction copying duplication redistribution republication reprinting reuse"
_ENDS = r"[^\S\n]{0,4}(?:[.!\n]|\Z)"
_OWNER_FOLLOWS = Wording(
    r"(?:[^.]|\.(?=\w)){0,320}?\b(?:permission|consent|authori[sz]ation|approval|property|information|secrets?|"
    r"proprietary|confidential) (?:in writing )?(?:of|from|to) "
)
_TOLD = Wording(r"[说說][^。，：\n]{0,10}\Z")
_OPEN_TERMS = Wording(r"[^.]{0,120}?(?:except (?:as|in) ~4 (?:this|the) licen[sc]e|to endorse)")


def with_owner(cue: Cue, text: str, lower: str) -> Cue:
    lead = _OWNER_FOLLOWS.after(lower, cue.start, 400)
    name = name_after(text, lead.end()) if lead else None
    if name and not lower[name[0] : name[1]].endswith(("publisher", "author", "owner", "the company")):
        cue.holder = text[name[0] : name[1]]
    return cue


def naming_owner(kind: Kind) -> Reader:
    def read(text: str, match: re.Match[str]) -> Cue | None:
        open_terms = _OPEN_TERMS.after(match.string, match.end())
        return None if open_terms else with_owner(Cue(kind, *match.span()), text, match.string)

    return read


_prohibition = naming_owner("prohibition")


def _unless_told(text: str, match: re.Match[str]) -> Cue | None:
    return None if _TOLD.before(match.string, match.start(), 12) else Cue("prohibition", *match.span())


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
        _COPYING_TRIGGERS,
        rf"{_COPYING} ~24 (?:without ~5 (?:permission|consent|authori[sz]ation) ~8 |of this ~10 |in whole or in part "
        rf"~6 )(?:prohibited|forbidden|not (?:permitted|allowed))|{_COPYING} ~12 (?:prohibited|forbidden) without",
        _prohibition,
    ),
    Rule(
        "unauthorized unauthorised",
        rf"unauthori[sz]ed ~4 (?:{_COPYING}|use(?= (?:and|or|is|{_COPYING}|of this)\b)) ~16 (?:prohibited|forbidden)",
        _prohibition,
    ),
    Rule(
        "reproduce redistribute republish distribute",
        r"(?:you may not|you must not|do not) ~3 (?:reproduce|redistribute|republish|"
        rf"copy ~3 distribute)(?= ~16 (?:this|without|our|any)\b|{_ENDS})",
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
    Rule("permission", rf"used (?:by|with) permission(?= (?:of|from)\b|{_ENDS})", _prohibition),
    Rule("commercial", rf"{WORK} (?:is|are) ~2 for ~2 (?:personal ~1 )?non ?commercial use only", _prohibition),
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
        r"(?:free|only) for ~2 non ?commercial use|for non ?commercial ~2 (?:use|purposes) only",
        _prohibition,
    ),
    Rule("furnished", r"(?:is|are) furnished under a licen[sc]e ~8 may (?:only )?be used", _prohibition),
    Rule(
        "agreement",
        r"(?:may only be used|may be used only) ~10 licen[sc]e agreement|governed by our ~2 agreement",
        _prohibition,
    ),
    Rule("licensed", r"licensed materials? property of", _prohibition),
    Rule(
        "disclosure",
        r"use (?:duplication|reproduction) or disclosure ~6 (?:restricted|subject to (?:the )?restrictions)",
        _prohibition,
    ),
    Rule("eula", r"(?:subject to|governed by|licensed under) ~8 eula", _prohibition),
    Rule("sold", r"is licensed not sold|is sold subject to the condition that it shall not", _prohibition),
    Rule(
        "reproduziert vervielfaltigt",
        r"(?:kein teil ~4 darf|(?:darf|dürfen) ~4 (?:nicht|ohne)) ~24 (?:reproduziert|vervielfältigt)",
        _prohibition,
    ),
    Rule(
        "reproduccion",
        r"(?:(?:queda |está )?(?:prohibida|prohíbe)|no se permite|no está permitida) ~20 "
        r"reproducción(?= (?:total|parcial|sin)\b)|"
        r"reproducción ~16 prohibida",
        _prohibition,
    ),
    Rule(
        "载 載 制 製 翻",
        r"(?:未[经經][^。\n]{0,30}?)?(?:不得|禁止|[严嚴]禁|[请請]勿|"
        r"[谢謝][绝絕])(?![不已])[^。\n]{0,14}?(?:[转轉][载載]|"
        r"[复複][制製]|翻印)|(?:翻印|[转轉][载載]|侵[权權]|[违違]者)必究",
        _unless_told,
    ),
    Rule(
        "断",
        r"禁[・\s]?無断(?:転載|複製|複写)|無断(?:で|での|の)?(?:転載|複製|複写|転用|使用|引用)[^。\n]{0,40}?(?:禁止|"
        r"禁じ|禁ず|お断り|ご遠慮|厳禁)",
        plain("prohibition"),
    ),
    Rule(
        "載 複",
        r"不許複製|禁転載|(?:転載|複製)[はを]?(?:固く)?(?:厳禁|禁止(?!さ)|禁じ(?:ます|る)|不可|お断り|ご遠慮)|"
        r"(?:無断で|(?:許可|許諾|承諾)(?:なく|なしに))[^。\n]{0,30}?(?:転載|複製|複写)"
        r"[^。\n]{0,30}?(?:禁止|禁じ|できません|お断り|ご遠慮)",
        plain("prohibition"),
    ),
    Rule(
        "载 載",
        r"[转轉][载載][，,]?[请請须須需][^。\n]{0,12}?(?:授[权權]|[许許]可|同意|[联聯][系繫絡])",
        plain("prohibition"),
    ),
    Rule("duplicate", rf"do not duplicate(?={_ENDS})", _prohibition),
    Rule(
        "personal",
        r"(?:(?<!is\s)(?<!are\s)|(?<=copy\sis\s))for (?:your )?personal (?:use|enjoyment) only",
        _prohibition,
    ),
    Rule("profit", r"copies are not made or distributed for profit", _prohibition),
    Rule("royalty", r"hereby warned that ~12 subject to ~3 royalty", _prohibition),
    Rule("requires", rf"use of this {WORK} requires an? (?:commercial|paid|valid) licen[sc]e", _prohibition),
    Rule("freundlicher aimable", r"mit freundlicher genehmigung|avec l aimable autorisation", _prohibition),
)
