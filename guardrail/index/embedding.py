"""Embeds the stored text in order of position, a batch to a transaction, so that it can stop and resume."""

from collections.abc import Callable, Iterator

from guardrail.encoder import Encoder
from guardrail.index import vectors
from guardrail.index.database import Database
from guardrail.text import Words

CHUNK_TOKENS = 64

_BATCH_BLOCKS = 128
_PENDING = "FROM blocks WHERE position > (SELECT coalesce(max(position), -1) FROM vectors)"


def pending(database: Database, most: int = -1) -> int:
    """How many blocks have no vectors yet, counting up to `most`."""
    return int(database.read(f"SELECT count(*) FROM (SELECT 1 {_PENDING} LIMIT ?)", most)[0][0])


def embed(database: Database, encoder: Encoder, progress: Callable[[int, int], None]) -> None:
    if vectors.encoder_name(database.read) != encoder.name:
        _start_again(database, encoder.name)
    done, total = 0, pending(database)
    while blocks := database.read(f"SELECT position, text {_PENDING} ORDER BY position LIMIT {_BATCH_BLOCKS}"):
        chunks = [(block, block + first, chunk) for block, text in blocks for first, chunk in _chunks(text)]
        encoded = encoder.encode([chunk for _, _, chunk in chunks]).astype("<f2")
        with database.writing() as connection:
            # The work may have been removed, or the encoder changed, while this batch was being encoded.
            connection.executemany(
                """INSERT OR REPLACE INTO vectors SELECT ?, ? FROM blocks, settings
                WHERE position = ? AND name = 'encoder' AND value = ?""",
                [(at, row.tobytes(), block, encoder.name) for (block, at, _), row in zip(chunks, encoded, strict=True)],
            )
        done += len(blocks)
        progress(done, max(done, total))
    with database.writing() as connection:
        vectors.cluster_if_large(database, connection)


def _start_again(database: Database, name: str) -> None:
    with database.writing() as connection:
        connection.execute("DELETE FROM vectors")
        connection.execute("DELETE FROM files WHERE kind = ?", (vectors.KIND,))
        connection.execute("INSERT OR REPLACE INTO settings VALUES ('encoder', ?)", (name,))


def _chunks(text: str) -> Iterator[tuple[int, str]]:
    words = Words.of(text)
    for first in range(0, max(len(words), 1), CHUNK_TOKENS):
        following = first + CHUNK_TOKENS
        yield (
            first,
            text[words.starts[first] if first else 0 : words.starts[following] if following < len(words) else None],
        )
