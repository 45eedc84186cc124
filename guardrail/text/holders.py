"""Compares the names of rights holders."""

import re
import unicodedata

_NEVER_NAMES = "inc incorporated corp corporation co company ltd limited llc llp plc gmbh mbh kgaa sarl pty pvt pte"
_INITIALS = "lp ag kg se ug ev sa sas sl slu srl spa bv nv ab oy kk"  # each is also some firm's whole name
LEGAL_FORMS = frozenset(f"{_NEVER_NAMES} {_INITIALS}".split())
UNSPACED_LEGAL_FORMS = re.compile("(?:股份)?有限(?:责任|責任)?公司|(?:株式|有限|合同)会社|\\(株\\)")

_UNSEEN = re.compile(r"[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]|(?<=\b\w)\.(?=\w\b)")  # accents, the dot in "S.A"
_WORD = re.compile(r"[\w\u3099\u309a]+(?:['’.-]\w+)*")
_FILLERS = ("the", "and", "und")


def holder_key(name: str) -> str:
    """The name without case, accents, punctuation, articles or legal suffix."""
    plain = UNSPACED_LEGAL_FORMS.sub(" ", _UNSEEN.sub("", unicodedata.normalize("NFKD", name).casefold()))
    words = [word for word in _WORD.findall(plain.replace("’", "'")) if word not in _FILLERS]
    while words and words[-1] in LEGAL_FORMS and (len(words) > 1 or words[0] in _NEVER_NAMES.split()):
        words.pop()
    return " ".join(words)


def names_holder(holder: str, name: str) -> bool:
    """Whether `holder` has `name` in it as whole words, whatever the case and legal suffix."""
    key = holder_key(name)
    return bool(key) and f" {key} " in f" {holder_key(holder)} "


def same_holder(first: str, second: str) -> bool:
    return holder_key(first) == holder_key(second)
