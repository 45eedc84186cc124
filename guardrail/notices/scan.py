"""Finds the cues in a text and drops those that are only talk."""

from functools import cache

from guardrail.notices import (
    claims,
    confidential,
    creative_commons,
    licences,
    prohibitions,
    public_domain,
    reservations,
)
from guardrail.notices.cues import Cue
from guardrail.notices.patterns import Wording
from guardrail.notices.triggers import Triggers
from guardrail.notices.wording import widened

_BESIDE = 12  # characters between a weak cue and the cue that bears it out
_CITED = Wording(
    r"\b(?:(?:phrase|words?|term|wording|expression|legend|like|such as|example|reads?|says?|saying|said|marked|"
    r"stamped|"
    r"labell?ed|write|writing|add|adding|put|putting|see|hinweis|vermerk|mention|frase)[\s:,]{1,3}[\"“„«'‘]\s?|"
    r"(?:phrase|words|expression|marked|stamped|labell?ed)\s)\Z"
)
_EXPLAINED = Wording(
    r"[\"”“»'’]\s(?:means?|meant|is|was|does|bedeutet|signifie|significa)\b|\s(?:means|meant)\s(?:that|you)\b"
)
_PART = Wording(
    r"\b(?:photos?|photographs?|fotos?|images?|pictures?|illustrations?|figures?|fig|icons?|logos?|fonts?|maps?|"
    r"cover|artwork|bild|bilder|titelbild|grafik|imagen|portions?|thumbnail|videos?|music|data made available|"
    r"third party|includes?|uses|bundles?|contains? (?:code|parts|software)|waiver)\b(?:[^.\n]|\.(?=\S)|"
    r"(?<=\b\w)\.){0,90}\Z|"
    r"(?:图片|圖片|写真|画像)[^。\n]{0,30}\Z"
)
_WHOLE = Wording(r"\b(?:text|texts|texte|article|content|contents)\b")


def find_cues(text: str) -> list[Cue]:
    """The cues of a text, in order."""
    windows = _triggers().windows(text)
    if not windows:
        return []
    lower = text.replace("İ", "i").replace("_", " ").lower()  # "İ" alone grows in lower case, which would shift offsets
    matches = ((rule, match) for rule, window in windows for match in rule.wording.regex.finditer(lower, *window))
    cues = [cue for rule, match in matches if (cue := rule.read(text, match)) and not _is_talk(cue, lower)]
    cues = _borne_out(_without_repeats(cues))
    for cue in cues:
        _place(cue, lower)
    return cues


@cache
def _triggers() -> Triggers:
    modules = (claims, reservations, prohibitions, confidential, creative_commons, licences, public_domain)
    return Triggers(rule for module in modules for rule in module.RULES)


def _is_talk(cue: Cue, lower: str) -> bool:
    return bool(_CITED.before(lower, cue.start, 20) or _EXPLAINED.after(lower, cue.end))


def _without_repeats(cues: list[Cue]) -> list[Cue]:
    """Sorts the cues. A name belongs to the copyright line that it follows, not to the wording after it."""
    kept: list[Cue] = []
    for cue in sorted(cues, key=lambda cue: (cue.start, -cue.end)):
        previous = kept[-1] if kept else None
        if previous and previous.kind == "claim" and previous.holder and cue.start < previous.end:
            if cue.kind == "claim" and cue.end <= previous.end:
                continue
            if cue.kind != "claim":
                cue.holder = None
        kept.append(cue)
    return kept


def _borne_out(cues: list[Cue]) -> list[Cue]:
    def beside(first: Cue, second: Cue) -> bool:
        pair = {first.kind, second.kind} == {"claim", "licence"}
        return second.start - first.end <= _BESIDE and (not (first.weak and second.weak) or pair)

    return [
        cue
        for place, cue in enumerate(cues)
        if not cue.weak
        or (place > 0 and beside(cues[place - 1], cue))
        or (place + 1 < len(cues) and beside(cue, cues[place + 1]))
    ]


def _place(cue: Cue, lower: str) -> None:
    if cue.kind in ("claim", "licence") and not cue.formal:
        # A statement that names its own subject ("This photo is in the public domain") is read to its end.
        part = _PART.before(lower, cue.end if cue.status == "public_domain" else cue.start, 110)
        cue.aside = bool(part and not _WHOLE.before(lower, part.start(), 16))
    if cue.kind not in ("claim", "reservation"):
        cue.start, cue.end = widened(lower, cue.start, cue.end)
