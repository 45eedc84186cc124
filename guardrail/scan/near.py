"""NearDup: MinHash proposes pairs of documents, and their shingles decide."""

from collections.abc import Iterator
from itertools import accumulate, groupby
from operator import itemgetter
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from rensa import RMinHash

from guardrail.scan.hashes import SAMPLE, mixed
from guardrail.scan.sorting import Pile, later_and_first
from guardrail.text.grams import Hashes

# A pair with a similarity of 0.6 shares a band 99 times in 100. rensa's own LSH index would grow in memory.
_BANDS, _ROWS = 32, 4
_BATCH = 256
_PAIR = np.dtype([("key", "u8"), ("document", "u4")])
_SALTS = mixed(np.arange(1, _BANDS * _ROWS + 1, dtype=np.uint64)) | np.uint64(1)


class NearDuplicates:
    def __init__(self, database: Connection, folder: Path, threshold: float) -> None:
        self._database, self._folder, self._threshold = database, folder, threshold
        database.execute("CREATE TABLE samples (document INTEGER PRIMARY KEY, sample BLOB)")
        database.execute("CREATE TABLE originals (document INTEGER PRIMARY KEY, original INTEGER)")

    def add(self, document: int, sample: bytes) -> None:
        if sample:
            self._database.execute("INSERT INTO samples VALUES (?, ?)", (document, sample))

    def find(self) -> Iterator[tuple[int, int, float]]:
        """Each near-duplicate, its original and their similarity. An original is never itself a near-duplicate."""
        for document, pairs in groupby(self._candidates(), itemgetter(0)):
            sample = self._sample(document)
            for original in sorted({self._original(earlier) for earlier in {earlier for _, earlier in pairs}}):
                if (score := similarity(sample, self._sample(original))) >= self._threshold:
                    self._database.execute("INSERT INTO originals VALUES (?, ?)", (document, original))
                    yield document, original, score
                    break

    def _candidates(self) -> Iterator[tuple[int, int]]:
        """In order, each document with the first one that shares a band with it."""
        bands, pairs = Pile(self._folder / "bands", _PAIR), Pile(self._folder / "pairs", _PAIR)
        rows = self._database.execute("SELECT document, sample FROM samples ORDER BY document")
        while batch := rows.fetchmany(_BATCH):
            documents, samples = zip(*batch, strict=True)
            bands.add(np.rec.fromarrays((_band_keys(samples), np.repeat(documents, _BANDS)), _PAIR))
        for later, first in later_and_first(bands.sorted()):
            pairs.add(np.rec.fromarrays((later["document"], first["document"]), _PAIR))
        for chunk in pairs.sorted():
            yield from zip(chunk["key"].tolist(), chunk["document"].tolist(), strict=True)

    def _sample(self, document: int) -> Hashes:
        [(sample,)] = self._database.execute("SELECT sample FROM samples WHERE document = ?", (document,))
        return np.frombuffer(sample, np.uint64)

    def _original(self, document: int) -> int:
        row = self._database.execute("SELECT original FROM originals WHERE document = ?", (document,)).fetchone()
        return row[0] if row else document


def similarity(one: Hashes, other: Hashes) -> float:
    """The Jaccard index of two documents, over the range of hashes that both samples hold in full."""
    for sample in (one, other):
        if len(sample) == SAMPLE:
            one, other = one[one <= sample[-1]], other[other <= sample[-1]]
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared / (len(one) + len(other) - shared)


def _band_keys(samples: tuple[bytes, ...]) -> Hashes:
    edges = list(accumulate((len(sample) // 8 for sample in samples), initial=0))
    hashes = np.frombuffer(b"".join(samples), np.uint64)
    signatures = RMinHash.digest_matrix_from_flat_token_hashes(hashes, edges, _BANDS * _ROWS, seed=1).to_rows()
    return np.asarray(mixed(np.array(signatures, np.uint64) * _SALTS).reshape(-1, _ROWS).sum(axis=1))
