"""Searches the vectors: the IVF file if there is one, and one by one those that are newer."""

import threading
from typing import Any

import numpy as np

from guardrail.encoder import Encoder, load_encoder
from guardrail.errors import CatalogueError
from guardrail.index import embedding, vectors
from guardrail.index.database import Database
from guardrail.threads import borrowed_threads

MOST_UNSAVED_BLOCKS = 2000  # about 250,000 words with no vectors yet, which a search embeds in memory


class Nearest:
    """Never writes, so it works on a read-only index and beside a writer."""

    def __init__(self, database: Database, default_encoder: str) -> None:
        self._database, self._default_encoder = database, default_encoder
        self._lock = threading.Lock()
        self._version: int | None = None
        self._loaded: tuple[Encoder, list[Any]] | None = None
        self._files: dict[str, Any] = {}
        self._unsaved: dict[tuple[str, int], tuple[list[int], vectors.Vectors]] = {}  # by encoder and block

    @borrowed_threads()
    def to(self, texts: list[str], count: int) -> list[list[int]]:
        """For each text, the positions of the closest chunks."""
        encoder, parts = self._current()
        if not parts:
            return [[] for _ in texts]
        queries = encoder.encode(texts)
        scores, positions = map(np.hstack, zip(*(part.search(queries, count) for part in parts), strict=True))
        best = np.take_along_axis(positions, np.argsort(-scores, axis=1)[:, :count], axis=1)
        return [[position for position in row if position >= 0] for row in best.tolist()]

    def _current(self) -> tuple[Encoder, list[Any]]:
        with self._lock:
            version = self._database.version()
            if self._loaded is None or version != self._version:
                self._loaded, self._version = self._load(), version
            return self._loaded

    def _load(self) -> tuple[Encoder, list[Any]]:
        database = self._database
        if embedding.pending(database, MOST_UNSAVED_BLOCKS + 1) > MOST_UNSAVED_BLOCKS:
            raise CatalogueError(f"A reworded search needs vectors. Run: guardrail index embed {database.folder}")
        name = vectors.encoder_name(database.read)
        encoder = load_encoder(name or self._default_encoder)
        parts = self._embed_unsaved(encoder)
        files = database.read(vectors.LISTING)
        try:
            self._files = {
                file: self._files.get(file) or vectors.read_file(database, file, crc) for file, _, crc in files
            }
        except CatalogueError:
            if database.read(vectors.LISTING) == files:
                raise
            return self._load()  # a writer superseded it just now
        parts += [_flat(*page) for page in vectors.pages(database.read, files[0][1] if files else 0)]
        if vectors.encoder_name(database.read) != name:
            return self._load()
        return encoder, [*parts, *self._files.values()]

    def _embed_unsaved(self, encoder: Encoder) -> list[Any]:
        blocks = embedding.pending_blocks(self._database, -1)
        known = {key: self._unsaved[key] for block, _ in blocks if (key := (encoder.name, block)) in self._unsaved}
        new = [(block, text) for block, text in blocks if (encoder.name, block) not in known]
        for block, positions, rows in embedding.encode(new, encoder):
            known[encoder.name, block] = positions, rows
        self._unsaved = known
        return [_flat(*map(np.concatenate, zip(*known.values(), strict=True)))] if known else []


def _flat(positions: np.ndarray, rows: vectors.Vectors) -> Any:
    import faiss

    flat: Any = faiss.IndexIDMap(faiss.IndexFlatIP(rows.shape[1]))
    flat.add_with_ids(rows, positions)
    return flat
