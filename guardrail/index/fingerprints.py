"""Writes fingerprint files. Each covers a range of positions, never changes, and can be rebuilt from the text."""

from sqlite3 import Connection

import numpy as np

from guardrail.index import blocks
from guardrail.index.database import Database
from guardrail.matching.table import MOST_POSITIONS, Table, fingerprints
from guardrail.text import Words
from guardrail.text.grams import Hashes

KIND = "fingerprints"

Fresh = dict[int, Hashes]  # by a work's position

LISTING = f"SELECT name, first, end, checksum FROM files WHERE kind = '{KIND}' ORDER BY first"
_TINY = 1 << 12  # positions; a file this small is always merged
_LEAST_LOAD = 4  # entries a bucket; an emptier table is built anew


def update(database: Database, connection: Connection, added: range, fresh: Fresh, dropped: list[range]) -> None:
    """Writes one file for the added works and small files before them, and takes dropped works out of the others."""
    files = connection.execute(LISTING).fetchall()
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
