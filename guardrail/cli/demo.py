"""`guardrail demo`."""

import argparse
from typing import Any


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("demo", help="run a small RAG app with and without the guard")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from guardrail.demo.show import show

    show()
    return 0
