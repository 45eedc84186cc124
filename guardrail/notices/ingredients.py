"""Describes a sentence by the kinds of word in it, so that word order and language matter little."""

import re
import unicodedata
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

from guardrail.notices.patterns import Pattern

_TOKEN = Pattern(r"[A-Za-z]+|\d+|[\u3040-\u9fff?:\"©]")
_ACCENT = Pattern(r"[\u0300-\u036f]")
_YEAR = Pattern(r"(?:1[89]|20)\d\d")
_MOST_OTHER_WORDS = 5
_MOST_UNKNOWN_WORDS = 12  # with names
_SMALL_WORDS = ("the", "a", "of", "and", "link", "is", "name")


class Lexicon(NamedTuple):
    """A phrase is its tokens with a space between them."""

    kinds: dict[str, str]
    openings: frozenset[str]  # of longer phrases, so that most words need one look-up
    terms: frozenset[str]  # a sentence with none of these is not judged


class Sentence(NamedTuple):
    words: list[str]
    kinds: list[str]  # in order; "other" for a word that the lexicon lacks
    has_term: bool


@cache
def lexicon() -> Lexicon:
    kinds: dict[str, str] = {}
    terms: set[str] = set()
    source = Path(__file__).with_name("ingredients.txt").read_text(encoding="utf-8")
    for kind, entries in re.findall(r"\[(\w+)\]([^\[]+)", source):
        for entry in entries.split():
            stem, *endings = entry.lstrip("!").split("/")
            phrases = [" ".join(_tokens(stem + ending)) for ending in endings or [""]]
            kinds |= dict.fromkeys(phrases, kind)
            terms.update(phrases if entry.startswith("!") else ())
    openings = frozenset(phrase[:at] for phrase in kinds for at, char in enumerate(phrase) if char == " ")
    return Lexicon(kinds, openings, frozenset(terms))


def trigger_words() -> set[str]:
    """For each rights term, a word that every text with the term has: its last long one, or all of it if unspaced."""
    return {
        next((word for word in reversed(term) if len(word) > 4), term[0]) if term[0].isascii() else "".join(term)
        for term in map(str.split, lexicon().terms)
    }


def parse(text: str) -> Sentence:
    (known, openings, terms), written = lexicon(), _tokens(text)
    words = [word.lower() for word in written]
    kinds: list[str] = []
    has_term, start, shouted = False, 0, text.isupper()
    while start < len(words):
        phrase = longer = words[start]
        end = reached = start + 1
        while longer in openings and reached < len(words):
            longer, reached = f"{longer} {words[reached]}", reached + 1
            if longer in known:
                phrase, end = longer, reached
        kind = known.get(phrase) or _unknown_kind(written[start], may_be_name=start > 0 and not shouted)
        if kind != "other" or phrase.isascii() or kinds[-1:] != ["other"]:  # unspaced text counts by stretches
            kinds.append(kind)
        has_term |= phrase in terms
        start = end
    return Sentence(words, kinds, has_term)


def is_candidate(sentence: Sentence) -> bool:
    """Whether it has a rights term, is no question or licence clause, and is about its own text or little else."""
    if not sentence.has_term or sentence.words[-1] == "?" or "small_print" in sentence.kinds:
        return False
    parts, others = roles(sentence), sentence.kinds.count("other")
    if others + sentence.kinds.count("name") > _MOST_UNKNOWN_WORDS:
        return False
    return "ITSELF" in parts or ("TALK" not in parts and others <= _MOST_OTHER_WORDS)


def roles(sentence: Sentence) -> set[str]:
    """The parts of a notice that the kinds add up to, and the signs of mere talk."""
    kinds = set(sentence.kinds)
    near = {(kind, later) for at, kind in enumerate(sentence.kinds) for later in sentence.kinds[at + 1 : at + 3]}
    denied = bool(kinds & {"no", "banned"})
    found = {
        "ITSELF": any(kind in ("this", "mine", "all") and later in ("work", "code") for kind, later in near),
        "ACT": kinds & {"copying", "republishing", "spreading", "using"},
        "BAN": denied or ("consent" in kinds and kinds & {"without", "needs", "only"}) or {"only", "purpose"} <= kinds,
        "LEAVE": not denied and kinds & {"allowed", "freely", "may"},
        "RIGHT": kinds & {"copyright", "rights", "secret", "closed"},
        "HELD": kinds & {"owned", "reserved", "protected"},
        "OPEN": kinds & {"open_name", "open"},
        "TALK": kinds & {"asking", "hedge", "report", "third_person", "device", "topic"},
    }
    return {role for role, present in found.items() if present}


def kind_features(sentence: Sentence) -> set[str]:
    """Which kinds occur, which occur together, which follow each other, and how much else is said."""
    known = [kind for kind in sentence.kinds if kind != "other"]
    parts = sorted(roles(sentence))
    present = sorted({*known, *parts})
    others = len(sentence.kinds) - len(known)
    return {
        *(f"[{kind}]" for kind in present),
        *map("+".join, combinations(present, 2)),
        *map("+".join, combinations(parts, 3)),
        *map(">".join, pairwise(["start", *sentence.kinds, "end"])),
        *map("~".join, pairwise(kind for kind in known if kind not in _SMALL_WORDS)),
        *(f"others>{tenths}" for tenths in range(2, 9) if 10 * others > tenths * len(sentence.kinds)),
    }


def word_features(sentence: Sentence) -> set[str]:
    return {*sentence.words, *map(" ".join, pairwise(["^", *sentence.words, "$"]))}


def features(sentence: Sentence) -> set[str]:
    return kind_features(sentence) | word_features(sentence)


def _unknown_kind(word: str, may_be_name: bool) -> str:
    if word.isdigit() and _YEAR.regex.fullmatch(word):
        return "year"
    return "name" if word[0].isupper() and may_be_name else "other"


def _tokens(text: str) -> list[str]:
    if text.isascii():
        return _TOKEN.regex.findall(text)
    plain = _ACCENT.regex.sub("", unicodedata.normalize("NFKD", text)).replace("ß", "ss").replace("œ", "oe")
    return _TOKEN.regex.findall(unicodedata.normalize("NFC", plain))
