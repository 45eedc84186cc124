"""`guardrail audit`."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from guardrail.cli.extras import needing_extra
from guardrail.cli.training_options import add_model_options, add_report_option, check_report, whole
from guardrail.errors import InputError

if TYPE_CHECKING:
    from guardrail.training.audit import Finding

_SHOWN = 20
_CELLS = 24


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("audit", help="find which works a model has memorised, and where")
    parser.add_argument("index", metavar="INDEX")
    add_model_options(parser)
    parser.add_argument(
        "--reference-model",
        default="distilbert/distilgpt2",
        metavar="MODEL",
        help="one that has not memorised the works (%(default)s)",
    )
    parser.add_argument("--work", action="append", default=[], help="an id, file or title; repeatable (default: all)")
    parser.add_argument("--step", type=whole, default=30, help="words between windows; more is quicker (%(default)s)")
    add_report_option(parser, "audit.html")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    check_report(arguments.out)
    with needing_extra("train"):
        from guardrail.cli.terminal import printable
        from guardrail.index import Index
        from guardrail.probe.prefill import Prefill
        from guardrail.training.audit import Auditor, ranked
        from guardrail.training.cache import Cache
        from guardrail.training.catalogue import whole_text
        from guardrail.training.progress import with_progress
        from guardrail.training.reports import write_audit

    with Index.open(arguments.index) as index:
        works = list(dict.fromkeys(map(index.get, arguments.work))) or index.works()
        if not works:
            raise InputError(f"The index {arguments.index} has no works.")
        model, reference = (
            Prefill.load(name, arguments.device) for name in (arguments.model, arguments.reference_model)
        )
        auditor = Auditor(model, reference, Cache(arguments.cache), arguments.step)
        findings = ranked([auditor.audit(work, whole_text(index, work)) for work in with_progress(works, "Works")])
    write_audit(findings, model.name, reference.name, arguments.step, arguments.out)
    _show(findings[:_SHOWN])
    memorised, short = sum(bool(each.share) for each in findings), sum(not each.windows for each in findings)
    print(f"{memorised:,} of {len(findings):,} works have memorised passages; {short:,} are too short to judge.")
    print(printable(f"Wrote all of them to {arguments.out} and {arguments.out.with_suffix('.json')}."))
    return 0


def _show(findings: Sequence["Finding"]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from guardrail.cli.terminal import printable

    numbers = (Column(name, justify="right") for name in ("Windows\nmemorised", "Peak log10 p", "log10 ratio"))
    table = Table("Work", *numbers, Column("Start to end", no_wrap=True), box=None)
    for finding in findings:
        if peak := finding.peak:
            strip = "".join("#" if window.memorised else "." for window in finding.strip(_CELLS))
            figures = f"{peak.log10_probability:z.1f}", f"{peak.log10_ratio:z.1f}"
            count = f"{finding.memorised:,} of {len(finding.windows):,}"
            table.add_row(printable(finding.work.title or finding.work.id), count, *figures, strip)
    Console(markup=False, emoji=False).print(table)
