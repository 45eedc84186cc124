"""Fingerprint files. Each covers a range of positions, never changes, and can be rebuilt from the text."""

import mmap
from sqlite3 import Connection

import numpy as np

from guardrail.index import blocks, works
from guardrail.index.database import Database
from guardrail.matching.source import LOOK_BACK, FindFree, RightsMap, Source
from guardrail.matching.table import MOST_POSITIONS, Table, fingerprints
from guardrail.text import Words
from guardrail.text.grams import Hashes
from guardrail.text.split import Ints

KIND = "fingerprints"

Fresh = dict[int, Hashes]  # by a work's position

_LISTING = f"SELECT name, first, end, checksum FROM files WHERE kind = '{KIND}' ORDER BY first"
_WORK_AT = f"SELECT position, tokens, {works.COLUMNS} FROM works WHERE position <= ? ORDER BY position DESC LIMIT 1"
_TINY = 1 << 12  # positions; a file this small is always merged
_LOOK_AHEAD = 100  # tokens: enough to see that a seed was chance
_LEAST_LOAD = 4  # entries a bucket; an emptier table is built anew


class Fingerprints:
    """The files as the database lists them now, memory-mapped."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._open: dict[str, Table] = {}
        self._rights: tuple[int | None, RightsMap] = None, RightsMap(())

    def current(self) -> list[Table]:
        listing, known = self.database.read(_LISTING), self._open
        tables = {name: known.get(name) or self._map(name, first) for name, first, _, _ in listing}
        for name, table in tables.items():
            if table is None:
                if self.database.read(_LISTING) == listing:
                    raise self.database.damaged(name)
                return self.current()  # a writer superseded it just now
        self._open = mapped = {name: table for name, table in tables.items() if table}
        return list(mapped.values())

    def rights(self) -> RightsMap:
        (known, rights), version = self._rights, self.database.version()
        if known != version:
            rights = RightsMap(self.database.read("SELECT position, rights FROM works ORDER BY position"))
            self._rights = version, rights
        return rights

    def close(self) -> None:
        self._open = {}

    def _map(self, name: str, first: int) -> Table | None:
        with self.database.reporting("read"):
            try:
                with self.database.path_of(name).open("rb") as file:
                    return Table(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), first)
            except (FileNotFoundError, ValueError):
                return None


class StoredCollection:
    """The index as one search or one answer sees it."""

    def __init__(self, files: Fingerprints, find_free: FindFree | None) -> None:
        self._files, self._find_free = files, find_free
        self.tables = files.current()

    def open(self, position: int) -> Source | None:
        database = self._files.database
        for start, tokens, *row in database.read(_WORK_AT, position):
            work, wanted = range(start, start + tokens), range(position - LOOK_BACK, position + _LOOK_AHEAD)
            if position in work and (found := blocks.read(database, work, wanted)):
                origin, pieces = found
                return Source(works.from_row(row), work, pieces, self._find_free, origin)
        self.tables = self._files.current()  # the work was replaced or removed since they were opened
        return None

    def rights_at(self, positions: Ints) -> Ints:
        return self._files.rights().at(positions)


def update(database: Database, connection: Connection, added: range, fresh: Fresh, dropped: list[range]) -> None:
    """Writes one file for the added works and small files before them, and takes dropped works out of the others."""
    files = connection.execute(_LISTING).fetchall()
    while added and files and _worth_merging(range(*files[-1][1:3]), added):
        name, first, _, _ = files.pop()
        connection.execute("DELETE FROM files WHERE name = ?", (name,))
        added = range(first, added.stop)
    write(database, connection, added, fresh)
    for name, first, end, checksum in files:
        if held := [positions for positions in dropped if first <= positions.start < end]:
            connection.execute("DELETE FROM files WHERE name = ?", (name,))
            data = database.contents(name, checksum)
            table = Table(data, first).without(held) if data else None
            if table and table.entries >= _LEAST_LOAD * table.buckets:
                database.add_file(connection, KIND, range(first, end), table.data)
            else:
                write(database, connection, range(first, end))


def write(database: Database, connection: Connection, positions: range, fresh: Fresh | None = None) -> None:
    """A file for the works there, from their stored text unless their fingerprints are at hand."""
    query = "SELECT position, tokens FROM works WHERE position >= ? AND position < ? ORDER BY position"
    rows = connection.execute(query, (positions.start, positions.stop)).fetchall()
    if not rows:
        return
    positions = range(rows[0][0], sum(rows[-1]))
    hashes = np.zeros(len(positions), np.uint64)
    for position, tokens in rows:
        if fresh and position in fresh:
            own = fresh.pop(position)
        else:
            own = fingerprints(Words.of(blocks.whole_text(connection, position, tokens)))[:tokens]
        hashes[position - positions.start :][: len(own)] = own
    table = Table.build(hashes, [position - positions.start for position, _ in rows])
    database.add_file(connection, KIND, positions, table.data)


def _worth_merging(earlier: range, added: range) -> bool:
    return len(earlier) <= max(2 * len(added), _TINY) and added.stop - earlier.start <= MOST_POSITIONS
