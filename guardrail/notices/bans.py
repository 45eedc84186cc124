"""Bans on copying in any order of words: one sentence names a way of copying, forbids it, and is about this text."""

import re

from guardrail.notices.context import sentence_around
from guardrail.notices.cues import Cue, Rule
from guardrail.notices.patterns import Wording
from guardrail.notices.prohibitions import with_owner
from guardrail.notices.subjects import ITSELF, REPORTED
from guardrail.notices.wording import other_words

_MOST_OTHER_WORDS = 2
_COPYING = (
    "copy copies resell copied copying photocopied photocopying reproduce reproduced reproducing reproduction reprint "
    "reprinted reprinting republish republished republishing republication redistribute redistributed redistributing "
    "redistribution distribute distributed distribution duplicate duplicated duplication reuse reused repost reposted "
    "resold share disseminated dissemination disclosed nachdruck nachgedruckt vervielfaltigung vervielfaeltigung "
    "vervielfaltigungen vervielfaltigt vervielfaltigen weiterverwendung reproduktion reproduziert kopieren kopiert "
    "verwertung verbreitung weiterverbreitung weitergabe reproduire reproduit reproduite reproduits copie copier "
    "diffusion rediffusion reproduccion reproducir reproducida reproducido reproducirse copia copiar distribucion"
)
_CONSENT = (
    r"(?:permission|consent|authori[sz]ation|approval|(?:valid|written) licen[sc]e|genehmigung|zustimmung|erlaubnis|"
    r"einwilligung|autorisation|accord|consentement|permiso|autorización|consentimiento)"
)
_FORBIDDEN = (
    r"prohibited|prohibits?|forbidden|not (?:permitted|allowed|authori[sz]ed)|(?:is|are) ~1 (?:illegal|unlawful|theft)|"
    r"verboten|untersagt|unzulässig|strafbar|nicht (?:gestattet|erlaubt|zulässig)|"
    r"(?<!pas\s)interdite?s?|n est (?:pas )?(?:autorisée?|permise?)|réservée|illicite|prohibid[oa]s?|prohíbe|"
    r"no (?:se permite|está permitid[oa])"
)
_BANNED = Wording(rf"\b(?:{_FORBIDDEN})\b")
_DENIED = Wording(
    r"\b(?:(?:may|must|shall|can|should|do|please do|agrees?) ?(?:not|never)|don t|not to be|"
    r"(?:no|neither|nothing|none) ~12 (?:may|can|shall)|(?:darf|dürfen) ~12 (?:nicht|weder)|kein\w{0,2} ~8 darf|"
    r"ningún\w{0,2} ~8 (?:puede|podrá)|ne (?:peut|peuvent|doit|pourra|saurait)|no (?:se )?(?:puede|podrá)n?)\b"
)
_UNLESS = Wording(rf"\b(?:without|unless|except ~1 (?:with|by)|ohne|sans|sin) ~6 {_CONSENT}\b|\bunless ~8 in writing")
_NEEDS_CONSENT = Wording(
    rf"\b(?:(?:requires?|only ~8 with|bedarf|bedürfen|nur ~2 mit|soumise?s? à|nécessite|requiere|sólo ~6 con) "
    rf"~5 {_CONSENT}|{_CONSENT} ~6 (?:is required|must be (?:obtained|sought)))\b"
)
_PUBLISHING = Wording(r" ~5 (?:resell|resold|republish|reprint|repost|redistribute|photocop)")  # has no other sense
_FORMAL = Wording(
    r"\b(?:in whole|in part|no part|in any (?:form|manner|medium)|by any means|(?:prior|express) written|republication|"
    r"auszugsweise|verlag(?:e?s)?|partielle|parcial|titulares)\b"
)
# Instructions about files and bugs, and what a licence says of itself.
_OTHER_SENSE = Wording(
    r"\b(?:cop(?:y|ied|ying) ~3 (?:into|onto|between|while)|duplicate (?!or|and|this|any)\w+|"
    r"(?:read|write|admin\w{0,10}|root) permissions?|bugs?|errors?|directory|folder|clipboard|"
    r"to endorse|(?:this|the) licen[sc]e(?! agreement)|provided that|free to|(?:do not|don t) (?:need|require))\b"
)


def _ban(text: str, match: re.Match[str]) -> Cue | None:
    lower = match.string
    span = sentence_around(lower, *match.span(1))

    def has(wording: Wording) -> re.Match[str] | None:
        return wording.regex.search(lower, *span)

    ban = has(_BANNED) or has(_NEEDS_CONSENT) or has(_DENIED)
    if not ban or has(_OTHER_SENSE) or has(REPORTED) or lower.startswith("?", span[1]):
        return None
    subject, unless = has(ITSELF) or has(_FORMAL), has(_UNLESS)
    firm = subject and (unless or ban.re is not _DENIED.regex or _PUBLISHING.after(lower, ban.end()))
    # A sentence made of legal words needs no subject: "Copying is prohibited."
    if not firm and other_words(lower[slice(*span)]) > (_MOST_OTHER_WORDS if unless else 0):
        return None
    parts = [match.span(1), *(part.span() for part in (ban, subject, unless) if part)]
    return with_owner(Cue("prohibition", min(parts)[0], max(end for _, end in parts)), text, lower)


# Matching the rest of the line has a sentence read once, however many of the words it holds.
_ANY_COPYING = "|".join(_COPYING.split()).replace("falt", "fält").replace("cion", "ción").replace("copie|", "copié|")
RULES = (Rule(_COPYING, rf"({_ANY_COPYING})\b[^.!?|\n]{{0,120}}", _ban),)
