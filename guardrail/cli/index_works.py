"""What the `guardrail index` actions share: choosing works, and naming them in a terminal."""

import os
from collections.abc import Iterable

from guardrail.errors import InputError
from guardrail.files import file_of, identity_of
from guardrail.index import Index
from guardrail.text.credit import printable
from guardrail.types import Work


def select(index: Index, names: Iterable[str]) -> list[Work]:
    """The works named, once each. A folder or a JSON Lines file stands for every work that came from it."""
    return list({work.id: work for name in names for work in _named(index, name)}.values())


def _named(index: Index, name: str) -> list[Work]:
    if not name.strip():  # an unset shell variable must not mean the whole current folder
        raise InputError("An empty name matches no work. Give an id, file or title.")
    try:
        return [index.get(name if name == printable(name) else identity_of(name))]
    except InputError:
        path = identity_of(name)
        if within := [work for work in index.works() if work.source and _is_within(work.source, path)]:
            return within
        raise


def _is_within(source: str, path: str) -> bool:
    return file_of(source) == path or source.startswith(path.rstrip(os.sep) + os.sep)


def label(work: Work) -> str:
    return printable(f"{work.id}  {work.title}")
