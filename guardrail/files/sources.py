"""The files that a list of paths stands for."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

StrPath = str | os.PathLike[str]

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

    @property
    def identity(self) -> str:
        """The resolved absolute path, which is `Entry.source` (before any "#id")."""
        return os.path.realpath(self.path)


def find_sources(paths: Iterable[StrPath] | StrPath) -> list[Source]:
    """Every file named, and every visible file under a folder named, once each and sorted within a folder.

    Missing paths, unsupported files and folders that give nothing are listed too, so that reading them names them.
    """
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    found: dict[str, Source] = {}
    for path in map(Path, paths):
        for source in map(Source, list(_files_under(path, set())) or [path]):
            found.setdefault(source.identity, source)
    return list(found.values())


def _files_under(path: Path, visited: set[Path]) -> Iterator[Path]:
    try:
        children = sorted(path.iterdir())
    except (OSError, ValueError):  # a file, or a path whose fault is reported when it is read
        yield path
        return
    if path.resolve() in visited:  # a link back up the tree
        return
    visited.add(path.resolve())
    for child in children:
        if not child.name.startswith(_HIDDEN_PREFIXES) and child.name.lower() not in _HIDDEN_NAMES:
            yield from _files_under(child, visited)
