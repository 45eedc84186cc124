"""What a licence identifier allows."""

import re

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from guardrail.notices.patterns import Pattern
from guardrail.types import NoticeStatus

_CLOSED = Pattern(r"(?i)-n[cd]\b|commercial|proprietary|^(?:licenseref|busl|sspl|elastic|polyform|fsl|ncgl|aladdin)\b")
_OPEN_FAMILY = Pattern(r"(?i)(?:[al]?gpl|gfdl|bsd|mit|apache|mpl|epl|eupl|cddl|artistic|ogl|cc-by)(?:v\d|\b)")
_DEDICATIONS = Pattern(r"(?i)cc0|cc-pd|unlicense$|pddl|(?:sax|nist|ncbi|antlr)-pd|blessing|licenseref-.*public-?domain")
_NO_CREDIT = ("0bsd", "mit-0", "wtfpl")
_USUAL = (
    "0BSD AFL-3.0 AGPL-3.0 Apache-1.1 Apache-2.0 Artistic-1.0 Artistic-2.0 BSD-2-Clause BSD-3-Clause BSD-4-Clause "
    "BSL-1.0 BUSL-1.1 CC0-1.0 CDDL-1.0 CDDL-1.1 Elastic-2.0 EPL-1.0 EPL-2.0 EUPL-1.1 EUPL-1.2 GFDL-1.2 GFDL-1.3 "
    "GPL-2.0 GPL-3.0 ISC LGPL-2.0 LGPL-2.1 LGPL-3.0 LPPL-1.3c MIT MIT-0 MPL-1.1 MPL-2.0 MS-PL NCSA ODbL-1.0 ODC-By-1.0 "
    "OFL-1.1 OGL-UK-3.0 OSL-3.0 PDDL-1.0 PostgreSQL PSF-2.0 Python-2.0 SSPL-1.0 Unlicense UPL-1.0 WTFPL Zlib"
)
_BY_LOWER_CASE = {identifier.lower(): identifier for identifier in _USUAL.split()}


def listed(expression: str) -> str | None:
    """The expression in its proper case, if it is valid and SPDX lists all its licences."""
    try:
        return canonicalize_license_expression(expression)
    except InvalidLicenseExpression:
        return None


def usual_identifier(name: str) -> str | None:
    """The identifier in its proper case, if it is widely used. Prose needs this: "Fair" and "JSON" are listed too."""
    base = name.lower().removesuffix("-only").removesuffix("-or-later")
    return _BY_LOWER_CASE[base] + name[len(base) :].lower() if base in _BY_LOWER_CASE else None


def status_of(expression: str) -> NoticeStatus:
    """The user may pick among licences joined by OR, and must obey all that are joined by AND."""
    if "commons-clause" in expression.lower():
        return "restricted"
    terms = [term.strip("() ").split(" ")[0] for term in re.split(r"(?i) (?:or|and) ", expression)]
    statuses = {_status_of_one(term) for term in terms}
    if "restricted" in statuses and (len(statuses) == 1 or " and " in expression.lower()):
        return "restricted"
    return "open" if "open" in statuses else "public_domain"


def needs_credit(status: NoticeStatus, licence: str | None) -> bool:
    return status == "open" and (licence or "").lower() not in _NO_CREDIT


def _status_of_one(identifier: str) -> NoticeStatus:
    if _DEDICATIONS.regex.match(identifier):
        return "public_domain"
    known = _OPEN_FAMILY.regex.match(identifier) or listed(identifier)
    return "open" if known and not _CLOSED.regex.search(identifier) else "restricted"
