"""What each character is and what it folds to. Stored fingerprints depend on this: a change needs a migration."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

LETTER = 1
UNSPACED = 2  # of a script without spaces: a token by itself, and half a word
GAP = 3
MARK = 4  # belongs to the letter before it
HIDDEN = 5  # neither part of a word nor a break in it

MOST_BYTES = 4

# Apostrophes, emphasis marks, and letters that print as nothing.
_HIDDEN = frozenset("'’‘ʼʹ`´′*_~\u0640\u115f\u1160\u3164\uffa0")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "YI ")
_DECORATED_LATIN = re.compile(
    r"(?:LATIN (?:CAPITAL |SMALL )?LETTER|INDICATOR SYMBOL LETTER) (?:SMALL CAPITAL |SCRIPT |DOTLESS )?(\w)(?: WITH |$)"
)
# Applied after case folding, so a letter joins the look-alikes of both its cases: Greek eta is H and n, nu is N and v.
_ALIKE = {
    "a": "аαɑ",
    "b": "вьβ",
    "c": "сϲσ",
    "d": "ԁ",
    "e": "еεє",
    "g": "ԍց",
    "i": "l1іӏιǀ",
    "j": "јϳ",
    "k": "кκ",
    "m": "мμ",
    "n": "hvнһηνѵոհп",
    "o": "0оοօ",
    "p": "рρ",
    "q": "ԛ",
    "s": "ѕ",
    "t": "тτ",
    "u": "yуүυγս",
    "w": "ԝѡω",
    "x": "хχ",
    "z": "ζ",
    "ae": "æ",
    "oe": "œ",
}
_UNMASK = str.maketrans({alike: plain for plain, alikes in _ALIKE.items() for alike in alikes})


@cache
def fold(char: str) -> tuple[int, bytes]:
    """The character's class, and the non-zero bytes that stand for it."""
    category = unicodedata.category(char)
    if char in _HIDDEN or category == "Cf" or (category == "Cc" and not char.isspace()):
        return HIDDEN, b""
    plain = unicodedata.normalize("NFKD", char)
    if all(unicodedata.category(part)[0] == "M" for part in plain):
        return MARK, b""
    if latin := _DECORATED_LATIN.search(unicodedata.name(char, "")):
        plain = latin[1]
    elif category[0] not in "LN":
        return (HIDDEN if plain in _HIDDEN else GAP), b""
    plain = "".join(filter(str.isalnum, plain.casefold())).translate(_UNMASK)
    if not plain:
        return HIDDEN, b""
    if unicodedata.name(plain[0], "").startswith(_UNSPACED_SCRIPTS):
        return UNSPACED, bytes((128 | ord(plain[0]) >> 7 & 127, 128 | ord(plain[0]) & 127))
    return LETTER, bytes(ord(part) if part.isascii() else 128 | ord(part) & 127 for part in plain[:MOST_BYTES])


class _Translation(dict[int, str]):
    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        self[code] = self._translate(chr(code))
        return self[code]


# Tables for str.translate. Classes are spelt by their initials.
CLASSES = _Translation(lambda char: " LUGMH"[fold(char)[0]])
FOLDS = _Translation(lambda char: fold(char)[1].decode("latin-1"))
