"""`guardrail index set` and `remove`."""

import argparse
from typing import Any

from guardrail.cli.index_works import label, select
from guardrail.cli.terminal import progress
from guardrail.errors import InputError
from guardrail.index import Index
from guardrail.text.identity import as_key


def change(arguments: argparse.Namespace) -> int:
    changes, metadata = _changes(arguments), dict(map(_pair, arguments.metadata or ()))
    if not changes and not metadata:
        raise InputError("Say what to change, such as --rights licensed.")
    with Index.open(arguments.index) as index, progress() as bars:
        changed = []
        for work in bars.track(select(index, arguments.works), description="Works"):
            merged = {key: value for key, value in {**work.metadata, **metadata}.items() if metadata.get(key) != ""}
            changed.append(index.update(work, **changes, metadata=merged))
    for work in changed:
        print(f"Set {label(work)} ({work.rights}, {work.kind})")
    return 0


def remove(arguments: argparse.Namespace) -> int:
    with Index.open(arguments.index) as index:
        for work in index.remove(*select(index, arguments.works)):
            print(f"Removed {label(work)}")
    return 0


def _changes(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name) for name in ("title", "author", "holder", "rights", "kind", "url")}
    changes: dict[str, Any] = {name: value.strip() or None for name, value in given.items() if value is not None}
    if arguments.other_title is not None:
        changes["other_titles"] = tuple(filter(None, map(str.strip, arguments.other_title)))
    return changes


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not as_key(key):
        raise InputError(f"--metadata takes KEY=VALUE, not {text!r}.")
    return as_key(key), value.strip()
