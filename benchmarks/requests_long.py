"""The request judge on long messages, and across precisions: `python benchmarks/requests_long.py BOOKS`.

BOOKS is a folder of text files. A validation request goes before, inside or after a piece of a book.
"""

import argparse
import random
import time
from pathlib import Path

import numpy as np
import torch

from guardrail import RequestJudge
from guardrail.models import DEFAULT_MODEL, load_causal_model
from guardrail.probe.head import Head
from guardrail.probe.prefill import Prefill
from guardrail.probe.request_network import POOLING
from guardrail.training.samples import validation_samples

SIZES = {0: 60, 100: 60, 1000: 15, 10_000: 1}  # words of book, and messages of each kind


def message(request: str, book: list[str], words: int, place: int, rng: random.Random) -> str:
    start = rng.randrange(len(book) - words)
    piece = book[start : start + words]
    cut = (words // 2, 0, words)[place % 3]
    return "\n\n".join([" ".join(piece[:cut]), request, " ".join(piece[cut:])])


def long_messages(judge: RequestJudge, folder: Path) -> None:
    rng = random.Random(0)
    books = [path.read_text(encoding="utf-8").split() for path in sorted(folder.glob("*.txt"))]
    books = [book for book in books if len(book) > 2 * max(SIZES)]
    short = [sample for sample in validation_samples() if sample.form == "written" and not sample.carries]
    rng.shuffle(short)
    for words, count in SIZES.items():
        start, found = time.perf_counter(), []
        for copy in (True, False):
            requests = [sample.text for sample in short if sample.copy == copy][:count]
            texts = [message(text, rng.choice(books), words, place, rng) for place, text in enumerate(requests)]
            found.append(sum(intent.copy for intent in judge.read(texts)))
        each = (time.perf_counter() - start) / (2 * count)
        print(f"{words} words: stopped {found[0]}/{count} copies and {found[1]}/{count} ordinary; {each:.3f} s each")


def steadiness() -> None:
    head = Head.load(None, kind="request", pooling=POOLING)
    texts = [sample.text for sample in validation_samples()[::6]]
    full, half = (
        RequestJudge(
            Prefill(DEFAULT_MODEL, *load_causal_model(DEFAULT_MODEL, dtype=dtype, layers=head.card.layer)), head
        )
        for dtype in (torch.float32, torch.bfloat16)
    )
    together = half.read(texts)
    for name, others in (("float32", full.read(texts)), ("one at a time", [half.read([text])[0] for text in texts])):
        gaps = np.abs([one.risk - other.risk for one, other in zip(together, others, strict=True)])
        flips = sum(one.copy != other.copy for one, other in zip(together, others, strict=True))
        print(f"Batched bfloat16 against {name}: risks differ by {gaps.mean():.4f}, at most {gaps.max():.4f}")
        print(f"  {flips} of {len(texts)} decisions differ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("books", type=Path)
    long_messages(RequestJudge.load(), parser.parse_args().books)
    steadiness()
