"""Checks everything derived against the stored text, and rebuilds what differs."""

from collections.abc import Iterator
from sqlite3 import Connection

from guardrail.index import blocks, fingerprints, vectors, works
from guardrail.index.database import Database


def problems(database: Database) -> list[str]:
    with database.snapshot() as connection:
        found = [f"SQLite: {line}" for (line,) in connection.execute("PRAGMA integrity_check") if line != "ok"]
        found += _altered_texts(connection)
        return found + [f"{database.path_of(name)} is missing or damaged" for name in _bad_files(database, connection)]


def repair(database: Database) -> None:
    with database.writing() as connection:
        for name in list(_bad_files(database, connection)):
            [(kind, first, end)] = connection.execute("SELECT kind, first, end FROM files WHERE name = ?", (name,))
            if kind == fingerprints.KIND:
                fingerprints.rebuild(database, connection, name, range(first, end))
            else:
                connection.execute("DELETE FROM files WHERE name = ?", (name,))
                vectors.cluster_if_large(database, connection)


def _altered_texts(connection: Connection) -> Iterator[str]:
    for position, tokens, digest, title in connection.execute("SELECT position, tokens, digest, title FROM works"):
        if works.digest(blocks.whole_text(connection, position, tokens)) != digest:
            yield f"The stored text of {title!r} is damaged: remove the work and add it again"


def _bad_files(database: Database, connection: Connection) -> Iterator[str]:
    for name, kind, first, end, size in connection.execute("SELECT name, kind, first, end, size FROM files").fetchall():
        if not database.is_whole(name, size) or (
            kind == fingerprints.KIND
            and database.path_of(name).read_bytes() != fingerprints.build(connection, range(first, end)).data
        ):
            yield name
