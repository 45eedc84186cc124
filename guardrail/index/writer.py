"""The changes of one transaction."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from sqlite3 import Connection
from typing import Literal, NamedTuple

from guardrail.errors import InputError
from guardrail.index import blocks, fingerprints, names, vectors, works
from guardrail.index.database import Database
from guardrail.matching.table import MOST_POSITIONS
from guardrail.matching.table import fingerprints as fingerprints_of
from guardrail.text import Words
from guardrail.types import Entry, Work


class Added(NamedTuple):
    work: Work
    change: Literal["added", "replaced", "updated", "unchanged"]


class Writer:
    def __init__(self, database: Database, connection: Connection) -> None:
        self._database, self._connection = database, connection
        [(self._first,)] = connection.execute("SELECT value FROM settings WHERE name = 'next_position'")
        self._next = self._first
        self._fresh: fingerprints.Fresh = {}
        self._dropped: list[range] = []
        self._dropped_vectors: list[int] = []

    def fill(
        self, entries: Iterator[Entry], results: list[Added], on_error: Callable[[InputError], None] | None
    ) -> list[Entry]:
        """Adds entries until one does not fit, and returns that one."""
        for entry in entries:
            try:
                if (added := self._add(entry)) is None:
                    return [entry]
                results.append(added)
            except InputError as error:
                if on_error is None:
                    raise
                on_error(error)
        return []

    def _add(self, entry: Entry) -> Added | None:
        """None if the entry does not fit in this transaction's fingerprint file. Bad input changes nothing."""
        text = works.checked_text(entry)
        digest = works.digest(text)
        work_id = works.identify(entry, digest)
        old, old_digest = self._stored(work_id)
        work = works.described(old or Work(work_id), entry)
        if old and digest == old_digest:
            return Added(work, "updated" if self.describe(old, work) else "unchanged")
        words = Words.of(text)
        if not 0 < len(words) <= MOST_POSITIONS:
            problem = f"is over the limit of {MOST_POSITIONS:,} words for one work" if len(words) else "has no words"
            raise InputError(f"{entry.source or entry.title} {problem}.")
        if self._next + len(words) - self._first > MOST_POSITIONS:
            return None
        if old:
            self.remove(old)
        work = replace(work, words=words.count)
        self._insert(work, digest, text, words)
        return Added(work, "replaced" if old else "added")

    def describe(self, old: Work, work: Work) -> bool:
        row = works.to_row(work)
        if row == works.to_row(old):
            return False
        self._connection.execute(f"UPDATE works SET ({works.COLUMNS}) = ({_slots(row)}) WHERE id = ?", [*row, work.id])
        names.forget(self._connection, old)
        names.record(self._connection, work)
        return True

    def remove(self, work: Work) -> None:
        execute = self._connection.execute
        for position, tokens in execute("SELECT position, tokens FROM works WHERE id = ?", (work.id,)).fetchall():
            within, bounds = "WHERE position >= ? AND position < ?", (position, position + tokens)
            self._dropped_vectors += [at for (at,) in execute(f"SELECT position FROM vectors {within}", bounds)]
            for table in ("works", "blocks", "vectors"):
                execute(f"DELETE FROM {table} {within}", bounds)
            self._dropped.append(range(position, position + tokens))
        names.forget(self._connection, work)

    def finish(self) -> None:
        added = range(self._first, self._next)
        fingerprints.update(self._database, self._connection, added, self._fresh, self._dropped)
        vectors.forget(self._database, self._connection, self._dropped_vectors)
        if added:
            self._connection.execute("UPDATE settings SET value = ? WHERE name = 'next_position'", (self._next,))

    def _stored(self, work_id: str) -> tuple[Work | None, str | None]:
        row = self._connection.execute(f"SELECT digest, {works.COLUMNS} FROM works WHERE id = ?", (work_id,)).fetchone()
        return (works.from_row(row[1:]), row[0]) if row else (None, None)

    def _insert(self, work: Work, digest: str, text: str, words: Words) -> None:
        row = [self._next, len(words), digest, *works.to_row(work)]
        self._connection.execute(
            f"INSERT INTO works (position, tokens, digest, {works.COLUMNS}) VALUES ({_slots(row)})", row
        )
        self._connection.executemany("INSERT INTO blocks VALUES (?, ?, ?)", blocks.cut(text, words, self._next))
        names.record(self._connection, work)
        self._fresh[self._next] = fingerprints_of(words)
        self._next += len(words)


def _slots(row: list[object]) -> str:
    return ", ".join("?" * len(row))
