"""Software and data licences that are stated formally: SPDX tags, addresses and the words of the standard texts."""

import re

from guardrail.notices.cues import Cue, Reader, Rule
from guardrail.notices.grants import licence_cue
from guardrail.notices.patterns import Wording
from guardrail.notices.spdx import listed, usual_identifier

_THIRD_CLAUSE = Wording(r"endorse or promote")
_ADVERTISING_CLAUSE = Wording(r"all advertising materials")
_ONLY_SOME_USES = Wording(
    r"(?![^.]{0,300}?(?:any purpose|\bcommercial (?:and|or) non|non ?commercial (?:and|or) commercial))[^.]{0,300}?"
    r"(?:non ?commercial|non ?profit|not for profit|(?:personal|internal|academic|educational|research|evaluation) "
    r"(?:use|purposes?))"
)
_IDENTIFIER = r"\({0,3}[a-z0-9][a-z0-9.+-]{0,60}(?<![.-])\){0,3}"


def _tag(text: str, match: re.Match[str]) -> Cue | None:
    written = text[match.start(1) : match.end(1)]
    if written.upper() in ("NOASSERTION", "NONE"):
        return None
    return licence_cue(match, listed(written) or written, formal=True)


def _standard(licence: str | None) -> Reader:
    return lambda text, match: licence_cue(match, licence, formal=True)


def _bsd_by_text(text: str, match: re.Match[str]) -> Cue:
    terms = match.string[match.end() : match.end() + 1200]
    clauses = 4 if _ADVERTISING_CLAUSE.regex.search(terms) else 3 if _THIRD_CLAUSE.regex.search(terms) else 2
    return licence_cue(match, f"BSD-{clauses}-Clause", formal=True)


def _address(text: str, match: re.Match[str]) -> Cue:
    return licence_cue(match, usual_identifier(match[1].removesuffix("-license")))


def _gnu_address(text: str, match: re.Match[str]) -> Cue:
    return licence_cue(match, match[1].upper())


def _permission(text: str, match: re.Match[str]) -> Cue:
    """A permission in its author's own words, which may hold only for some uses."""
    cue = licence_cue(match, None, formal=True)
    if _ONLY_SOME_USES.after(match.string, match.start(), 400):
        cue.status = "restricted"
    return cue


RULES = (
    Rule(
        "spdx",
        rf"spdx-license-identifier:?\s{{0,4}}({_IDENTIFIER}(?:\s(?:or|and|with)\s{_IDENTIFIER}){{0,5}})",
        _tag,
    ),
    Rule("apache", r"(?:https?://)?(?:www\.)?apache\.org/licenses/license-2\.0", _standard("Apache-2.0")),
    Rule("opensource", r"(?:https?://)?(?:www\.)?opensource\.org/licenses?/([a-z0-9-]{1,30}(?:\.\d)?)", _address),
    Rule("gnu", r"(?:https?://)?(?:www\.)?gnu\.org/(?:licenses|copyleft)/([al]?gpl)", _gnu_address),
    Rule("hereby", r"permission is hereby granted free of charge to any person obtaining a copy", _standard("MIT")),
    Rule("hereby", r"permission is hereby granted ~30 to use ~1 (?:copy|reproduce|modify)", _permission),
    Rule("freely", r"(?:this|these) ~4 (?:is|are) freely (?:re)?distributable", _permission),
    Rule("redistribution", r"redistribution and use in source and binary forms ~6 (?:are|is) permitted", _bsd_by_text),
    Rule(
        "distribute",
        r"permission to use copy modify and (?:or )?distribute this software for any purpose with or without fee",
        _standard("ISC"),
    ),
    Rule(
        "permission",
        r"permission (?:is (?:hereby )?granted ~8 )?to "
        r"(?:use ~1 (?:copy|modify|reproduce)|(?:copy|reproduce|make) ~5 (?:re)?distribute)",
        _permission,
    ),
    Rule(
        "freely",
        r"(?:may|can) (?:be )?freely (?:be )?~2 (?:(?:re)?distributed?|copied|modified|reproduced)|(?:may|can) be "
        r"(?:used|copied|(?:re)?distributed) ~4 freely(?= ~4 (?:provided|for any|without|as long))",
        _permission,
    ),
    Rule(
        "redistribute distribute modify",
        r"(?:(?:you are|feel) free to|(?:anyone|everyone) (?:may|is free to)) ~5 (?:(?:re)?distribute|copy ~1 modify)",
        _permission,
    ),
    Rule("anyone", r"permission is granted to anyone to use this software for any purpose", _standard("Zlib")),
    Rule("redistribute", r"is free software you (?:can|may) redistribute it", _standard(None)),
    Rule(
        "software perl",
        r"this (?:file|program|library) is free software|under the same (?:terms|licen[sc]e) as perl",
        _standard(None),
    ),
    Rule(
        "royalty verbatim",
        r"copying and distribution of this ~8 (?:are|is) permitted|permitted to copy and distribute verbatim copies",
        _standard(None),
    ),
    Rule("unrestricted", r"permits unrestricted (?:re)?use distribution and reproduction", _standard(None)),
    Rule("unencumbered", r"free and unencumbered software released into the public domain", _standard("Unlicense")),
)
