"""`guardrail scan`: its options."""

import argparse
import os
from collections.abc import Callable
from typing import Any


def add_commands(commands: Any) -> None:
    summary = "find protected and repeated text in files"
    description = "Find protected and repeated text in files. Exit status: 0 if clean, 1 with findings, 2 on an error."
    parser = commands.add_parser("scan", help=summary, description=description)
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a file or folder")
    add("--index", help="the catalogue; without one, only notices and marks protect")
    add("--policy", metavar="TOML", help="a policy file, with your own names under owners")
    add("--exclude", action="append", default=[], metavar="GLOB", help="files or folders to leave out; repeatable")
    add("--encoding", metavar="E", help="of text that is not UTF-8 and has no BOM, such as cp1252")
    add("--json", action="store_true", help="print one line of JSON for each flagged file")
    add("--html", metavar="FILE", help="also write a page that shows each match beside its source")
    add("--duplicates", action="store_true", help="also find repeated passages and near-duplicate documents")
    add("--repeat-words", type=_between(10, 500), metavar="N", help="the shortest repeat; 50 by default")
    add("--similarity", type=_between(0.6, 1.0), metavar="S", help="the least of a near-duplicate; 0.8 by default")
    add("--clean", metavar="FOLDER", help="write a copy without the findings into a new or empty folder")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    add("--jobs", type=_between(1, 1024), default=cores or 1, metavar="N", help="processes; one a core by default")
    parser.set_defaults(run=_run)


def _between(least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := type(least)(text)) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}")
        return value

    return number


def _run(arguments: argparse.Namespace) -> int:
    from guardrail.cli.scan_run import run

    return run(arguments)
