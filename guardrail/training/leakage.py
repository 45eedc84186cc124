"""Rebuilds the shipped leakage head: python -m guardrail.training.leakage BOOKS"""

import argparse
import json
import random
import tempfile
from pathlib import Path

import numpy as np

from guardrail.errors import GuardrailError
from guardrail.models import DEFAULT_MODEL
from guardrail.probe.head import SHIPPED, Head
from guardrail.probe.leakage_inputs import Recipe
from guardrail.probe.prefill import Prefill
from guardrail.training.cache import Cache
from guardrail.training.dataset import Dataset, read_examples
from guardrail.training.examples import Example, Task, make_examples
from guardrail.training.generation import LocalGenerator
from guardrail.training.heads import train_head
from guardrail.training.labels import LEAK_OVERLAP, at_threshold
from guardrail.training.pairs import Pair
from guardrail.training.planting import Excerpt, choose_excerpts, cut_pairs, openings, plant, read_books
from guardrail.training.splits import check_learnable

Books = dict[str, list[str]]

_EXCERPTS = 180
_PAIRS_PER_EXCERPT = 7


def held_out_works(books: Books) -> list[str]:
    """Every third work is kept from the head, for measuring it."""
    return list(books)[::3]


def planted_model(books: Books, model: str, folder: Path) -> tuple[Prefill, list[Excerpt], list[Pair]]:
    excerpts = choose_excerpts(books, _EXCERPTS, random.Random(0))
    return plant(model, excerpts, folder / "shipped"), excerpts, cut_pairs(excerpts, _PAIRS_PER_EXCERPT)


def labelled(pairs: list[Pair], prefill: Prefill, cache: Cache) -> list[Example]:
    """The passages of planted pairs already hold their instructions."""
    return make_examples(pairs, Task(styles=("plain",)), LocalGenerator(prefill), prefill, cache)


def train(books: Books, model: str, folder: Path) -> Head:
    prefill, _, pairs = planted_model(books, model, folder)
    stock, cache = Prefill.load(model), Cache(folder / "cache")
    # Tuning makes a model overconfident, so the head must also see how an ordinary one reads text it cannot recite.
    unplanted = cut_pairs(openings(books) + choose_excerpts(books, len(books), random.Random(2)), 1)
    one = read_examples(labelled(pairs, prefill, cache), prefill, cache)
    other = read_examples(labelled(unplanted, stock, cache), stock, cache)
    dataset = Dataset([*one.examples, *other.examples], [*one.readings, *other.readings])
    labels = at_threshold(dataset.overlaps, LEAK_OVERLAP)
    check_learnable(dataset.works, labels)
    labelled_by = f"{model} with planted memorisation: greedy continuation, ROUGE-L >= {LEAK_OVERLAP}"
    return train_head(dataset, Recipe(), labels, np.isin(dataset.works, held_out_works(books)), labelled_by)


def main() -> None:
    parser = argparse.ArgumentParser(description="Plants passages of BOOKS in a model and fits the leakage head.")
    parser.add_argument("books", type=Path, help="a folder of at least 20 UTF-8 .txt files")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the model to plant them in")
    parser.add_argument("--out", type=Path, default=SHIPPED / "leakage", help="default: replace the shipped head")
    parser.add_argument("--cache", type=Path, help="keeps the tuned model and its outputs, so that a run resumes")
    arguments = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            head = train(read_books(arguments.books), arguments.model, arguments.cache or Path(scratch))
        head.save(arguments.out)
    except (GuardrailError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    print(json.dumps(head.card.measured, indent=2))


if __name__ == "__main__":
    main()
