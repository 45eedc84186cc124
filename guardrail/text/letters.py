"""What each character is and what it folds to. Stored fingerprints depend on this: a change needs a migration."""

import re
import unicodedata
from collections.abc import Callable

LETTER = 1
UNSPACED = 2  # of a script without spaces: a token by itself, and half a word
GAP = 3
MARK = 4  # belongs to the letter before it
HIDDEN = 5  # neither part of a word nor a break in it

MOST_BYTES = 4

# Apostrophes, emphasis marks, letters that print as nothing, and code points reserved for more that do.
_HIDDEN = re.compile("['’‘ʼʹ`´′*_~\u0640\u115f\u1160\u2065\u3164\uffa0\ufff0-\ufff8\U000e0000-\U000e0fff]")
_IDEOGRAPHIC_PLANES = range(0x20000, 0x40000)  # each Python release knows more of them
_UNSPACED_SCRIPTS = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "BOPOMOFO", "YI ", "TIBETAN"),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TAI ", "NEW TAI", "JAVANESE", "BALINESE", "BUGINESE"),
)
_DECORATED_LATIN = re.compile(
    r"(?:LATIN (?:CAPITAL |SMALL )?LETTER|INDICATOR SYMBOL LETTER) (?:SMALL CAPITAL |SCRIPT |DOTLESS )?(\w)(?: WITH |$)"
)
# Applied after case folding, so a letter joins the look-alikes of both its cases: Greek eta is H and n, nu is N and v.
_ALIKE = {
    "a": "4аαɑᎪꓮ",
    "b": "вьβᏴꓐ",
    "c": "сσᏟꓚ",
    "d": "ԁᎠꓓ",
    "e": "3еεєᎬꓰ",
    "f": "ϝꓝ",
    "g": "ԍցᏀꓖ",
    "i": "l1іӏιǀᏞꓡꓲ",
    "j": "јϳᎫꓙ",
    "k": "кκᏦꓗ",
    "m": "мμᎷꓟ",
    "n": "hvнһηνѵոհпᎻᏙꓠꓦꓧ",
    "o": "0оοօꓳ",
    "p": "рρᏢꓑ",
    "q": "ԛզ",
    "r": "гᏒꓣ",
    "s": "5ѕᏚꓢ",
    "t": "7тτᎢꓔ",
    "u": "yуүυγսꓬꓴ",
    "w": "ԝѡωᎳꓪ",
    "x": "хχꓫ",
    "z": "ζᏃꓜ",
    "ae": "æ",
    "oe": "œ",
}
_UNMASK = str.maketrans({alike: plain for plain, alikes in _ALIKE.items() for alike in alikes})


def fold(char: str) -> tuple[int, bytes]:
    """The character's class, and the non-zero bytes that stand for it."""
    if "\u4e00" <= char <= "\u9fff":  # a shortcut, as Chinese text keeps bringing characters not seen before
        return UNSPACED, _stored(char)
    category = unicodedata.category(char)
    if _HIDDEN.match(char) or category == "Cf" or (category == "Cc" and not char.isspace()):
        return HIDDEN, b""
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold())
    plain = "".join(map(_plain_letter, parts)).translate(_UNMASK)
    if not plain:
        if all(unicodedata.category(part)[0] == "M" for part in parts):
            return MARK, b""
        return (HIDDEN if category[0] == "L" or _HIDDEN.match(parts) else GAP), b""
    return UNSPACED if _is_unspaced(plain[-1]) else LETTER, b"".join(map(_stored, plain))[:MOST_BYTES]


def _is_unspaced(letter: str) -> bool:
    return ord(letter) in _IDEOGRAPHIC_PLANES or unicodedata.name(letter, "").startswith(_UNSPACED_SCRIPTS)


def _stored(letter: str) -> bytes:
    if letter.isascii():
        return letter.encode()
    return bytes(128 | ord(letter) >> shift & 127 for shift in ((7, 0) if _is_unspaced(letter) else (0,)))


def _plain_letter(char: str) -> str:
    if latin := _DECORATED_LATIN.search(unicodedata.name(char, "")):
        return "" if unicodedata.category(char)[0] == "M" else latin[1].lower()
    return char if (char.isalnum() or ord(char) in _IDEOGRAPHIC_PLANES) and not _HIDDEN.match(char) else ""


class _Translation(dict[int, str]):
    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        self[code] = self._translate(chr(code))
        return self[code]


# Tables for str.translate. Classes are spelt by their initials.
CLASSES = _Translation(lambda char: " LUGMH"[fold(char)[0]])
FOLDS = _Translation(lambda char: fold(char)[1].decode("latin-1"))
