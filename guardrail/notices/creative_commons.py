"""Creative Commons licences by name, short form or address."""

import re

from guardrail.notices.cues import Cue, Rule
from guardrail.notices.grants import if_granted, licence_cue
from guardrail.notices.patterns import Wording

_BY = r"attribution|namensnennung|paternité|atribución|reconocimiento|署名|姓名標示|表示|by"
_NC = (
    r"non ?commercial|nicht ?kommerziell|keine kommerzielle nutzung|pas d utilisation commerciale|no ?comercial|"
    r"非商[业業]性(?:使用)?|非営利|nc"
)
_ND = (
    r"no ?deriv(?:ative)?s?(?: works)?|keine ?bearbeitung(?:en)?|pas de modifications?|sin ?(?:obras? ?)?derivadas?|"
    r"禁止演[绎繹]|禁止改作|改変禁止|nd"
)
_SA = (
    r"share ?alike|weitergabe unter gleichen bedingungen|partage (?:dans les mêmes conditions|à l identique)|"
    r"compartir ?igual|相同方式[共分]享|継承|sa"
)
_TERMS = (
    rf"(?: ?(?:{_BY}|{_NC}|{_ND}|{_SA}|and(?= (?:{_ND}|{_SA}))|cc|licen[sc]e|lizenz|v?[1-4]\.[05]|international|"
    r"unported|generic|public)(?![a-z]))"
)
_NAME = r"(?:creative ?commons|知识共享|創用\s?cc|クリエイティブ・?コモンズ(?:・?ライセンス)?)"
_ELEMENTS = [
    (code, Wording(rf"(?<![a-z])(?:{words})(?![a-z])"))
    for code, words in (("BY", _BY), ("NC", _NC), ("ND", _ND), ("SA", _SA))
]
_ONLY_NON_COMMERCIAL = Wording(
    r"[^.]{0,120}?(?:permits|for|allows) ~2 (?<!and\s)(?<!or\s)non ?commercial(?! (?:and|or) commercial)"
)
_VERSION = Wording(r"[1-4]\.[05]")


def _identifier(words: str) -> str | None:
    """With no version stated there is no SPDX identifier, so the short form stands in: "CC-BY-SA"."""
    elements = [code for code, wording in _ELEMENTS if wording.regex.search(words)]
    if not elements:
        return None
    version = _VERSION.regex.findall(words)[:1]
    return "-".join(dict.fromkeys(["CC", "BY", *elements, *version]))


def _by_name(text: str, match: re.Match[str]) -> Cue | None:
    licence = _identifier(match[0])
    cue = if_granted(match, licence)
    if licence is None and match[0].endswith("commons") and cue.start == match.start():
        return None  # the organisation
    if _ONLY_NON_COMMERCIAL.after(match.string, match.end()):
        cue.status = "restricted"
    cue.weak &= not _VERSION.regex.search(match[0])  # talk seldom gives the version
    return cue


def _by_short_form(text: str, match: re.Match[str]) -> Cue | None:
    if text.startswith("cc by", match.start()) and match[0] == "cc by":
        return None
    return _by_name(text, match)


def _by_address(text: str, match: re.Match[str]) -> Cue:
    return licence_cue(match, _identifier(match[1]))


_SITE = r"(?:https?://)?(?:www\.|i\.)?(?:creativecommons\.org|licensebuttons\.net)/"
_SITE_TRIGGERS = "creativecommons licensebuttons"

RULES = (
    Rule("commons 识 創 ズ", rf"{_NAME}(?! ?(?:zero|cc0|public domain)){_TERMS}{{0,12}}", _by_name),
    Rule("cc", rf"cc[\s‐‑–-]{{0,2}}(?:by|attribution){_TERMS}{{0,8}}", _by_short_form),
    Rule(
        "attribution namensnennung",
        rf"(?:attribution|namensnennung)(?= ?(?:{_NC}|{_ND}|{_SA}|[1-4]\.[05] (?:int|unp))){_TERMS}{{1,8}}",
        _by_name,
    ),
    Rule(_SITE_TRIGGERS, rf"{_SITE}l(?:icenses)?/(by(?:-\s{{0,4}}[a-z]{{2}}){{0,2}}(?:/[1-4]\.[05])?)/?", _by_address),
    Rule(
        _SITE_TRIGGERS,
        rf"{_SITE}(?:publicdomain|p)/zero(?:/1\.0)?/?",
        lambda text, match: licence_cue(match, "CC0-1.0"),
    ),
    Rule(
        _SITE_TRIGGERS,
        rf"{_SITE}(?:publicdomain|p)/mark(?:/1\.0)?/?",
        lambda text, match: licence_cue(match, "CC-PDM-1.0"),
    ),
    Rule(_SITE_TRIGGERS, rf"{_SITE}licenses/publicdomain/?", lambda text, match: licence_cue(match, "CC-PDDC")),
    Rule(
        "cc commons",
        r"(?:(?:creative commons )?(?:cc-?0(?!\w)|cc zero)|"
        r"creative commons (?:zero|public domain))(?: v?1\.0)?(?: universal)?(?: public domain)?(?: dedication)?",
        lambda text, match: if_granted(match, "CC0-1.0"),
    ),
)
