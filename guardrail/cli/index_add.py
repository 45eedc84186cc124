"""`guardrail index add`."""

import argparse
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from rich.progress import Progress

from guardrail.cli.index_upkeep import embed_with_progress
from guardrail.cli.terminal import counted, printable, progress, report
from guardrail.errors import CatalogueError, InputError, ModelError
from guardrail.files import Source, UnreadPagesWarning, file_of, find_sources, read_entries, read_manifest, respelt
from guardrail.files.disk import check_encoding
from guardrail.files.formats import MEDIA
from guardrail.index import Index
from guardrail.types import Entry, Work


def add(arguments: argparse.Namespace) -> int:
    known = _known_works(arguments.index)
    sources, reading = _sources(arguments, known), _Reading(known, arguments.encoding)
    with progress() as bars, warnings.catch_warnings(action="always", category=UnreadPagesWarning):
        warnings.showwarning = lambda message, *_, **__: report("warning", message)
        entries = _shown(reading, sources, bars)
        if (first := next(entries, None)) is None:  # so that a mistake leaves no empty index behind
            raise InputError("Nothing was added.")
        with Index.open(arguments.index, create=True) as index:
            added = index.add_many(chain([first], entries), on_error=reading.fail)
            changes: Counter[str] = Counter(result.change for result in added)
            if gone := reading.gone():
                changes["removed (no longer in their file)"] = len(index.remove(*gone))
    counts = [f"{count:,} {change}" for change, count in changes.items()]
    errors = f" {counted(reading.errors, 'error')}: see above." if reading.errors else ""
    print(f"Works: {', '.join(counts) or 'none added'}.{errors}", flush=True)
    if added and not arguments.no_vectors:
        _embed(arguments.index)
    return 0 if not reading.errors else 1 if added else 2


def _shown(reading: "_Reading", sources: list[Source], bars: Progress) -> Iterator[Entry]:
    files, works = bars.add_task("Files", total=len(sources)), bars.add_task("Works", total=None)
    for source in sources:
        for entry in reading.entries(source):
            yield entry
            bars.advance(works)
        bars.advance(files)


def _sources(arguments: argparse.Namespace, known: Iterable[str]) -> list[Source]:
    """Each file once. A manifest's row beats the same file found under a path."""
    if Path(arguments.index).is_file() or not (arguments.paths or arguments.manifest):
        raise InputError("Name the index folder, then what to add: guardrail index add INDEX PATH, or --manifest CSV.")
    if arguments.encoding:
        check_encoding(arguments.encoding)
    listed = read_manifest(*arguments.manifest, encoding=arguments.manifest_encoding or arguments.encoding)
    if columns := dict.fromkeys(column for source in listed for column in source.metadata):
        print(f"Columns kept as metadata: {printable(', '.join(columns))}.")  # a misspelt "rights" shows here
    found = find_sources(arguments.paths, leave_out=[arguments.index, *arguments.manifest])
    sources: dict[str, Source] = {}
    for source in respelt([*listed, *without_media(found, arguments.paths)], map(file_of, known)):
        given = replace(source, rights=source.rights or arguments.rights, kind=source.kind or arguments.kind)
        sources.setdefault(source.key, given)
    return list(sources.values())


def without_media(found: list[Source], paths: list[str]) -> list[Source]:
    """Covers and recordings lie beside books, and are not a thousand errors."""
    named = set(map(Path, paths))
    media = dict.fromkeys(
        source for source in found if source.path.suffix.lower() in MEDIA and source.path not in named
    )
    if media:
        first = next(iter(media)).path
        report("warning", f"passed over {counted(len(media), 'picture, sound, video or font file')}, such as {first}")
    return [source for source in found if source not in media]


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

    def entries(self, source: Source) -> Iterator[Entry]:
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
