"""A work's text in blocks, so that any place in it can be read without the rest."""

from bisect import bisect_right
from collections.abc import Iterator
from sqlite3 import Connection

from guardrail.index.database import Database
from guardrail.text import Words

BLOCK_TOKENS = 256

_BETWEEN = "SELECT text FROM blocks WHERE position >= ? AND position < ? ORDER BY position"
_FIRST_READ = 512  # tokens: most copies end soon...
_LARGEST_READ = 1 << 13  # ...and those that do not are read in ever larger pieces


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


def block_at(database: Database, work_position: int, position: int) -> tuple[int, int] | None:
    """Position and first character of the work's block that holds `position`; None if the work is gone."""
    query = "SELECT position, character FROM blocks WHERE position BETWEEN ? AND ? ORDER BY position DESC LIMIT 1"
    return next(iter(database.read(query, work_position, position)), None)


def pieces(database: Database, first: int, end: int) -> Iterator[str]:
    size = _FIRST_READ
    while first < end:
        yield "".join(text for (text,) in database.read(_BETWEEN, first, min(first + size, end)))
        first, size = first + size, min(4 * size, _LARGEST_READ)


def excerpt(database: Database, work_id: str, start: int, end: int) -> str:
    """Characters `start:end` of a work."""
    for first, stop in database.read("SELECT position, position + tokens FROM works WHERE id = ?", work_id):
        places = range(first, stop)
        after = bisect_right(places, start, key=lambda at: (block_at(database, places.start, at) or (0, 0))[1])
        position, character = block_at(database, first, first + max(after - 1, 0)) or (stop, 0)
        text = ""
        for piece in pieces(database, position, stop):
            text += piece
            if character + len(text) >= end:
                break
        return text[max(start - character, 0) : max(end - character, 0)]
    return ""
