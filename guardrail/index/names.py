"""Stores the names by which each work may be called."""

from sqlite3 import Connection

from guardrail.index import name_forms
from guardrail.text import Words
from guardrail.types import Work


def record(connection: Connection, work: Work) -> None:
    titles, author = (work.title or "", *work.other_titles), work.author or ""
    forms = {
        "title": {form for title in titles for form in name_forms.titles(title)},
        "tail": {tail for title in titles for tail in name_forms.tails(title)} - set(titles),
        "author": set(name_forms.full_names(author)),
        "surname": set(name_forms.surnames(author)),
    }
    rows = [(key, form, work.id) for form, names in forms.items() for name in names if (key := _key(name))]
    connection.executemany("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", rows)


def forget(connection: Connection, work: Work) -> None:
    connection.execute("DELETE FROM names WHERE work = ?", (work.id,))


def _key(name: str) -> str:
    """Letters alone, so that "HG Wells" is "H. G. Wells"."""
    return Words.of(name).letters.decode("latin-1")
