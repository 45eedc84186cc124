"""`guardrail index`: its options. Each action's module loads only when that action runs."""

import argparse
from collections.abc import Callable
from importlib import import_module
from typing import Any

from guardrail.types import KINDS, RIGHTS

_WORK_HELP = "a work's id, file or title, or a folder or JSON Lines file for all its works"


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("index", help="build and maintain a catalogue of works")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True, parser_class=_Intermixed)

    add = _action(actions, "add", "index_add.add", "add files, folders or a manifest; a changed file replaces its work")
    add.add_argument("paths", nargs="*", default=[], metavar="PATH", help="a file or folder")
    add.add_argument("--manifest", action="append", default=[], metavar="CSV", help='a table with a "file" column')
    _choice(add, "rights", RIGHTS, "where a manifest or record gives none; new works are restricted")
    _choice(add, "kind", KINDS, "where a manifest or record gives none; new works are prose")
    add.add_argument("--encoding", metavar="E", help="of text that is not UTF-8 and has no BOM, such as cp1252")
    add.add_argument("--manifest-encoding", metavar="E", help="of the manifest, where it differs from the files'")
    add.add_argument("--no-vectors", action="store_true", help="load no model; copies are found without vectors")

    show = _action(actions, "list", "index_list.show", "show the works")
    show.add_argument("works", nargs="*", default=[], metavar="WORK", help=f"{_WORK_HELP}; all if none is given")
    _choice(show, "rights", RIGHTS, "only works with these rights")
    _choice(show, "kind", KINDS, "only works of this kind")
    show.add_argument("--json", action="store_true", help="print every field, as JSON")

    change = _action(actions, "set", "index_edit.change", "change rights or other details without indexing again")
    change.add_argument("works", nargs="+", metavar="WORK", help=_WORK_HELP)
    _choice(change, "rights", RIGHTS, "only restricted works are limited by default")
    _choice(change, "kind", KINDS, "lyrics and poems have a lower limit")
    change.add_argument("--title")
    for name in ("author", "holder", "url"):
        change.add_argument(f"--{name}", help='"" clears it')
    change.add_argument("--other-title", action="append", metavar="TITLE", help='repeatable; "" clears them')
    change.add_argument("--metadata", action="append", metavar="KEY=VALUE", help="repeatable; KEY= deletes it")

    remove = _action(actions, "remove", "index_edit.remove", "remove works, with their text")
    remove.add_argument("works", nargs="+", metavar="WORK", help=_WORK_HELP)

    embed = _action(actions, "embed", "index_upkeep.embed", "compute the missing vectors; safe to stop and run again")
    embed.add_argument("--encoder", metavar="MODEL", help="a sentence-transformers model; another one starts again")
    embed.add_argument("--ray", metavar="ADDRESS", help='spread the work over a running Ray cluster, or "auto"')

    verify = _action(actions, "verify", "index_upkeep.verify", "check the index for damage")
    verify.add_argument("--repair", action="store_true", help="rebuild damaged files from the stored text")


class _Intermixed(argparse.ArgumentParser):
    """Takes paths after options too: `add INDEX --rights open PATH`."""

    _inside = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._inside:  # before Python 3.13, intermixed parsing calls this method again
            return super().parse_known_args(args, namespace)
        self._inside = True
        try:
            return self.parse_known_intermixed_args(args, namespace)
        finally:
            self._inside = False


def _action(actions: Any, name: str, function: str, summary: str) -> Any:
    parser = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.add_argument("index", metavar="INDEX", help="the catalogue's folder")
    parser.set_defaults(run=_deferred(*function.split(".")))
    return parser


def _deferred(module: str, function: str) -> Callable[[argparse.Namespace], int]:
    def run(arguments: argparse.Namespace) -> int:
        return int(getattr(import_module(f"guardrail.cli.{module}"), function)(arguments))

    return run


def _choice(parser: Any, name: str, choices: tuple[str, ...], note: str) -> None:
    metavar, summary = name[0].upper(), f"{', '.join(choices)}: {note}"
    parser.add_argument(f"--{name}", type=_as_key, choices=choices, metavar=metavar, help=summary)


def _as_key(text: str) -> str:
    from guardrail.text.identity import as_key

    return as_key(text)
