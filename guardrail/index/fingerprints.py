"""Fingerprint files. Each covers a range of positions, never changes, and can be rebuilt from the text."""

import mmap
from sqlite3 import Connection

from guardrail.index import blocks, works
from guardrail.index.database import Database
from guardrail.matching.source import LOOK_BACK, FindFree, Source
from guardrail.matching.table import MOST_POSITIONS, Table, keys
from guardrail.text import Words
from guardrail.text.grams import Hashes

KIND = "fingerprints"
LISTING = f"SELECT name, first, end, size FROM files WHERE kind = '{KIND}' ORDER BY first"

Fresh = dict[int, list[Hashes]]  # by a work's position: its keys, counted from its own start

_TINY = 1 << 12  # positions; a file this small is always merged


class Fingerprints:
    """The files as the database lists them now, memory-mapped."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._open: dict[str, Table] = {}

    def current(self) -> list[Table]:
        listing = self.database.read(LISTING)
        known = self._open
        try:
            self._open = tables = {
                name: known.get(name) or self._map(name, first, size) for name, first, _, size in listing
            }
        except FileNotFoundError as error:
            if self.database.read(LISTING) == listing:
                raise self.database.damaged(error.filename) from None
            return self.current()  # a writer superseded it just now
        return list(tables.values())

    def _map(self, name: str, first: int, size: int) -> Table:
        with self.database.path_of(name).open("rb") as file:
            if file.seek(0, 2) != size:
                raise self.database.damaged(name)
            return Table(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), first)


class StoredCollection:
    """The index as one search or one answer sees it."""

    def __init__(self, fingerprints: Fingerprints, find_free: FindFree | None) -> None:
        self._fingerprints, self._find_free = fingerprints, find_free
        self.tables = fingerprints.current()

    def open(self, position: int) -> Source | None:
        database = self._fingerprints.database
        query = (
            f"SELECT position, tokens, {works.COLUMNS} FROM works WHERE position <= ? ORDER BY position DESC LIMIT 1"
        )
        for start, tokens, *row in database.read(query, position):
            end = start + tokens
            if position < end and (block := blocks.block_at(database, start, max(position - LOOK_BACK, start))):
                first, character = block
                pieces = blocks.pieces(database, first, end)
                return Source(
                    works.from_row(row), range(start, end), pieces, self._find_free, (first - start, character)
                )
        self.tables = self._fingerprints.current()  # the work was replaced or removed since they were opened
        return None


def build(connection: Connection, positions: range, fresh: Fresh | None = None) -> Table:
    """From the stored text, except for the works whose keys are at hand."""
    query = "SELECT position, tokens FROM works WHERE position >= ? AND position < ? ORDER BY position"
    starts, parts = [], []
    for position, tokens in connection.execute(query, (positions.start, positions.stop)).fetchall():
        start = position - positions.start
        starts.append(start)
        if fresh and position in fresh:
            parts += [part + start for part in fresh.pop(position)]
        else:
            parts += keys(Words.of(blocks.whole_text(connection, position, tokens)), start)
    return Table.build(parts, starts, positions.start)


def update(database: Database, connection: Connection, added: range, fresh: Fresh, dropped: list[int]) -> None:
    """Rebuilds the files that held dropped works, and writes one for the added works and small files before them."""
    files = connection.execute(LISTING).fetchall()
    while added and files and _worth_merging(range(*files[-1][1:3]), added):
        name, first, _, _ = files.pop()
        connection.execute("DELETE FROM files WHERE name = ?", (name,))
        added = range(first, added.stop)
    if added:
        database.add_file(connection, KIND, added, build(connection, added, fresh).data)
    for name, first, end, _ in files:
        if any(first <= position < end for position in dropped):
            rebuild(database, connection, name, range(first, end))


def rebuild(database: Database, connection: Connection, name: str, positions: range) -> None:
    connection.execute("DELETE FROM files WHERE name = ?", (name,))
    query = "SELECT 1 FROM works WHERE position >= ? AND position < ?"
    if connection.execute(query, (positions.start, positions.stop)).fetchone():
        database.add_file(connection, KIND, positions, build(connection, positions).data)


def _worth_merging(earlier: range, added: range) -> bool:
    return len(earlier) <= max(2 * len(added), _TINY) and added.stop - earlier.start <= MOST_POSITIONS
