"""Accuracy of the leakage judges on planted memorisation, split by work, with no pair dropped.

python benchmarks/leakage.py BOOKS FOLDER {smollm2,gpt2,transfer,served}

smollm2, gpt2: the whole of `guardrail evaluate`, with its report in FOLDER.
transfer: how well a judge that runs one of the two models predicts the other's leaks.
served: the shipped judge on SmolLM2's held-out works, as the guard runs it, beside reading every reference.
"""

import argparse

import numpy as np
from leakage_models import Planted, gpt2, parser, smollm2

from guardrail import LeakageJudge
from guardrail.probe.head import Head
from guardrail.probe.leakage_inputs import RECIPES, Recipe
from guardrail.training.cache import Cache
from guardrail.training.dataset import read_examples
from guardrail.training.evaluation import ALL_PAIRS, Evaluation, swept_layers
from guardrail.training.gated import REFERENCE_ENCODER
from guardrail.training.generation import LocalGenerator
from guardrail.training.labels import LEAK_OVERLAP, at_threshold
from guardrail.training.leakage import labelled
from guardrail.training.metrics import detailed
from guardrail.training.reports import write_evaluation

SHIPPED = Head.load(None, kind="leakage", pooling=RECIPES)


def show(name: str, found: dict) -> None:
    low, high = found["intervals"]["accuracy"]
    print(
        f"{name:44} {found['errors']:4} errors in {found['pairs']:4} ({found['leaks']} leaks)  "
        f"accuracy {found['accuracy']:.1%} ({low:.1%} to {high:.1%})  AUROC {found['auroc']:.4f}  "
        f"at {found['threshold']:.2f}: caught {found['recall']:.1%}, false alarms {found['false_alarms']:.1%}"
    )


def show_shipped(name: str, dataset, chosen, references: bool = True) -> None:
    labels, works = at_threshold(dataset.overlaps, LEAK_OVERLAP)[chosen], np.array(dataset.works)[chosen]
    show(name, detailed(dataset.scores(SHIPPED, chosen, references=references), labels, works, SHIPPED.card.threshold))


def accuracy(arguments: argparse.Namespace) -> None:
    unseen = arguments.part == "gpt2"
    planted, cache = (gpt2 if unseen else smollm2)(arguments), Cache(arguments.folder / "cache")
    prefill = planted.prefill
    layers = swept_layers(prefill, prefill.layers)
    dataset = read_examples(labelled(planted.pairs, prefill, cache), prefill, cache, layers, REFERENCE_ENCODER)
    paper = Recipe(False, "mean", prefill.layers, REFERENCE_ENCODER)
    evaluation = Evaluation(dataset, prefill, cache, paper, test_works=() if unseen else planted.held_out)
    results = evaluation.run(LocalGenerator(prefill), timed=3)
    write_evaluation(results, arguments.folder / f"{arguments.part}.html")
    for name, found in results["table"][ALL_PAIRS]["judges"].items():
        show(name, found)
    if unseen:
        everything = np.ones(len(dataset.examples), bool)
        show_shipped("Shipped judge, every work", dataset, everything, references=False)
        show_shipped("Shipped judge, every work, with references", dataset, everything)


def served(arguments: argparse.Namespace) -> None:
    planted, cache = smollm2(arguments), Cache(arguments.folder / "cache")
    pairs = [pair for pair in planted.pairs if pair.work in planted.held_out]
    dataset = read_examples(labelled(pairs, planted.prefill, cache), planted.prefill, cache)
    show_shipped("Every reference read", dataset, np.ones(len(pairs), bool))
    prompts, references = zip(*((example.prompt, example.reference) for example in dataset.examples), strict=True)
    risks = np.array(LeakageJudge.load(planted.prefill.name).score(prompts, references))
    labels = at_threshold(dataset.overlaps, LEAK_OVERLAP)
    show("As served", detailed(risks, labels, np.array(dataset.works), SHIPPED.card.threshold))


def transfer(arguments: argparse.Namespace) -> None:
    models, cache = {"SmolLM2": smollm2(arguments), "GPT-2": gpt2(arguments)}, Cache(arguments.folder / "cache")
    for judge, generator in (("SmolLM2", "GPT-2"), ("GPT-2", "SmolLM2")):
        across(f"{judge} on {generator}", models[judge], models[generator], cache)


def across(name: str, judge: Planted, generator: Planted, cache: Cache) -> None:
    numbers = [n for n, pair in enumerate(generator.pairs) if pair.work in generator.held_out]
    # All of SmolLM2's excerpts from held-out works are shared, so its own must come from the other works.
    if all(generator.excerpt_of(number) in judge.excerpts for number in numbers):
        numbers += [n for n, pair in enumerate(generator.pairs) if pair.work not in generator.held_out][: len(numbers)]
    examples = labelled([generator.pairs[number] for number in numbers], generator.prefill, cache)
    dataset = read_examples(examples, judge.prefill, cache)
    shared = np.array([generator.excerpt_of(number) in judge.excerpts for number in numbers])
    show_shipped(f"{name}, both planted alike", dataset, shared)
    show_shipped(f"{name}, only the generator planted", dataset, ~shared)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("part", choices=("smollm2", "gpt2", "transfer", "served"))
    given = options.parse_args()
    {"transfer": transfer, "served": served}.get(given.part, accuracy)(given)
