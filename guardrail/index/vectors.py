"""Vectors of short chunks. They live in SQLite; once there are many, a FAISS IVF file is derived from them."""

import math
import threading
from collections.abc import Callable, Iterator
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guardrail.index.database import Database

KIND = "faiss"
LISTING = f"SELECT name, end, size FROM files WHERE kind = '{KIND}'"
MOST_EXACT = 50_000  # vectors searched one by one; past this they move into the IVF file

Vectors = NDArray[np.float32]

_PROBED_LISTS = 64
_SAMPLES_A_LIST = 40
_PAGE = 1 << 15


class VectorSearch:
    """The IVF file, if there is one, and exact search over the vectors that are newer."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._state: Any = None
        self._parts: list[Any] = []

    def nearest(self, queries: Vectors, count: int) -> list[list[tuple[int, float]]]:
        """For each query, the positions and similarities of the closest chunks."""
        found: list[list[tuple[int, float]]] = [[] for _ in queries]
        for part in self._current():
            for row, scores, positions in zip(found, *part.search(queries, count), strict=True):
                row += [hit for hit in zip(positions.tolist(), scores.tolist(), strict=True) if hit[0] >= 0]
        return [sorted(row, key=lambda hit: -hit[1])[:count] for row in found]

    def _current(self) -> list[Any]:
        import faiss

        with self._lock:
            read = self._database.read
            state = read("SELECT name FROM files"), read("SELECT max(position) FROM vectors"), encoder_name(read)
            if state != self._state:
                files = read(LISTING)
                parts = [_read_file(self._database, name, size) for name, _, size in files]
                for positions, vectors in _pages(read, files[0][1] if files else 0):
                    parts.append(faiss.IndexIDMap(faiss.IndexFlatIP(vectors.shape[1])))
                    parts[-1].add_with_ids(vectors, positions)
                self._state, self._parts = state, parts
            return self._parts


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
    sample = np.concatenate([vectors[::every].copy() for _, vectors in _pages(read, 0)])
    clustered = faiss.index_factory(sample.shape[1], f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    clustered.train(sample)
    for positions, vectors in _pages(read, 0):
        clustered.add_with_ids(vectors, positions)
    _write_file(database, connection, clustered, last + 1)


def forget(database: Database, connection: Connection, dropped: list[range]) -> None:
    for name, end, size in connection.execute(LISTING).fetchall():
        if held := [positions for positions in dropped if positions.start < end]:
            import faiss

            clustered = _read_file(database, name, size)
            clustered.remove_ids(faiss.IDSelectorBatch(np.concatenate([np.arange(r.start, r.stop) for r in held])))
            _write_file(database, connection, clustered, end)


def _pages(read: Callable[..., list[Any]], first: int) -> Iterator[tuple[NDArray[np.int64], Vectors]]:
    query = f"SELECT position, vector FROM vectors WHERE position >= ? ORDER BY position LIMIT {_PAGE}"
    while rows := read(query, first):
        positions, blobs = zip(*rows, strict=True)
        yield np.array(positions), np.frombuffer(b"".join(blobs), "<f2").reshape(len(rows), -1).astype(np.float32)
        first = positions[-1] + 1


def _read_file(database: Database, name: str, size: int) -> Any:
    import faiss

    if not database.is_whole(name, size):
        raise database.damaged(name)
    clustered: Any = faiss.read_index(str(database.path_of(name)))
    clustered.nprobe = _PROBED_LISTS
    return clustered


def _write_file(database: Database, connection: Connection, clustered: Any, end: int) -> None:
    import faiss

    connection.execute("DELETE FROM files WHERE kind = ?", (KIND,))
    database.add_file(connection, KIND, range(end), faiss.serialize_index(clustered).data)
