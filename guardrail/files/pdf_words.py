"""Undoes what typesetting does to words: ligatures, loose accents and hyphens at line ends."""

import re
import unicodedata
from collections import Counter

_HYPHEN = "-\u2010\u00ad\ufffe"
_BREAK = re.compile(rf"(?<!\w)(\w+)[{_HYPHEN}]\n(?=(\w+))")
_WORD_AND_NEXT = re.compile(r"(\w+)(?=(-\w+)|)")
_LIGATURES = {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# TeX fonts with no Unicode table give their own slot numbers.
_TEX_SLOTS = {"ff": "\x0b\x1b", "fi": "\x0c\x1c", "fl": "\x1d", "ffi": "\x0e\x1e", "ffl": "\x0f\x1f"}
_TEX_LIGATURES = {slot: letters for letters, slots in _TEX_SLOTS.items() for slot in slots}
_EXPANSIONS = _LIGATURES | _TEX_LIGATURES
_LIGATURE = re.compile(f"[{''.join(_EXPANSIONS)}]")
_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303"}
_LOOSE_ACCENT = re.compile(r"([¨´ˆ])([aeiouAEIOU])|(˜)([anoANO])")
_UNREADABLE = re.compile(r"[\x00-\x08\x10-\x1a\x7f-\x9f\ue000-\uf8ff\ufffd]")
_GARBLED_SHARE = 0.2


def restore_letters(line: str) -> str:
    line = _LIGATURE.sub(lambda match: _EXPANSIONS[match[0]], line)
    return _LOOSE_ACCENT.sub(lambda match: unicodedata.normalize("NFC", match[0][1] + _ACCENTS[match[0][0]]), line)


def is_garbled(text: str) -> bool:
    return len(_UNREADABLE.findall(text)) > _GARBLED_SHARE * len(text)


def join_lines(lines: list[str]) -> str:
    """Lines as one text. A word broken at a line end is spelt as the rest of the text spells it, else as one word."""
    text = "\n".join(lines)
    spellings: Counter[str] = Counter()
    for (word, second_half), count in Counter(_WORD_AND_NEXT.findall(text.lower())).items():
        spellings.update(dict.fromkeys((word, word + second_half), count))
    joined = _BREAK.sub(lambda match: match[1] + "-" * _keeps_hyphen(match[1], match[2], spellings), text)
    return joined.replace("\ufffe", "-").replace("\u00ad", "").replace("\0", "")


def _keeps_hyphen(first: str, second: str, spellings: Counter[str]) -> bool:
    closed, hyphenated = spellings[(first + second).lower()], spellings[f"{first}-{second}".lower()]
    if closed or hyphenated:
        return hyphenated > closed
    return not (first + second).isalpha() or (second[0].isupper() and not first.isupper())  # "1914-18", "Anglo-Saxon"
