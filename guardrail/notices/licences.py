"""Software and data licences by name."""

import re

from guardrail.notices.cues import Cue, Reader, Rule
from guardrail.notices.grants import if_granted, licence_cue
from guardrail.notices.patterns import Pattern, Wording
from guardrail.notices.spdx import usual_identifier

_VERSION = Pattern(
    r"[\s,(\"'#*/-]{0,12}(?:licen[sc]e[\s,#*/]{0,12})?(?:version|ver\.?|v\.?)?[\s#*/]{0,12}(\d)(\.\d)?(?!\d)\+?"
)
_GNU_VERSION = Wording(r"[^.]{0,130}?\bversion (\d)(\.\d)?")
_OR_LATER = Wording(r"\+|[^.]{0,90}?\bor ~4 (?:later|newer|higher)")
_CLAUSES = {"2": 2, "two": 2, "simplified": 2, "3": 3, "three": 3, "new": 3, "modified": 3, "revised": 3, "4": 4}


def _versioned(family: str, only_version: str | None = None) -> Reader:
    def read(text: str, match: re.Match[str]) -> Cue:
        version = _VERSION.after(match.string, match.end())
        number = version[1] + (version[2] or ".0") if version else only_version
        cue = if_granted(match, f"{family}-{number}" if number else family)
        cue.end = version.end() if version else cue.end
        return cue

    return read


def _named(licence: str | None) -> Reader:
    return lambda text, match: if_granted(match, licence)


def _gnu(text: str, match: re.Match[str]) -> Cue:
    families = (("AGPL", "affero|agpl"), ("LGPL", "lesser|library|lgpl"), ("GFDL", "documentation|fdl"))
    family = next((name for name, words in families if re.search(words, match[0])), "GPL")
    version = _VERSION.after(match.string, match.end()) or _GNU_VERSION.after(match.string, match.end())
    if not version:
        return if_granted(match, family)
    later = version[0].endswith("+") or _OR_LATER.after(match.string, version.end())
    return if_granted(match, f"{family}-{version[1]}{version[2] or '.0'}-{'or-later' if later else 'only'}")


def _bsd_by_name(text: str, match: re.Match[str]) -> Cue:
    clauses = next((_CLAUSES[word] for word in re.findall(r"\w+", match[0]) if word in _CLAUSES), None)
    return if_granted(match, f"BSD-{clauses}-Clause" if clauses else "BSD")


def _field(text: str, match: re.Match[str]) -> Cue | None:
    """A bare identifier or word after "License:" or "licensed under"."""
    if match[1] in ("proprietary", "commercial", "unlicensed"):
        return Cue("licence", *match.span())
    licence = usual_identifier(match[1])
    return licence_cue(match, licence) if licence and "GPL" not in licence else None


def _closed(text: str, match: re.Match[str]) -> Cue | None:
    cue = if_granted(match, None)
    cue.status = "restricted"
    return None if cue.weak else cue


_LICENCE = "licen[sc]e"
_ANY = "license licence"
_OTHER_OPEN = (
    r"academic free|open software|open source|open publication|free art|(?:common|ibm|microsoft|sun|zope|q) public|"
    r"latex project public|universal permissive|open data commons \w{1,12}|cecill|x11|libpng|openssl|openldap public|"
    r"ncsa|"
    r"postgresql|php|ruby|python|unicode|w3c software|freetype(?: project)?|beer ?ware"
)

RULES = (
    Rule(
        "mit expat",
        rf"(?:mit|expat)(?: x11)?(?: style)?(?: open source)? (?:{_LICENCE}d?|lizenz|terms)|(?:licence|licencia) mit|"
        r"mit(?= ?(?:ライセンス|协议|许可|授權|开源))",
        _named("MIT"),
    ),
    Rule("apache", rf"apache(?: software)? (?:{_LICENCE}|lizenz)|apache(?= ?v?[12]\b)", _versioned("Apache")),
    Rule(
        "gnu gpl gplv lgpl lgplv agpl agplv gfdl",
        rf"gnu (?:(?:lesser|library|affero) )?(?:general )?public {_LICENCE}|gnu free documentation {_LICENCE}|"
        r"licenc(?:ia pública|e publique) général(?:e)? (?:de )?gnu|"
        r"(?:gnu )?(?:[al]?gpl|gfdl)(?:(?=v\d)v)?",
        _gnu,
    ),
    Rule(
        "bsd",
        r"(?:(?:[234]|two|three) clause |new |modified |revised |simplified )?bsd(?: [234] clause)?(?: style|"
        rf" like)?(?: {_LICENCE}d?)?",
        _bsd_by_name,
    ),
    Rule("mozilla mpl", rf"mozilla public {_LICENCE}|mpl(?= ?v?\d)", _versioned("MPL")),
    Rule("epl " + _ANY, rf"eclipse public {_LICENCE}|epl(?= ?v?\d)", _versioned("EPL")),
    Rule("eupl " + _ANY, rf"european union public {_LICENCE}|eupl", _versioned("EUPL")),
    Rule("cddl " + _ANY, rf"common development and distribution {_LICENCE}|cddl", _versioned("CDDL")),
    Rule(_ANY, rf"artistic {_LICENCE}(?= ?v?\d| version)|(?<=the\s)artistic {_LICENCE}", _versioned("Artistic")),
    Rule("boost", rf"boost software {_LICENCE}", _versioned("BSL", "1.0")),
    Rule(_ANY, rf"(?:sil )?open font {_LICENCE}", _versioned("OFL", "1.1")),
    Rule("odbl " + _ANY, rf"open database {_LICENCE}|odbl", _versioned("ODbL", "1.0")),
    Rule(_ANY, rf"open government {_LICENCE}", _versioned("OGL-UK")),
    Rule(_ANY, rf"business source {_LICENCE}", _versioned("BUSL", "1.1")),
    Rule(_ANY, rf"server side public {_LICENCE}", _versioned("SSPL", "1.0")),
    Rule(_ANY, rf"elastic {_LICENCE}", _versioned("Elastic", "2.0")),
    Rule(_ANY, rf"(?:python software foundation|psf) {_LICENCE}", _named("PSF-2.0")),
    Rule(_ANY, rf"(?:proprietary|commercial|non ?commercial) {_LICENCE}", _closed),
    Rule(
        "license licence licensed licenced released distributed lizenz licencia 许 ラ",
        rf"(?:{_LICENCE}(?:-expression)?[\"'*\s]{{0,3}}[:=\n]|(?:lizenz|licencia|许可证?|ライセンス)\s?[:：]|@license|"
        rf"(?:{_LICENCE}d|released|distributed) (?:under|as)(?: the)?) ?"
        r"([a-z0-9][a-z0-9.-]{1,20}(?<![.-]))",
        _field,
    ),
    Rule(_ANY, rf"(?:{_OTHER_OPEN}) {_LICENCE}", _named(None)),
    Rule("ouverte datenlizenz", r"licence ouverte|datenlizenz deutschland", _named(None)),
    Rule("polyform", rf"polyform \w{{1,16}} ~1 {_LICENCE}", _closed),
    Rule("mit isc", r"(?<![^\n\[])(mit|isc)(?=\]?\s©)", _field),
    Rule("isc", rf"isc(?: style)? {_LICENCE}", _named("ISC")),
    Rule("zlib", rf"zlib(?: libpng)? {_LICENCE}", _named("Zlib")),
    Rule("wtfpl", r"wtfpl", _named("WTFPL")),
    Rule("unlicense", r"unlicense(?:\.org)?", _named("Unlicense")),
)
