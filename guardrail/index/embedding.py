"""Embeds the stored text in order of position, a batch to a transaction, so that it can stop and resume."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from guardrail.encoder import Encoder
from guardrail.errors import CatalogueError
from guardrail.index import vectors
from guardrail.index.database import Database
from guardrail.text import Words

CHUNK_TOKENS = 64
BATCH_BLOCKS = 256

Block = tuple[int, str]  # position and text
Encoded = tuple[int, list[int], vectors.Vectors]

_PENDING = "FROM blocks WHERE position > (SELECT coalesce(max(position), -1) FROM vectors)"


def pending(database: Database, most: int = -1) -> int:
    """How many blocks have no vectors yet, counting up to `most`."""
    return int(database.read(f"SELECT count(*) FROM (SELECT 1 {_PENDING} LIMIT ?)", most)[0][0])


def pending_blocks(database: Database, most: int) -> list[Block]:
    return database.read(f"SELECT position, text {_PENDING} ORDER BY position LIMIT ?", most)


def encode(blocks: list[Block], encoder: Encoder) -> Iterator[Encoded]:
    """Each block's position, and the positions and vectors of its chunks."""
    chunks = [_chunks(text) for _, text in blocks]
    rows, done = encoder.encode([chunk for own in chunks for chunk in own]), 0
    for (block, _), own in zip(blocks, chunks, strict=True):
        yield block, [block + number * CHUNK_TOKENS for number in range(len(own))], rows[done : done + len(own)]
        done += len(own)


def embed(
    database: Database,
    encoder: Encoder,
    progress: Callable[[int, int], None],
    encode: Callable[[list[Block], Encoder], Iterator[Encoded]] = encode,
    batch: int | None = None,
) -> None:
    if vectors.encoder_name(database.read) != encoder.name:
        _start_again(database, encoder.name)
    done, total = 0, pending(database)
    while blocks := pending_blocks(database, batch or BATCH_BLOCKS):
        rows = [
            (position, vector.astype("<f2").tobytes(), block)
            for block, positions, encoded in encode(blocks, encoder)
            for position, vector in zip(positions, encoded, strict=True)
        ]
        with database.writing() as connection:
            if vectors.encoder_name(database.read) != encoder.name:
                raise CatalogueError(f"Another process changed the encoder of {database.folder}, so this one stopped.")
            # A work may have been removed while this batch was being encoded.
            connection.executemany("INSERT OR REPLACE INTO vectors SELECT ?, ? FROM blocks WHERE position = ?", rows)
        done += len(blocks)
        progress(done, max(done, total))
    with database.writing() as connection:
        vectors.cluster_if_large(database, connection)


def _start_again(database: Database, name: str) -> None:
    with database.writing() as connection:
        connection.execute("DELETE FROM vectors")
        connection.execute("DELETE FROM files WHERE kind = ?", (vectors.KIND,))
        connection.execute("INSERT OR REPLACE INTO settings VALUES ('encoder', ?)", (name,))


def _chunks(text: str) -> list[str]:
    cuts = [0, *Words.of(text).starts[CHUNK_TOKENS::CHUNK_TOKENS], len(text)]
    return [text[start:stop] for start, stop in pairwise(cuts)]
