"""Finds the works that a text names."""

import json
import re
from collections.abc import Iterator
from sqlite3 import Connection

from guardrail.index import cues, works
from guardrail.index.database import Database
from guardrail.text import Words
from guardrail.types import Mention, Work

_MOST_WORKS = 20  # for one name, restricted works first
_SUBTITLE = re.compile(r"[:;(（)）]| [-–—] |, or,? ")
_ARTICLE = re.compile(r"^(?:the|a|an|der|die|das|le|la|les|el|los|las) ", re.IGNORECASE)
_CO_AUTHORS = re.compile(r"[,;&]| and ")
_POSSESSIVE = ("'s", "’s")
# Spaces sort before "!", so the range holds the name itself and the names that go on from it.
_STARTED = """
    SELECT value, EXISTS (SELECT 1 FROM names WHERE name = value) FROM json_each(?)
    WHERE EXISTS (SELECT 1 FROM names WHERE name >= value AND name < value || '!')"""
_NAMED = f"""
    SELECT is_title, {works.COLUMNS} FROM names JOIN works ON id = work WHERE name = ?
    ORDER BY rights != 'restricted' LIMIT {_MOST_WORKS}"""


def record(connection: Connection, work: Work) -> None:
    titles = {form for title in (work.title or "", *work.other_titles) for form in _title_forms(title)}
    authors = {_key(author) for author in _author_forms(work.author or "")}
    rows = [(_key(title), True) for title in titles] + [(author, False) for author in authors if " " in author]
    connection.executemany("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", [(*row, work.id) for row in rows if row[0]])


def forget(connection: Connection, work: Work) -> None:
    connection.execute("DELETE FROM names WHERE work = ?", (work.id,))


def find(database: Database, text: str) -> list[Mention]:
    words = Words.of(text)
    tokens = [token.decode("latin-1") for token in words.tokens()]
    surroundings = cues.Surroundings(text, words, tokens)
    found: dict[str, Mention] = {}
    for name, places in sorted(_names_in(database, text, words, tokens).items(), key=lambda item: -len(item[0])):
        for is_title, *row in database.read(_NAMED, name):
            work = works.from_row(row)
            for first, end in places:
                if not is_title or surroundings.is_title(first, end, work):
                    mention = Mention(work, words.starts[first], words.stops[end - 1], bool(is_title))
                    if work.id not in found or mention.by_title > found[work.id].by_title:
                        found[work.id] = mention
                    break
    return _most_specific(list(found.values()))


def _names_in(database: Database, text: str, words: Words, tokens: list[str]) -> dict[str, list[tuple[int, int]]]:
    """Grows every candidate by a word a round, for as long as some name starts that way."""
    names: dict[str, list[tuple[int, int]]] = {}
    growing = [("", first, first) for first in range(len(tokens))]
    while growing:
        candidates = []
        for name, first, end in growing:
            candidates.append((name + tokens[end], first, end + 1))
            if text.endswith(_POSSESSIVE, 0, words.stops[end]):
                candidates.append((name + tokens[end][:-1], first, end + 1))
        started = dict(database.read(_STARTED, json.dumps(list({name for name, _, _ in candidates}))))
        for name, first, end in candidates:
            if started.get(name):
                names.setdefault(name, []).append((first, end))
        growing = [(name + " ", first, end) for name, first, end in candidates if name in started and end < len(tokens)]
    return names


def _most_specific(mentions: list[Mention]) -> list[Mention]:
    """Drops a title that is part of a longer one, and an author's other works when one is named."""
    titled = [mention for mention in mentions if mention.by_title]
    authors = {mention.work.author for mention in titled}
    spans = {(mention.start, mention.end) for mention in titled}
    kept = [
        mention
        for mention in mentions
        if (mention.by_title or mention.work.author not in authors)
        and not any(a <= mention.start and mention.end <= b and b - a > mention.end - mention.start for a, b in spans)
    ]
    return sorted(kept, key=lambda mention: (not mention.by_title, mention.start))


def _title_forms(title: str) -> Iterator[str]:
    main, *rest = _SUBTITLE.split(title)
    for form in (title, main, *(part for part in rest if len(part.split()) > 3)):
        yield form
        yield form.replace("&", " and ")
        yield _ARTICLE.sub("", form.strip())


def _author_forms(author: str) -> list[str]:
    surname, _, given = author.partition(",")
    return [author, *_CO_AUTHORS.split(author), f"{given} {surname}"]


def _key(name: str) -> str:
    return b" ".join(Words.of(name).tokens()).decode("latin-1")
