"""The `guardrail` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from guardrail.cli import audit, check, demo, evaluate, index, scan, serve, train
from guardrail.errors import GuardrailError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="guardrail", description="Stops a RAG app from handing over protected text.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (demo, index, check, scan, train, evaluate, audit, serve):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a title may be beyond the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except GuardrailError as error:
        from guardrail.text.credit import printable

        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
