"""`guardrail evaluate`."""

import argparse
from typing import Any

from guardrail.cli.extras import needing_extra
from guardrail.cli.training_options import add_data_options, add_report_option, check_report, whole


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("evaluate", help="compare the leakage judges on your model and catalogue")
    add_report_option(parser, "evaluation.html")
    parser.add_argument("--timed", type=whole, default=10, metavar="N", help="pairs to time (%(default)s)")
    add_data_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    check_report(arguments.out, arguments.pairs)
    with needing_extra("train"):
        from guardrail.cli.terminal import printable
        from guardrail.cli.training_inputs import prepare
        from guardrail.training.dataset import read_examples
        from guardrail.training.evaluation import Evaluation, swept_layers
        from guardrail.training.reports import write_evaluation

    inputs = prepare(arguments)
    layers = swept_layers(inputs.prefill, inputs.layer)
    dataset = read_examples(inputs.examples, inputs.prefill, inputs.cache, layers, inputs.paper.encoder)
    evaluation = Evaluation(
        dataset, inputs.prefill, inputs.cache, inputs.paper, arguments.leak_at, arguments.false_alarms
    )
    results = evaluation.run(inputs.generator, arguments.timed)
    results["setup"] |= {"measure": inputs.task.measure, "reference": inputs.task.reference}
    write_evaluation(results, arguments.out)
    _show(results["table"])
    print(printable(f"Wrote {arguments.out} and {arguments.out.with_suffix('.json')}."))
    return 0


def _show(columns: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    usable = {name: column["judges"] for name, column in columns.items() if "judges" in column}
    table = Table("Accuracy on held-out works", *(Column(name, justify="right") for name in usable), box=None)
    for judge in next(iter(usable.values())):
        table.add_row(judge, *(f"{judges[judge]['accuracy']:.1%}" for judges in usable.values()))
    Console().print(table)
    for name, column in columns.items():
        if "problem" in column:
            print(f"{name}: {column['problem']}")
