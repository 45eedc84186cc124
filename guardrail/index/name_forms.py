"""The ways in which people shorten a title or an author's name."""

import re
from collections.abc import Iterator

_SUBTITLE = re.compile(r"[:;(（)）]| [-–—] |, or,? ")
_ARTICLES = "the|a|an|der|die|das|le|la|les|el|los|las|il"
_ARTICLE = re.compile(rf"^(?:on the|{_ARTICLES}) |^l['’]|, (?:{_ARTICLES})$", re.IGNORECASE)
_CO_AUTHORS = re.compile(r"[;&]| and ")
_NO_PART_OF_A_NAME = re.compile(r"\(.*?\)|,? *\b(?:[JS]r\b\.?|I{2,3}\b|et al\b\.?|\d[\d–-]*)")
_NOBODY = frozenset(("anonymous", "unknown", "various", "staff", "admin", "team", "editors", "author", "user"))


def titles(title: str) -> Iterator[str]:
    """With and without its subtitle and article."""
    main, *rest = _SUBTITLE.split(title)
    for part in (title, main, *(part for part in rest if len(part.split()) > 3)):
        for form in (part.strip(), _ARTICLE.sub("", part.strip())):
            yield from (form, form.replace("&", " and "), form.replace(" and ", " & "))


def tails(title: str) -> Iterator[str]:
    """ "Dorian Gray" for "The Picture of Dorian Gray"."""
    tail = _SUBTITLE.split(title)[0].rpartition(" of ")[2]
    if len(_ARTICLE.sub("", tail).split()) > 1:
        yield tail


def people(author: str) -> Iterator[list[str]]:
    """Each author's names, the surname last."""
    for names in _CO_AUTHORS.split(_NO_PART_OF_A_NAME.sub("", author)):
        parts = [words for part in names.split(",") if (words := part.split())]
        if len(parts) == 2 and len(parts[0]) == 1:  # "Austen, Jane"
            parts = [parts[1] + parts[0]]
        yield from (person for person in parts if person[-1].casefold() not in _NOBODY)


def full_names(author: str) -> Iterator[str]:
    for person in people(author):
        if len(person) > 1:
            yield from (" ".join(person), " ".join(person[-2:]), f"{person[0]} {person[-1]}")
        elif not person[0].isascii() and person[0].upper() == person[0].lower():  # a script without spaces or case
            yield person[0]


def surnames(author: str) -> list[str]:
    return [person[-1] for person in people(author) if len(person[-1]) > 2]
