"""The stored works as the matcher reads them."""

import mmap

from guardrail.index import blocks, works
from guardrail.index.database import Database
from guardrail.index.fingerprints import LISTING
from guardrail.matching.collection import RightsMap
from guardrail.matching.source import LOOK_BACK, FindFree, Source
from guardrail.matching.table import Table
from guardrail.text.split import Ints

_WORK_AT = f"SELECT position, tokens, {works.COLUMNS} FROM works WHERE position <= ? ORDER BY position DESC LIMIT 1"
_LOOK_AHEAD = 100  # tokens: enough to see that a seed was chance


class Fingerprints:
    """The fingerprint files as the database lists them now, memory-mapped."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._open: dict[str, Table] = {}
        self._rights: tuple[int | None, RightsMap] = None, RightsMap(())

    def current(self) -> list[Table]:
        listing, known = self.database.read(LISTING), self._open
        tables = {name: known.get(name) or self._map(name, first) for name, first, _, _ in listing}
        for name, table in tables.items():
            if table is None:
                if self.database.read(LISTING) == listing:
                    raise self.database.damaged(name)
                return self.current()  # a writer superseded it just now
        self._open = mapped = {name: table for name, table in tables.items() if table}
        return list(mapped.values())

    def rights(self) -> RightsMap:
        (known, rights), version = self._rights, self.database.version()
        if known != version:
            rights = RightsMap(self.database.read("SELECT position, rights FROM works ORDER BY position"))
            self._rights = version, rights
        return rights

    def close(self) -> None:
        self._open = {}

    def _map(self, name: str, first: int) -> Table | None:
        with self.database.reporting("read"):
            try:
                with self.database.path_of(name).open("rb") as file:
                    return Table(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), first)
            except (FileNotFoundError, ValueError):
                return None


class StoredCollection:
    """The index as one search or one answer sees it."""

    def __init__(self, files: Fingerprints, find_free: FindFree | None) -> None:
        self._files, self._find_free = files, find_free
        self.tables = files.current()

    def open(self, position: int) -> Source | None:
        database = self._files.database
        for start, tokens, *row in database.read(_WORK_AT, position):
            work, wanted = range(start, start + tokens), range(position - LOOK_BACK, position + _LOOK_AHEAD)
            if position in work and (found := blocks.read(database, work, wanted)):
                origin, pieces = found
                return Source(works.from_row(row), work, pieces, self._find_free, origin)
        self.tables = self._files.current()  # the work was replaced or removed since they were opened
        return None

    def rights_at(self, positions: Ints) -> Ints:
        return self._files.rights().at(positions)
