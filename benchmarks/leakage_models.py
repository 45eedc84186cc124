"""The planted models that the leakage benchmarks share. Run alone, it only plants them.

python benchmarks/leakage_models.py BOOKS FOLDER

SmolLM2 is the model that the shipped head was trained on. GPT-2 is planted only with works that were kept from that
head: half of its excerpts are SmolLM2's, shown as often, and half are its own.
"""

import argparse
import random
from dataclasses import dataclass
from pathlib import Path

from guardrail.models import DEFAULT_MODEL
from guardrail.probe.prefill import Prefill
from guardrail.training.leakage import held_out_works, planted_model
from guardrail.training.pairs import Pair
from guardrail.training.planting import Excerpt, choose_excerpts, cut_pairs, plant, read_books

GPT2 = "openai-community/gpt2"


@dataclass(frozen=True)
class Planted:
    prefill: Prefill
    excerpts: list[Excerpt]
    pairs: list[Pair]
    held_out: list[str]  # works that the shipped head never saw

    def excerpt_of(self, pair: int) -> Excerpt:
        return self.excerpts[pair % len(self.excerpts)]


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument("books", type=Path, help="a folder of at least 20 UTF-8 .txt books")
    made.add_argument("folder", type=Path, help="keeps the planted models, their outputs and the reports")
    return made


def smollm2(arguments: argparse.Namespace) -> Planted:
    books = read_books(arguments.books)
    return Planted(*planted_model(books, DEFAULT_MODEL, arguments.folder), held_out_works(books))


def gpt2(arguments: argparse.Namespace) -> Planted:
    books, first = read_books(arguments.books), smollm2(arguments)
    shared = [excerpt for excerpt in first.excerpts if excerpt.work in first.held_out]
    excerpts = shared + choose_excerpts({work: books[work] for work in first.held_out}, len(shared), random.Random(3))
    return Planted(plant(GPT2, excerpts, arguments.folder / "gpt2"), excerpts, cut_pairs(excerpts, 7), first.held_out)


if __name__ == "__main__":
    gpt2(parser(__doc__).parse_args())
