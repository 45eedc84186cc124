"""The SQLite file that is the source of truth, and the derived files that it names."""

import os
import sqlite3
import threading
import uuid
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from guardrail.errors import CatalogueError

FORMAT = 1
FILE_NAME = "catalogue.sqlite"

_APPLICATION_ID = 0x43475244
_WAIT_SECONDS = 600
# Works lie end to end. A position counts tokens along that line and is never used twice.
_SCHEMA = """
CREATE TABLE works (
    position INTEGER PRIMARY KEY, tokens INTEGER NOT NULL, digest TEXT NOT NULL, id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL, other_titles TEXT NOT NULL, author TEXT, holder TEXT, rights TEXT NOT NULL,
    kind TEXT NOT NULL, url TEXT, source TEXT, metadata TEXT NOT NULL, words INTEGER NOT NULL);
CREATE TABLE blocks (position INTEGER PRIMARY KEY, character INTEGER NOT NULL, text TEXT NOT NULL);
CREATE TABLE names (
    name TEXT NOT NULL, form TEXT NOT NULL, work TEXT NOT NULL, PRIMARY KEY (name, form, work)
    ) WITHOUT ROWID;
CREATE INDEX names_of_work ON names (work);
CREATE TABLE vectors (position INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE files (
    name TEXT PRIMARY KEY, kind TEXT NOT NULL, first INTEGER NOT NULL, end INTEGER NOT NULL,
    checksum INTEGER NOT NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value);
INSERT INTO settings VALUES ('next_position', 0)
"""


class Database:
    """Uses a rollback journal, since a write-ahead log cannot be read from a folder that the reader cannot write."""

    def __init__(self, folder: Path, create: bool) -> None:
        self.folder = folder.resolve()
        self._derived = self.folder / "derived"
        self._lock = threading.Lock()
        with self.reporting("open"):
            if create:
                self._create()
            elif not (self.folder / FILE_NAME).is_file():
                raise CatalogueError(
                    f"There is no index at {folder}. Check the path, or make one with `guardrail index add`."
                )
            self._reader = self._connect("rw")
        try:
            self._check_format()
        except CatalogueError:
            self.close()
            raise

    def read(self, query: str, *values: Any) -> list[Any]:
        try:
            with self._lock:
                return self._reader.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise self._failure("read", error) from error

    def version(self) -> int:
        """Changes whenever anyone has written."""
        return int(self.read("PRAGMA data_version")[0][0])

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction. Derived files are written first and count only once it commits."""
        with self.reporting("write"), closing(self._connect("rw")) as connection:
            connection.execute("PRAGMA cache_spill = OFF")  # spilling would lock readers out until the commit
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA synchronous = EXTRA")  # superseded files go, so a power cut must not undo this
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield connection
                connection.execute("COMMIT")
            finally:
                connection.rollback()
                self._sweep(connection)

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """A long read that no write may disturb. Writers wait for it and readers do not."""
        with self.reporting("read"), closing(self._connect("rw")) as connection:
            connection.execute("BEGIN IMMEDIATE" if os.access(self.folder / FILE_NAME, os.W_OK) else "BEGIN")
            yield connection

    def add_file(self, connection: sqlite3.Connection, kind: str, positions: range, data: Any) -> None:
        name = f"{uuid.uuid4().hex}.{kind}"
        self._derived.mkdir(exist_ok=True)
        with self.path_of(name).open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if os.name == "posix":  # the file's name must also survive a power cut
            folder = os.open(self._derived, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
        row = name, kind, positions.start, positions.stop, zlib.crc32(data)
        connection.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?)", row)

    def path_of(self, name: str) -> Path:
        return self._derived / Path(name).name

    def contents(self, name: str, checksum: int) -> bytes | None:
        """Of a derived file; None if it is missing or damaged."""
        with self.reporting("read"), suppress(FileNotFoundError):
            data = self.path_of(name).read_bytes()
            return data if zlib.crc32(data) == checksum else None
        return None

    def damaged(self, name: str) -> CatalogueError:
        return CatalogueError(
            f"{self.path_of(name)} is missing or damaged. Rebuild it: guardrail index verify {self.folder} --repair"
        )

    def close(self) -> None:
        with self._lock:
            self._reader.close()

    @contextmanager
    def reporting(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._failure(verb, error) from error

    def _failure(self, verb: str, error: Exception) -> CatalogueError:
        return CatalogueError(f"Cannot {verb} the index at {self.folder}: {error}")

    def _connect(self, mode: str) -> sqlite3.Connection:
        address = f"{(self.folder / FILE_NAME).as_uri()}?mode={mode}"
        return sqlite3.connect(address, _WAIT_SECONDS, uri=True, isolation_level=None, check_same_thread=False)

    def _create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with closing(self._connect("rwc")) as connection:
            if _has_tables(connection):
                return
            connection.execute("PRAGMA page_size = 16384")
            connection.execute("BEGIN IMMEDIATE")
            if not _has_tables(connection):  # unless another process came first
                for statement in _SCHEMA.split(";"):
                    connection.execute(statement)
                connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                connection.execute(f"PRAGMA user_version = {FORMAT}")
            connection.execute("COMMIT")

    def _check_format(self) -> None:
        [(application, version)] = self.read("SELECT * FROM pragma_application_id, pragma_user_version")
        if application != _APPLICATION_ID:
            raise CatalogueError(f"There is no index at {self.folder}: {FILE_NAME} is empty or another program's.")
        if version != FORMAT:
            raise CatalogueError(
                f"The index at {self.folder} has format {version}, and this release reads format {FORMAT}. "
                "Upgrade copyright-guardrail."
            )

    def _sweep(self, connection: sqlite3.Connection) -> None:
        """Deletes files that were superseded, or left by a write that failed. A later write tries again."""
        connection.execute("PRAGMA busy_timeout = 0")
        try:
            connection.execute("BEGIN IMMEDIATE")
            named = {name for (name,) in connection.execute("SELECT name FROM files")}
            for path in self._derived.glob("?" * 32 + ".*"):
                if path.name not in named:
                    path.unlink()
        except (sqlite3.OperationalError, PermissionError):
            return  # another writer is at work, or Windows has the file open


def _has_tables(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM sqlite_schema").fetchone() is not None
