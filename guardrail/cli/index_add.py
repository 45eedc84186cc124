"""`guardrail index add`."""

import argparse
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from guardrail.cli.index_upkeep import embed_with_progress
from guardrail.cli.index_works import counted, report
from guardrail.cli.terminal import progress
from guardrail.errors import CatalogueError, InputError, ModelError
from guardrail.files import Source, UnreadPagesWarning, file_of, find_sources, read_entries, read_manifest
from guardrail.index import Index
from guardrail.types import Entry, Work


def add(arguments: argparse.Namespace) -> int:
    sources = _sources(arguments)
    reading = _Reading(_known_works(arguments.index), arguments.encoding)
    with progress() as bars, warnings.catch_warnings(action="always", category=UnreadPagesWarning):
        warnings.showwarning = lambda message, *_, **__: report("warning", message)
        records = bars.add_task("Works", total=None, visible=False)
        entries = reading.entries(bars.track(sources, description="Files"))
        if (first := next(entries, None)) is None:  # so that a mistake leaves no empty index behind
            raise InputError("Nothing was added.")
        with Index.open(arguments.index, create=True) as index:
            added = index.add_many(bars.track(chain([first], entries), task_id=records), on_error=reading.fail)
            changes: Counter[str] = Counter(result.change for result in added)
            if gone := reading.gone():
                changes["removed (no longer in their file)"] = len(index.remove(*gone))
    counts = [f"{count:,} {change}" for change, count in changes.items()]
    errors = f" {counted(reading.errors, 'error')}: see above." if reading.errors else ""
    print(f"Works: {', '.join(counts) or 'none added'}.{errors}", flush=True)
    if added and not arguments.no_vectors:
        _embed(arguments.index)
    return 0 if not reading.errors else 1 if added else 2


def _sources(arguments: argparse.Namespace) -> list[Source]:
    """Each file once. A manifest's row beats the same file found under a path."""
    if not arguments.paths and not arguments.manifest:
        raise InputError("Name the index and then what to add: guardrail index add INDEX PATH, or --manifest CSV.")
    encoding = arguments.manifest_encoding or arguments.encoding
    listed = read_manifest(*arguments.manifest, encoding=encoding)
    found = find_sources(arguments.paths, leave_out=[arguments.index, *arguments.manifest])
    taken = {source.identity for source in listed} if found else set()
    return [
        replace(source, rights=source.rights or arguments.rights, kind=source.kind or arguments.kind)
        for source in chain(listed, (source for source in found if source.identity not in taken))
    ]


def _known_works(folder: str) -> dict[str, Work]:
    try:
        index = Index.open(folder)
    except CatalogueError:  # not made yet; any other fault shows when it is opened for writing
        return {}
    with index:
        return {work.source: work for work in index.works() if work.source}


class _Reading:
    """Reads file after file, naming the bad ones and carrying on."""

    def __init__(self, known: dict[str, Work], encoding: str | None) -> None:
        self._known, self._encoding = known, encoding
        self._whole_files: set[str] = set()
        self._seen: set[str | None] = set()
        self.errors = 0

    def entries(self, sources: Iterable[Source]) -> Iterator[Entry]:
        for source in sources:
            try:
                for entry in read_entries(source, self._encoding, self._known):
                    self._seen.add(entry.source)
                    yield entry
                self._whole_files.add(source.identity)
            except InputError as error:
                self.fail(error)

    def fail(self, error: InputError) -> None:
        self.errors += 1
        report("error", error)

    def gone(self) -> list[Work]:
        """Records that have left a JSON Lines file. A file with a bad line loses none: that line may be one of them."""
        unseen = ((source, work) for source, work in self._known.items() if source not in self._seen)
        return [work for source, work in unseen if file_of(source) in self._whole_files]


def _embed(folder: str) -> None:
    try:
        with Index.open(folder) as index:
            embed_with_progress(index)
    except ModelError as error:
        raise ModelError(
            f"{error} The works are stored, and copies of them are found. For vectors: guardrail index embed {folder}"
        ) from error
