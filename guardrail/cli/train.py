"""`guardrail train`."""

import argparse
import os
from pathlib import Path
from typing import Any

from guardrail.cli.extras import needing_extra
from guardrail.cli.training_options import add_data_options
from guardrail.errors import InputError


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a leakage judge for your model and catalogue")
    parser.add_argument("head", metavar="HEAD", help="the folder to write it to")
    parser.add_argument(
        "--judge",
        choices=("ours", "likelihoods", "paper"),
        default="ours",
        help="states and likelihoods (the default), likelihoods alone, or ISACL's MLP on states",
    )
    parser.add_argument("--division", type=int, choices=(10, 20, 30), help="label only the top and bottom percent")
    add_data_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    folder = Path(arguments.head).expanduser()
    _check_folder(folder)
    with needing_extra("train"):
        from guardrail.cli.terminal import printable
        from guardrail.cli.training_inputs import prepare
        from guardrail.files.disk import naming
        from guardrail.probe.leakage_inputs import Recipe
        from guardrail.training.dataset import read_examples
        from guardrail.training.heads import bound_to, train_head
        from guardrail.training.labels import at_threshold, by_division
        from guardrail.training.splits import TooFewLeaks, check_learnable, held_out

    inputs = prepare(arguments)
    recipes = {"ours": Recipe(True, arguments.pooling, inputs.layer), "likelihoods": Recipe(), "paper": inputs.paper}
    recipe = recipes[arguments.judge]
    works, overlaps = [each.work for each in inputs.examples], [each.overlap for each in inputs.examples]
    # A head for retelling must not pass for one that can clear a recitation.
    speaks_for = inputs.generator.name + ("" if inputs.task.literal else f" ({inputs.task.measure})")
    try:
        labels = at_threshold(overlaps, arguments.leak_at)
        check_learnable(works, labels)  # with a division too: the top tenth of a model that leaks nothing is noise
        test = held_out(works, labels)
        if arguments.division:
            check_learnable(works, labels := by_division(overlaps, arguments.division))
        layers = [inputs.layer] if recipe.pooling else []
        dataset = read_examples(inputs.examples, inputs.prefill, inputs.cache, layers, recipe.encoder)
        head = train_head(dataset, recipe, labels, test, speaks_for, arguments.false_alarms)
    except TooFewLeaks as error:
        raise TooFewLeaks(f"{error} No head was written.") from error
    with naming(folder):
        bound_to(inputs.prefill, head).save(folder)
    print(printable(f"Wrote {folder}, a judge of {speaks_for}, with a threshold of {head.card.threshold:.3f}."))
    if unfound := int((~dataset.referenced).sum()):
        print(f"The index gave no reference for {unfound:,} of {len(works):,} pairs; their prompts were judged alone.")
    for name in ("with_references", "without_references"):
        print(_summary(name.replace("_", " "), head.card.measured[name]))
    return 0


def _check_folder(folder: Path) -> None:
    nearest = next(place for place in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: is not a folder that can be written to.")


def _summary(name: str, found: dict[str, Any]) -> str:
    return (
        f"On {found['pairs']:,} held-out pairs, {name}: accuracy {found['accuracy']:.1%}, AUROC {found['auroc']:.3f}; "
        f"at the threshold, {found['recall']:.1%} of leaks caught and {found['false_alarms']:.1%} false alarms."
    )
