"""Finds the works that a text names."""

import json
from collections.abc import Iterator
from itertools import groupby

from guardrail.index import works
from guardrail.index.cues import Place
from guardrail.index.database import Database
from guardrail.text import Words
from guardrail.types import Mention, Span

_MOST_WORKS = 20  # for one name, restricted works first
_STARTED = """
    SELECT value, (SELECT group_concat(form) FROM forms WHERE EXISTS (
        SELECT 1 FROM names WHERE name = value AND names.form = forms.form))
    FROM json_each(?) WHERE EXISTS (SELECT 1 FROM names WHERE name >= value AND name < value || char(256))"""
_FORMS = "WITH forms(form) AS (VALUES ('title'), ('tail'), ('author'), ('surname'))"
_NAMED = f"""
    SELECT {works.COLUMNS} FROM names JOIN works ON id = work WHERE name = ? AND form = ?
    ORDER BY rights != 'restricted' LIMIT {_MOST_WORKS}"""

Candidate = tuple[int, int, bool]  # first token, end, and whether a possessive s follows the name


def find(database: Database, text: str) -> list[Mention]:
    words = Words.of(text)
    found: dict[str, Mention] = {}
    for (name, form), candidates in sorted(_names_in(database, words).items(), key=lambda item: -len(item[0][0])):
        for mention in _mentions(database, name, form, (Place(text, words, *at) for at in candidates)):
            if mention.work.id not in found or mention.by_title > found[mention.work.id].by_title:
                found[mention.work.id] = mention
    return _most_specific(list(found.values()))


def _mentions(database: Database, name: str, form: str, places: Iterator[Place]) -> Iterator[Mention]:
    """The first place at which the name means each of its works."""
    by_title, waiting = form in ("title", "tail"), None
    for place in places:
        if form == "surname" and not place.is_surname():
            continue
        if waiting is None:
            waiting = [works.from_row(row) for row in database.read(_NAMED, name, form)]
        certain = not by_title or place.is_title(form == "title")
        meant = [work for work in waiting if certain or (work.author and place.is_beside(work.author))]
        yield from (Mention(work, place.start, place.stop, by_title) for work in meant)
        if not (waiting := [work for work in waiting if work not in meant]):
            return


def _names_in(database: Database, words: Words) -> dict[tuple[str, str], list[Candidate]]:
    """Grows every candidate by a word a round, for as long as some name starts that way."""
    letters, bounds = words.letters.decode("latin-1"), words.bounds
    names: dict[tuple[str, str], list[Candidate]] = {}
    firsts, length = list(range(len(words))), 1
    while firsts:
        spelt = [(letters[bounds[first] : bounds[first + length]], first, False) for first in firsts]
        spelt += [(name[:-1], first, True) for name, first, _ in spelt if name.endswith("s") and len(name) > 2]
        started = dict(database.read(_FORMS + _STARTED, json.dumps(list({name for name, _, _ in spelt}))))
        for name, first, possessive in spelt:
            for form in started[name].split(",") if started.get(name) else ():
                names.setdefault((name, form), []).append((first, first + length, possessive))
        firsts = [
            at for name, at, possessive in spelt if name in started and not possessive and at + length < len(words)
        ]
        length += 1
    return names


def _most_specific(mentions: list[Mention]) -> list[Mention]:
    """Drops a name that is part of a longer title, and an author's other works when one is named."""
    titled = [mention for mention in mentions if mention.by_title]
    authors = {mention.work.author for mention in titled}
    kept: list[Mention] = []
    reach = 0
    for (_, end), same in groupby(sorted(mentions, key=lambda mention: (mention.start, -mention.end)), _span):
        if end > reach:
            kept += (group := list(same))
            reach = end if any(mention.by_title for mention in group) else reach
    kept = [mention for mention in kept if mention.by_title or mention.work.author not in authors]
    return sorted(kept, key=lambda mention: not mention.by_title)


def _span(mention: Mention) -> Span:
    return mention.start, mention.end
