"""A work's text in blocks, so that any place in it can be read without the rest."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from sqlite3 import Connection

from guardrail.index.database import Database
from guardrail.text import Words
from guardrail.types import Span

BLOCK_TOKENS = 128

_AROUND = """
    SELECT position, character, text FROM blocks WHERE position < ?3
    AND position >= (SELECT max(position) FROM blocks WHERE position BETWEEN ?1 AND ?2) ORDER BY position"""
_BETWEEN = "SELECT text FROM blocks WHERE position >= ? AND position < ? ORDER BY position"
_FIRST_READ = 512  # tokens; a long copy is read in ever larger pieces
_LARGEST_READ = 1 << 13


def cut(text: str, words: Words, position: int) -> Iterator[tuple[int, int, str]]:
    """Position, first character and text of each block. A block read alone gives the same tokens."""
    token = start = 0
    while token < len(words):
        following = token + BLOCK_TOKENS
        while following < len(words) and words.halves[following] == words.halves[following - 1]:
            following += 1  # never inside a spelt-out run
        stop = words.starts[following] if following < len(words) else len(text)
        yield position + token, start, text[start:stop]
        token, start = following, stop


def whole_text(connection: Connection, position: int, tokens: int) -> str:
    rows = connection.execute(_BETWEEN, (position, position + tokens))
    return "".join(text for (text,) in rows)


def read(database: Database, work: range, wanted: range) -> tuple[Span, Iterator[str]] | None:
    """The token and character where a block at or before `wanted` starts, and the text from there on.

    The first piece covers `wanted`. None if the work is gone.
    """
    end = min(wanted.stop, work.stop)
    rows = database.read(_AROUND, work.start, max(wanted.start, work.start), end)
    if not rows:
        return None
    position, character, _ = rows[0]
    pieces = chain(["".join([text for _, _, text in rows])], _pieces(database, end, work.stop))
    return (position - work.start, character), pieces


def excerpt(database: Database, work_id: str, start: int, end: int) -> str:
    """Characters `start:end` of a work, or nothing if it is gone."""
    for first, stop in database.read("SELECT position, position + tokens FROM works WHERE id = ?", work_id):
        work = range(first, stop)
        at = work[max(bisect_right(work, start, key=lambda at: _character_at(database, at)) - 1, 0)]
        (_, character), pieces = read(database, work, range(at, at + 1)) or ((0, 0), iter(()))
        parts, reached = [], character
        while reached < end and (piece := next(pieces, None)) is not None:
            parts.append(piece)
            reached += len(piece)
        return "".join(parts)[start - character : max(end - character, 0)]
    return ""


def sample(database: Database, count: int) -> list[str]:
    """The text of up to `count` blocks from all over the index."""
    [(first, last)] = database.read("SELECT (SELECT min(position) FROM blocks), (SELECT max(position) FROM blocks)")
    places = () if first is None else range(first, last + 1, max((last - first) // count + 1, BLOCK_TOKENS))
    query = "SELECT text FROM blocks WHERE position >= ? ORDER BY position LIMIT 1"
    return [text for place in places for (text,) in database.read(query, place)]


def _character_at(database: Database, position: int) -> int:
    rows = database.read("SELECT character FROM blocks WHERE position <= ? ORDER BY position DESC LIMIT 1", position)
    return int(rows[0][0]) if rows else 0


def _pieces(database: Database, first: int, end: int) -> Iterator[str]:
    size = _FIRST_READ
    while first < end:
        yield "".join(text for (text,) in database.read(_BETWEEN, first, min(first + size, end)))
        first, size = first + size, min(4 * size, _LARGEST_READ)
