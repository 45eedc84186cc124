"""The files that a list of paths stands for."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from guardrail.errors import InputError

StrPath = str | os.PathLike[str]

NO_FILE = Path(os.devnull)  # the path of a manifest row that names none

_HIDDEN_PREFIXES = (".", "~$")  # "~$" starts the lock file of an open Word document
_HIDDEN_NAMES = {"__macosx", "__pycache__", "desktop.ini", "thumbs.db"}


@dataclass(frozen=True)
class Source:
    """A file, and what a manifest says about it. Whether it can be read shows in `read_entries`."""

    path: Path
    title: str | None = None
    other_titles: tuple[str, ...] = ()
    author: str | None = None
    holder: str | None = None
    rights: str | None = None
    kind: str | None = None
    url: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    encoding: str | None = None
    fault: str | None = None  # of its row in a manifest

    @cached_property
    def identity(self) -> str:
        """`Entry.source`, before any "#id"."""
        return identity_of(self.path)

    @property
    def key(self) -> str:
        """Rows that name no file are told apart by their faults."""
        return self.identity if self.path != NO_FILE else self.fault or ""


def identity_of(path: StrPath) -> str:
    """The same for every spelling of a path."""
    return as_text(os.path.realpath(path))


def as_text(name: str) -> str:
    """A file name can hold any bytes, but only text can be stored."""
    return os.fsencode(name).decode(errors="backslashreplace")


def is_visible(path: Path) -> bool:
    return not path.name.startswith(_HIDDEN_PREFIXES) and path.name.lower() not in _HIDDEN_NAMES


def find_sources(
    paths: Iterable[StrPath], leave_out: Iterable[StrPath] = (), wanted: Callable[[Path], bool] = is_visible
) -> list[Source]:
    """Every file named, and every wanted file under a folder named, once each and sorted within a folder.

    Missing paths, unsupported files and folders that give nothing are listed too, so that reading them names them.
    Whatever is in `leave_out` is passed over where a folder holds it.
    """
    found: dict[str, Source] = {}
    left_out = set(map(identity_of, leave_out))
    for path in paths:
        if not os.fspath(path):  # as a Path it would be the whole current folder
            raise InputError("A path is empty.")
        for source in map(Source, list(_files_under(Path(path), left_out, wanted)) or [Path(path)]):
            found.setdefault(source.identity, source)
    return list(found.values())


def _files_under(top: Path, left_out: set[str], wanted: Callable[[Path], bool]) -> Iterator[Path]:
    waiting, visited = [top], set(left_out)
    while waiting:
        path = waiting.pop()
        if (identity := identity_of(path)) in visited and path is not top:  # also a link back up the tree
            continue
        visited.add(identity)
        try:
            waiting += sorted(filter(wanted, path.iterdir()), reverse=True)
        except OSError:  # a file, or a path whose fault is reported when it is read
            yield path


def respelt(sources: Iterable[Source], known: Iterable[str]) -> Iterator[Source]:
    """macOS finds a file under any case or Unicode form of its name. The spelling seen first is kept."""
    spellings = {_folded(identity): identity for identity in known}
    for source in sources:
        first = spellings.setdefault(_folded(source.identity), source.identity)
        yield replace(source, path=Path(first)) if first != source.identity and _is_same(first, source.path) else source


def _folded(identity: str) -> str:
    return unicodedata.normalize("NFC", identity).casefold()


def _is_same(first: str, second: Path) -> bool:
    try:
        return second.samefile(first)
    except OSError:
        return False
