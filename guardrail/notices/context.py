"""What the words around a match say about it: whether it stands alone, is only quoted, or is about something else."""

from guardrail.notices.cues import Cue
from guardrail.notices.patterns import Pattern, Wording
from guardrail.notices.subjects import REPORTED
from guardrail.types import Span

_REACH = 240
_STOP = r"[.!?](?![\w,])|[。！？|•]|\n[^\w\n]{0,12}\n"
_SENTENCE_START = Pattern(rf"(?s).*(?:{_STOP})")
_SENTENCE_END = Pattern(_STOP)
_FIELD_START = Pattern(r"(?:\A|[\n|·•\[(（【:：,/©.。–—]|\s-)[\s#*/;>=\"'-]{0,40}(?:the\s)?\Z")
_FIELD_END = Pattern(
    r"(?:\s(?:licen[sc]ed?|lizenz))?[ \t*=\"']{0,6}(?:\r?\n|\Z|[|·•\[\]()）】.。,，;/–—©<]|-\s|copyright)"
)
_CITED = Wording(
    r"\b(?:(?:phrase|words?|term|wording|expression|legend|like(?: this)?|such as|example|reads?|says?|saying|said|"
    r"marked|stamped|labell?ed|write|writing|add|adding|put|putting|see|hinweis|vermerk|mention|frase|leyenda)"
    r"[\s:,]{1,3}[\"“„«'‘]\s?|(?:phrase|words|expression|marked|stamped|labell?ed|write|writing)[^\S\n])\Z"
)
_EXPLAINED = Wording(
    r"[\"”“»'’]\s(?:means?|meant|is|was|does|bedeutet|signifie|significa)\b|\s(?:means|meant)\s(?:that|you)\b|"
    r"[」”』](?:[とのはをが]|这|這|是|的|一词|字[样樣])"
)
_SUPPOSED = Wording(
    r"\b(?:if|whether|when|whenever|suppose|assum\w{1,3}|although|though|because|(?<!note\s)(?<!notice\s)that|wenn|"
    r"falls|ob|si|lorsque?|"
    r"cuando)[^\S\n][^,;:\n]{0,80}\Z|(?:\b(?:not|never|nicht|pas|longer)|n['’]t) (?:be |been )?\Z|"
    r"(?:如果|是否|もし)[^，、]{0,40}\Z"
)
_ASKED = Pattern(r"[^.!。|\n]{0,60}(?:[?？](?!\w)|[吗嗎か]。)")
_PART = Wording(
    r"\b(?:photos?|photographs?|fotos?|images?|pictures?|illustrations?|figures?|fig|icons?|logos?|fonts?|maps?|"
    r"cover|artwork|bild|bilder|titelbild|grafik|imagen|portions?|thumbnail|videos?|music|data made available|"
    r"third party|includes?|(?<!project\s)uses|bundles?|contains? (?:code|parts|software)|waiver|powered by|"
    r"built with|theme)\b(?:[^.\n]|\.(?=\S)|(?<=\b\w)\.){0,90}\Z|(?:图片|圖片|写真|画像)[^。\n]{0,30}\Z"
)
_WHOLE = Wording(r"\b(?:text|texts|texte|article|content|contents)\b")


def sentence_around(lower: str, start: int, end: int) -> Span:
    earliest, latest = max(0, start - _REACH), min(len(lower), end + _REACH)
    opening = _SENTENCE_START.regex.match(lower, earliest, start + 1)
    close = _SENTENCE_END.regex.search(lower, end, latest)
    return min(start, opening.end()) if opening else earliest, close.start() if close else latest


def is_reported(lower: str, start: int, end: int) -> bool:
    return bool(REPORTED.regex.search(lower, *sentence_around(lower, start, end)))


def stands_alone(lower: str, start: int, end: int) -> bool:
    """Whether the characters fill a line, a sentence or a field of a footer."""
    return bool(_FIELD_END.after(lower, end) and _FIELD_START.before(lower, start, 48))


def is_talk(cue: Cue, lower: str) -> bool:
    """Whether the wording is quoted, or is a grant that is only supposed, denied or asked about."""
    if _CITED.before(lower, cue.start, 20) or _EXPLAINED.after(lower, cue.end):
        return True
    if cue.status == "restricted" or cue.formal:
        return False
    opening, _ = sentence_around(lower, cue.start, cue.end)
    return bool(_SUPPOSED.before(lower, cue.start, min(90, cue.start - opening)) or _ASKED.after(lower, cue.end))


def is_aside(cue: Cue, lower: str) -> bool:
    if cue.kind not in ("claim", "licence") or cue.formal:
        return False
    # A statement that names its own subject ("This photo is in the public domain") is read to its end.
    part = _PART.before(lower, cue.end if cue.status == "public_domain" else cue.start, 110)
    return bool(part and not _WHOLE.before(lower, part.start(), 16))
