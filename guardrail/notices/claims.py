"""Copyright lines: a mark, years and a holder."""

import re

from guardrail.notices.cues import Cue, Rule
from guardrail.notices.names import has_legal_form, name_after, name_before
from guardrail.notices.patterns import Pattern, Wording
from guardrail.types import Span

_SIGN = r"[©ⓒ℗]\ufe0f?"
_MARK = rf"(?:spdx-filecopyrighttext|copyright(?:ed)?|copr\.|urheberrecht|{_SIGN}|[(（]c[)）])"
_ONE_YEAR = r"(?:1[6-9]|20)\d\d(?!\d)"
_YEARS = Pattern(
    rf"[\s,:.(\[*]{{0,6}}(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{{0,6}}\.?\s(?:\d\d?,\s)?)?"
    rf"({_ONE_YEAR}(?:[\s,/#*]{{1,8}}{_ONE_YEAR}|\s?[-–—~]{{1,2}}\s?(?:{_ONE_YEAR}|\d\d?\b|present|now|today)){{0,30}})"
    r"[年+)\]]?"
)
_LEAD = Pattern(
    rf"(?:[^\S\n]|[,:：.*\[\"“–—-]|{_SIGN}|\(c\)|版[权權]所有|"
    rf"\bmc?m[lxvi]{{2,8}}(?=\s)){{0,12}}(?:(?:by|von|par|por)\b[^\S\n]{{0,4}})?"
)
_NEXT_LINE = Pattern(r"\r?\n[ \t#*/;]{0,24}(?:by\s+)?")
_LINE_END = Pattern(r"[^\S\n]{0,4}(?:\n|\Z|[.|<(,;)\]·•*\"])")
_ARTICLE = Wording(
    r"\b(?:the|of|in|a|an|on|for|to|its|their|his|her|under|about|was|were|(?:which|that) is|das|im|zum)[^\S\n]\Z"
)
_TOPIC = Wording(
    r"(?:acts?|laws?|office|notices?|polic(?:y|ies)|directive|treaty|convention|terms?|holders?|owners?|amendment|"
    r"infringement|protection|licen[sc]\w+|statement|information|clearance|royalty|tribunal|board|reform|modernization|"
    r"designs|and|symbol|sign|zeichen|page|year|yyyy|your|name|status|review|renewal|registration|alliance|agency|"
    r"ordinance|regulations?|code|bill|none|unknown|n/a|public domain|cc)\b|[マ記符标]"
)
_COLLECTIVE = Pattern(
    r"(?i)\b(?:authors|contributors|developers|foundation|university|press|project|team|media|newspapers|publishing|"
    r"publishers|verlag|studios|pictures|labs)\b"
)
_LATE_YEAR = Pattern(rf",[^.\n\d©]{{1,100}}\s({_ONE_YEAR})(?=\.|\s{{0,2}}(?:\n|\Z))")
_LOWER_CASE_REST = Pattern(r"(?: [a-z]{2,20}){1,2}(?=\.?(?:\r?\n|\Z))")
_LIST_ITEM = Pattern(r"\(b\)|[a-z0-9)]\Z|\b(?:fig|figure|table|section|rule)\.?\s?\d{1,3}\s\Z")
_MISREAD_LETTER = Pattern(r"[ãåäæçèé]\Z|\b(?:the|a|symbol|sign|zeichen|symbole|símbolo|das|le|el)\s[\"“(]?\Z")


def _read_claim(text: str, match: re.Match[str]) -> Cue | None:
    lower, mark = match.string, match[0]
    cue = Cue("claim", *match.span())
    _take_years(cue, lower)
    year_first = cue.year is not None
    signed = mark.strip(" :") not in ("copyright", "copyrighted", "urheberrecht", "(c)")
    _take_holder(cue, text, lower, any_case=signed or (year_first and mark != "(c)"))
    if not year_first:
        _take_years(cue, lower)
    if signed and cue.holder and not cue.year and (late := _LATE_YEAR.after(lower, cue.end)):
        cue.year = int(late[1])
    if signed:
        return _checked_sign(cue, text, match)
    if mark == "(c)":
        return _checked_letter(cue, match)
    return _checked_word(cue, match, year_first)


def _take_years(cue: Cue, lower: str) -> None:
    if years := _YEARS.after(lower, cue.end):
        cue.year = max(map(int, re.findall(_ONE_YEAR, years[1])))
        cue.end = years.end()


def _take_holder(cue: Cue, text: str, lower: str, any_case: bool) -> None:
    lead = _LEAD.after(lower, cue.end)
    position = lead.end() if lead else cue.end
    full_stop = "." in lower[cue.end : position]
    next_line = _NEXT_LINE.after(lower, position)
    name = name_after(text, next_line.end() if next_line else position, any_case=any_case and not next_line)
    if not name or _TOPIC.after(lower, name[0]):
        return
    if cue.year and text[name[0] : name[1]].islower() and (rest := _LOWER_CASE_REST.after(text, name[1])):
        name = name[0], rest.end()
    holder = text[name[0] : name[1]]
    doubtful = full_stop or next_line or (holder.islower() and not cue.year)
    if not doubtful or holder.endswith(".") or _LINE_END.after(lower, name[1]):
        cue.holder, cue.end = holder, name[1]


def _checked_sign(cue: Cue, text: str, match: re.Match[str]) -> Cue | None:
    if not cue.year and not match[0].startswith("copyright") and _MISREAD_LETTER.before(match.string, cue.start, 12):
        return None
    if text[max(0, cue.start - 1) : match.end() + 1] in ('"©"', "'©'", "“©”"):
        return None
    if cue.year and not cue.holder:
        take_name_before(cue, text)
    cue.weak = not (cue.year or cue.holder)
    return cue


def _checked_letter(cue: Cue, match: re.Match[str]) -> Cue | None:
    """A lone "(c)" is far more often a list marker or part of a section number."""
    if not (cue.holder or cue.year) or _LIST_ITEM.before(match.string, cue.start, 400):
        return None
    company = cue.holder and has_legal_form(cue.holder) and _LINE_END.after(match.string, cue.end)
    cue.weak = not (cue.holder and (cue.year or company))
    return cue


def _checked_word(cue: Cue, match: re.Match[str], year_first: bool) -> Cue | None:
    """The word "copyright" with no sign is a notice only in the shape of one."""
    lower = match.string
    if not (cue.holder or cue.year) or _ARTICLE.before(lower, cue.start, 8):
        return None
    if not cue.holder:
        cue.weak = not _LINE_END.after(lower, cue.end)
    elif not year_first:
        introduced = lower[match.end() : match.end() + 4].lstrip(", ").startswith((":", "by"))
        cue.weak = not (cue.year or introduced or has_legal_form(cue.holder) or _COLLECTIVE.regex.search(cue.holder))
    return cue


def take_name_before(cue: Cue, text: str) -> None:
    name: Span | None = name_before(text, cue.start)
    if name:
        cue.holder, cue.start = text[name[0] : name[1]], name[0]


def _read_owned(text: str, match: re.Match[str]) -> Cue | None:
    cue = Cue("claim", *match.span())
    _take_years(cue, match.string)
    _take_holder(cue, text, match.string, any_case=False)
    return cue


def _read_named(text: str, match: re.Match[str]) -> Cue:
    return Cue("claim", *match.span(), holder=text[match.start(1) : match.end(1)].strip())


def _read_crown(text: str, match: re.Match[str]) -> Cue:
    cue = Cue("claim", *match.span(), holder="Crown")
    _take_years(cue, match.string)
    cue.weak = not cue.year
    return cue


RULES = (
    Rule(
        "copyright copyrighted filecopyrighttext copr urheberrecht c © ⓒ Ⓒ ℗",
        rf"{_MARK}(?:[\s:,]{{0,3}}{_MARK}){{0,3}}",
        _read_claim,
    ),
    Rule("copyright", r'<meta name="copyright" content="(?!copyright)([^"©\d]{1,80})"', _read_named),
    Rule("copyright", r"crown copyright", _read_crown),
    Rule(
        "copyright copyrighted",
        r"(?:this|these|all) ~5 (?:is|are|remains?) (?:the )?copyright(?:ed)? (?:of|by|to)|"
        r"copyright (?:in|of|for|on) this ~4 (?:is (?:held|owned|retained) by|belongs to|remains with|rests with)",
        _read_owned,
    ),
    Rule(
        "权 權", r"(?:版[权權]|著作[权權])均?[归歸属屬由][于於]?([^\n，。,；谁誰]{1,30}?)(?:所有|(?=。))", _read_named
    ),
    Rule(
        "権",
        r"著作権は、?([^\n。]{1,40}?)(?:に(?:帰?属(?:します|する|しています|いたします)|あります)|が[保所]有し)",
        _read_named,
    ),
)
