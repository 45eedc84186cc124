"""`guardrail index list`."""

import argparse
import json

from rich.cells import cell_len, set_cell_size

from guardrail.cli.index_works import select
from guardrail.cli.terminal import counted, printable
from guardrail.index import Index
from guardrail.types import Work

_HEADER = ("ID", "RIGHTS", "KIND", "WORDS", "TITLE", "AUTHOR")
_TITLE_WIDTH = 40  # a longer title pushes its author along, and is never cut


def show(arguments: argparse.Namespace) -> int:
    with Index.open(arguments.index) as index:
        named = select(index, arguments.works) if arguments.works else index.works()
    works = [work for work in named if arguments.rights in (None, work.rights) and arguments.kind in (None, work.kind)]
    if arguments.json:
        print(json.dumps([vars(work) for work in works], indent=2))
    else:
        _print_table(sorted(works, key=lambda work: (work.title or "").casefold()))
    return 0


def _print_table(works: list[Work]) -> None:
    """One line a work, so that `grep` finds whole rows and 100,000 of them print at once."""
    rows = [_HEADER, *map(_row, works)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for key, rights, kind, words, title, author in rows if works else ():
        padded = set_cell_size(title, max(cell_len(title), min(widths[4], _TITLE_WIDTH)))
        start = f"{key:{widths[0]}}  {rights:{widths[1]}}  {kind:{widths[2]}}  {words:>{widths[3]}}"
        print(f"{start}  {padded}  {author}".rstrip())
    print(f"{counted(len(works), 'work')}, {counted(sum(work.words for work in works), 'word')}.")


def _row(work: Work) -> tuple[str, ...]:
    return work.id, work.rights, work.kind, f"{work.words:,}", printable(work.title or ""), printable(work.author or "")
