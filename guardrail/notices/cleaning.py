"""Undoes what markup, typesetting and encodings do to a notice, and keeps the way back to the original offsets."""

import html
import re
import unicodedata
from bisect import bisect_right

from guardrail.notices.patterns import Pattern
from guardrail.types import Span

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff\ufffe"
# One character class comes first, so that ordinary text is skipped quickly.
_NOISE = Pattern(
    rf"[-&<Â{_INVISIBLE}\u0300-\u036f\u3099\u309a\ufb00-\ufb06０-９Ａ-Ｚａ-ｚ]"
    r"(?:(?<![-&<Â])|(?<=&)#?\w{2,8};|(?<=Â)(?=[©\xa0])|(?<=[a-z]{2}-)\r?\n(?=[a-z])(?!(?:by|nc|nd|sa)\b)|"
    r"(?<=<)/?(?:a|b|i|em|span|small|strong|sup|time)(?:\s(?:(?!licen[sc]|creativecommons)[^<>]){0,200})?>)"
)


class Cleaned:
    def __init__(self, original: str) -> None:
        self._ends, self._original_ends = [0], [0]  # of each repair
        pieces = []
        for noise in _NOISE.regex.finditer(original):
            kept = original[self._original_ends[-1] : noise.start()]
            pieces.append(kept[:-1] + unicodedata.normalize("NFC", kept[-1:] + _repaired(noise)))
            self._ends.append(self._ends[-1] + len(pieces[-1]))
            self._original_ends.append(noise.end())
        self.text = "".join([*pieces, original[self._original_ends[-1] :]]).replace("\xa0", " ")

    def original(self, span: Span) -> Span:
        return self._offset(span[0]), self._offset(span[1])

    def _offset(self, position: int) -> int:
        repair = bisect_right(self._ends, position) - 1
        offset = self._original_ends[repair] + position - self._ends[repair]
        return min([offset, *self._original_ends[repair + 1 : repair + 2]])  # a ligature is shorter than its letters


def _repaired(noise: re.Match[str]) -> str:
    if noise[0][0] in "-<Â":
        return ""
    return unicodedata.normalize("NFKC", html.unescape(noise[0])).strip(_INVISIBLE)
