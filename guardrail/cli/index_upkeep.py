"""`guardrail index embed` and `verify`."""

import argparse

from guardrail.cli.terminal import counted, printable, progress, report
from guardrail.index import Index


def embed(arguments: argparse.Namespace) -> int:
    with Index.open(arguments.index) as index:
        embed_with_progress(index, arguments.encoder, arguments.ray)
    return 0


def embed_with_progress(index: Index, encoder: str | None = None, ray: str | None = None) -> None:
    if encoder or not index.embedded:  # else there is no need to load a model
        with progress() as bars:
            task = bars.add_task("Vectors", total=None)
            index.embed(encoder, lambda done, total: bars.update(task, completed=done, total=total), ray=ray)
    print(f"Vectors are up to date ({printable(index.encoder)}).")


def verify(arguments: argparse.Namespace) -> int:
    with Index.open(arguments.index) as index:
        with progress() as bars:
            bars.add_task("Checking", total=None)
            problems = index.verify(repair=arguments.repair)
        for problem in problems:
            report("error", problem)
        if problems:
            advice = "" if arguments.repair else " Run it again with --repair to rebuild what can be rebuilt."
            print(f"The index has {counted(len(problems), 'problem')}.{advice}")
            return 1
        vectors = "" if index.embedded else " Some text has no vectors yet; copies are found without them."
        print(f"The index is sound: {counted(len(index.works()), 'work')}.{vectors}")
    return 0
