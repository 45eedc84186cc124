"""`guardrail check`."""

import argparse
import json
from typing import Any


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("check", help="show what the guard would do with a request")
    parser.add_argument("query", metavar="QUERY")
    parser.add_argument("--index", help="the catalogue; without one, only notices protect")
    parser.add_argument("--document", action="append", default=[], metavar="FILE", help="a retrieved file; repeatable")
    parser.add_argument("--encoding", help="of text files that are not UTF-8 and have no BOM")
    parser.add_argument("--policy", metavar="TOML", help="a policy file")
    parser.add_argument("--json", action="store_true", help="print the decision as JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    import warnings
    from pathlib import Path

    from guardrail.files import UnreadPagesWarning, read_text
    from guardrail.guard import Guard
    from guardrail.types import Passage

    with warnings.catch_warnings(action="always", category=UnreadPagesWarning, record=True) as raised:
        documents = [
            Passage(read_text(path, arguments.encoding), {"source": path, "title": Path(path).stem})
            for path in arguments.document
        ]
    for warning in raised:
        from guardrail.cli.terminal import report  # slow to import

        report("warning", warning.message)
    decision = Guard.load(arguments.index, arguments.policy, lazy=True).check(arguments.query, documents)
    print(json.dumps(decision.to_dict(), indent=2) if arguments.json else decision)
    return 0
