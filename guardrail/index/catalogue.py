"""The public face of the index."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any, Self, TypeVar

from guardrail.cluster import connected
from guardrail.encoder import load_encoder
from guardrail.errors import InputError
from guardrail.index import blocks, embedding, mentions, vectors, verify, works
from guardrail.index.collection import Fingerprints, StoredCollection
from guardrail.index.database import Database
from guardrail.index.nearest import Nearest
from guardrail.index.passages import as_entries
from guardrail.index.reworded import find as find_reworded
from guardrail.index.writer import Added, Writer
from guardrail.matching.collection import Collection
from guardrail.matching.matches import find_matches, find_matches_in_each, merge
from guardrail.matching.source import FindFree
from guardrail.matching.trimming import without_public_domain
from guardrail.text import Words
from guardrail.types import Entry, Match, Mention, Passage, Work, check_text

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_WARMING_BLOCKS = 32
_Item = TypeVar("_Item")


class Index:
    """A folder of works. Safe to share between threads, and between processes that each open it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._fingerprints = Fingerprints(database)
        self._nearest = Nearest(database, DEFAULT_ENCODER)

    @classmethod
    def open(cls, path: str | os.PathLike[str], create: bool = False) -> Self:
        """With `create`, makes the index if it is not there yet."""
        if not isinstance(path, str | os.PathLike) or "\0" in str(path):
            raise InputError(f"{path!r} is not the path of an index.")
        return cls(Database(Path(path).expanduser(), create))

    def close(self) -> None:
        self._database.close()
        self._fingerprints.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(
        self,
        text: str,
        title: str,
        author: str | None = None,
        rights: str | None = None,
        kind: str | None = None,
        *,
        source: str | os.PathLike[str] | None = None,
        other_titles: Sequence[str] = (),
        holder: str | None = None,
        url: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Work:
        """A new work is `restricted` `prose` unless told otherwise. One with a known `source` replaces that work."""
        titles = works.as_titles(other_titles)
        source = os.fspath(source) if isinstance(source, os.PathLike) else source
        entry = Entry(text, title, source, titles, author, holder, rights, kind, url, metadata or {})
        return self.add_many([entry])[0].work

    def add_many(self, entries: Iterable[Entry], on_error: Callable[[InputError], None] | None = None) -> list[Added]:
        """Commits about 33 million words at a time. With `on_error`, a bad entry is reported and the rest are added."""
        results: list[Added] = []
        rest, left_over = iter(_several("entries", entries)), list[Entry]()
        while True:
            with self._writer() as writer:
                left_over = writer.fill(chain(left_over, rest), results, on_error)
            if not left_over:
                return results

    def add_passages(
        self, passages: Iterable[Passage], rights: str | None = None, kind: str | None = None
    ) -> list[Work]:
        """Documents or their chunks. Those with one source become one work, which replaces any from that source."""
        entries = list(as_entries(_several("passages", passages), rights, kind))
        return [added.work for added in self.add_many(entries)]

    def update(self, work: Work | str, **changes: Any) -> Work:
        """Changes a work's description, such as `rights="licensed"`, without indexing it again."""
        if unknown := set(changes) - set(works.EDITABLE):
            raise InputError(f"Cannot change {', '.join(sorted(unknown))}. Choose from: {', '.join(works.EDITABLE)}.")
        with self._writer() as writer:
            old = self.get(work)
            writer.describe(old, new := works.edited(old, changes))
        return new

    def remove(self, *which: Work | str) -> list[Work]:
        with self._writer() as writer:
            removed = [self.get(work) for work in which]
            for work in removed:
                writer.remove(work)
        return removed

    def get(self, work: Work | str) -> Work:
        """By id, source or title."""
        return works.look_up(self._database, work.id if isinstance(work, Work) else work)

    def works(self) -> list[Work]:
        return [
            works.from_row(row) for row in self._database.read(f"SELECT {works.COLUMNS} FROM works ORDER BY position")
        ]

    def text(self, work: Work | str, start: int, end: int) -> str:
        """Characters `start:end` of a work."""
        if not isinstance(start, Integral) or not isinstance(end, Integral):
            raise InputError(f"The start and end must be whole numbers, not {start!r} and {end!r}.")
        known = work if isinstance(work, Work) else self.get(work)
        return blocks.excerpt(self._database, known.id, max(start, 0), end)

    def search(self, text: str, reworded: bool = False) -> list[Match]:
        """The passages of `text` that copy a work, in order."""
        words = Words.of(check_text("text", text))
        collection = self.collection()
        matches = find_matches(words, collection)
        if reworded:
            matches = merge([*matches, *find_reworded(text, words, matches, self._nearest, collection)])
        return without_public_domain(matches, text)

    def search_many(self, texts: Iterable[str]) -> list[list[Match]]:
        """What `search` gives for each text. Quicker for short ones, such as a request's chunks."""
        checked = [check_text("text", text) for text in _several("texts", texts)]
        return list(map(without_public_domain, find_matches_in_each(checked, self.collection()), checked))

    def mentions(self, text: str) -> list[Mention]:
        """The works that `text` names."""
        return mentions.find(self._database, check_text("text", text))

    def warm_up(self) -> None:
        """Maps the fingerprints and builds the tables that the first searches would otherwise wait for."""
        for table in self._fingerprints.current():
            table.touch()
        self.search_many(blocks.sample(self._database, _WARMING_BLOCKS))

    def collection(self, find_free: FindFree | None = None) -> Collection:
        """The works as they are now, for the output filter."""
        return StoredCollection(self._fingerprints, find_free)

    @property
    def version(self) -> int:
        """Differs from this object's last answer if anyone, in any process, has written since."""
        return self._database.version()

    @property
    def encoder(self) -> str:
        return vectors.encoder_name(self._database.read) or DEFAULT_ENCODER

    @property
    def embedded(self) -> bool:
        """Whether `embed` has run and no work has been added since."""
        return vectors.encoder_name(self._database.read) is not None and not embedding.pending(self._database, 1)

    def embed(
        self,
        encoder: str | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
        *,
        ray: str | None = None,
    ) -> None:
        """Gives vectors to the text that has none. Another encoder than the recorded one starts again.

        `ray` is the address of a running Ray cluster to spread the work over, or "auto".
        """
        if ray is None:
            embedding.embed(self._database, load_encoder(encoder or self.encoder), progress)
            return
        with connected(ray):
            from guardrail.index.ray_embedding import ROUND_BLOCKS, encode_on_ray

            checked = load_encoder(encoder or self.encoder, "cpu")  # the GPUs are the workers'
            embedding.embed(self._database, checked, progress, encode_on_ray, ROUND_BLOCKS)

    def verify(self, repair: bool = False) -> list[str]:
        """What is wrong with the index, after rebuilding what can be rebuilt if `repair` is set."""
        if repair:
            verify.repair(self._database)
        return verify.problems(self._database)

    @contextmanager
    def _writer(self) -> Iterator[Writer]:
        with self._database.writing() as connection:
            writer = Writer(self._database, connection)
            yield writer
            writer.finish()


def _several(name: str, items: Iterable[_Item]) -> Iterable[_Item]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(f"The {name} must be a list, not {type(items).__name__}.")
    return items
