"""Vectors of short chunks. They live in SQLite; once there are many, a FAISS IVF file is derived from them."""

import math
from collections.abc import Callable, Iterator
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guardrail.index.database import Database

KIND = "faiss"
LISTING = f"SELECT name, end, checksum FROM files WHERE kind = '{KIND}'"
MOST_EXACT = 50_000  # vectors searched one by one; past this they move into the IVF file

Vectors = NDArray[np.float32]

_PROBED_LISTS = 128
_SAMPLES_A_LIST = 40
_PAGE = 1 << 15


def encoder_name(read: Callable[..., list[Any]]) -> str | None:
    return next((name for (name,) in read("SELECT value FROM settings WHERE name = 'encoder'")), None)


def cluster_if_large(database: Database, connection: Connection) -> None:
    import faiss

    def read(query: str, *values: Any) -> list[Any]:
        return connection.execute(query, values).fetchall()

    covered = next((end for _, end, _ in read(LISTING)), 0)
    [(newer,)] = read("SELECT count(*) FROM vectors WHERE position >= ?", covered)
    if newer <= MOST_EXACT:
        return
    [(count, last)] = read("SELECT count(*), max(position) FROM vectors")
    lists = max(int(min(math.sqrt(count), count / _SAMPLES_A_LIST)), 1)
    every = count // (lists * _SAMPLES_A_LIST) or 1
    sample = np.concatenate([vectors[::every].copy() for _, vectors in pages(read, 0)])
    clustered = faiss.index_factory(sample.shape[1], f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    clustered.train(sample)
    for positions, vectors in pages(read, 0):
        clustered.add_with_ids(vectors, positions)
    _write_file(database, connection, clustered, last + 1)


def forget(database: Database, connection: Connection, positions: list[int]) -> None:
    """Takes the vectors at those positions out of the IVF file."""
    for name, end, checksum in connection.execute(LISTING).fetchall():
        if held := [position for position in positions if position < end]:
            clustered = read_file(database, name, checksum)
            clustered.remove_ids(np.array(held, np.int64))
            _write_file(database, connection, clustered, end)


def pages(read: Callable[..., list[Any]], first: int) -> Iterator[tuple[NDArray[np.int64], Vectors]]:
    query = f"SELECT position, vector FROM vectors WHERE position >= ? ORDER BY position LIMIT {_PAGE}"
    while rows := read(query, first):
        positions, blobs = zip(*rows, strict=True)
        yield np.array(positions), np.frombuffer(b"".join(blobs), "<f2").reshape(len(rows), -1).astype(np.float32)
        first = positions[-1] + 1


def read_file(database: Database, name: str, checksum: int) -> Any:
    import faiss

    data = database.contents(name, checksum)
    if data is None:
        raise database.damaged(name)
    clustered: Any = faiss.deserialize_index(np.frombuffer(data, np.uint8))
    clustered.nprobe = _PROBED_LISTS
    return clustered


def _write_file(database: Database, connection: Connection, clustered: Any, end: int) -> None:
    import faiss

    connection.execute("DELETE FROM files WHERE kind = ?", (KIND,))
    database.add_file(connection, KIND, range(end), faiss.serialize_index(clustered).data)
