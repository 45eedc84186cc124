"""Checks the database and everything derived from it, and rebuilds what is damaged."""

from collections.abc import Iterator
from sqlite3 import Connection

from guardrail.index import blocks, fingerprints, vectors, works
from guardrail.index.database import Database
from guardrail.text import Words


def problems(database: Database) -> list[str]:
    with database.snapshot() as connection:
        found = [f"SQLite: {line}" for (line,) in connection.execute("PRAGMA integrity_check") if line != "ok"]
        found += _altered_texts(connection)
        return found + [f"{database.path_of(name)} is missing or damaged" for name in _bad_files(database, connection)]


def repair(database: Database) -> None:
    with database.writing() as connection:
        for name in _bad_files(database, connection):
            [(kind, first, end)] = connection.execute("SELECT kind, first, end FROM files WHERE name = ?", (name,))
            connection.execute("DELETE FROM files WHERE name = ?", (name,))
            if kind == fingerprints.KIND:
                fingerprints.write(database, connection, range(first, end))
            else:
                vectors.cluster_if_large(database, connection)


def _altered_texts(connection: Connection) -> Iterator[str]:
    for position, tokens, digest, title in connection.execute("SELECT position, tokens, digest, title FROM works"):
        text = blocks.whole_text(connection, position, tokens)
        if works.digest(text) != digest:
            yield f"The stored text of {title!r} is damaged: remove the work and add it again"
        elif len(Words.of(text)) != tokens:
            yield f"{title!r} has letters that this Python's Unicode reads differently: remove it and add it again"


def _bad_files(database: Database, connection: Connection) -> list[str]:
    files = connection.execute("SELECT name, checksum FROM files").fetchall()
    return [name for name, checksum in files if database.contents(name, checksum) is None]
