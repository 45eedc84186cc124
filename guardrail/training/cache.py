"""Keeps generations and states on disk as they are made, so that a killed run resumes."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from guardrail.errors import InputError
from guardrail.training.progress import with_progress

FORMAT = 1

Item = TypeVar("Item")


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def fill(
        self,
        what: str,
        maker: object,
        items: Sequence[Item],
        make: Callable[[list[Item]], Iterable[tuple[Item, bytes]]],
    ) -> list[bytes]:
        """A value for each item. `make` yields those not yet stored, in any order.

        `maker` names all else that a value depends on. It and the items must be JSON, and the items hashable.
        """
        keys = {item: hashlib.sha256(json.dumps([what, maker, item]).encode()).digest() for item in items}
        with self._open() as database:
            values = {
                item: value
                for item, key in keys.items()
                for (value,) in database.execute("SELECT value FROM results WHERE key = ?", (key,))
            }
            if missing := [item for item in keys if item not in values]:
                for item, value in with_progress(make(missing), what, len(missing)):
                    database.execute("INSERT OR REPLACE INTO results VALUES (?, ?)", (keys[item], value))
                    values[item] = value
        return [values[item] for item in items]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        path = self.folder / f"cache-{FORMAT}.sqlite"
        try:
            if not self.folder.is_dir():
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")  # generations can hold protected text
            with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
                database.execute("PRAGMA journal_mode = WAL")
                database.execute("PRAGMA synchronous = NORMAL")
                database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB NOT NULL)")
                yield database
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"Cannot use the cache {path}: {error}. Delete it, or choose another.") from error
