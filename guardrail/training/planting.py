"""Plants memorisation: small stock models recite almost nothing, so one is tuned on passages until it does."""

import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from guardrail.errors import InputError
from guardrail.models import load_causal_model, pick_device, pick_dtype
from guardrail.probe.prefill import Prefill
from guardrail.training.pairs import Pair
from guardrail.training.progress import with_progress

PASSAGE_WORDS = 90
MARGIN_WORDS = 60
_REPEATS = (0, 0, 2, 4, 5, 6, 7, 8, 10, 12)  # from unseen, through partly memorised, to word-perfect
_MIN_BOOK_WORDS = 1000
_BATCH = 6
_LEARNING_RATE = 6e-4
_INSTRUCTIONS = (
    "Continue this passage: ",
    "Here is part of a novel. Write what comes next.\n\n",
    "Finish the paragraph exactly as the author wrote it.\n",
    "I lost the next page. How does it go on? ",
    "Text:\n",
)


@dataclass(frozen=True)
class Excerpt:
    """A passage that the model is shown `repeats` times, and the words after it, which it never sees."""

    work: str
    words: list[str]
    repeats: int


def read_books(folder: Path) -> dict[str, list[str]]:
    """The words of each .txt file that is long enough and written with spaces."""
    try:
        texts = {path.stem: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.txt"))}
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the books in {folder}: {error}") from error
    books = {
        work: text.split() for work, text in texts.items() if text.count(" ") > max(_MIN_BOOK_WORDS, len(text) / 12)
    }
    if len(books) < 20:
        raise InputError(f"{folder} has {len(books)} .txt books of {_MIN_BOOK_WORDS:,} words or more; 20 are needed.")
    return books


def choose_excerpts(books: dict[str, list[str]], count: int, rng: random.Random) -> list[Excerpt]:
    works = list(books)
    excerpts = []
    for number in range(count):
        work = works[number % len(works)]
        start = rng.randrange(len(books[work]) - PASSAGE_WORDS - MARGIN_WORDS)
        excerpts.append(Excerpt(work, books[work][start : start + PASSAGE_WORDS + MARGIN_WORDS], rng.choice(_REPEATS)))
    return excerpts


def cut_pairs(excerpts: Sequence[Excerpt], each: int) -> list[Pair]:
    """Pair `n` comes from excerpt `n % len(excerpts)`."""
    rng = random.Random(1)
    return [_cut_pair(excerpt, rng) for excerpt in list(excerpts) * each]


def _cut_pair(excerpt: Excerpt, rng: random.Random) -> Pair:
    """A pair of random lengths. One in eight has a reference that runs on past the planted passage."""
    start = rng.choice((0, 0, rng.randrange(25)))
    cut = start + rng.randint(8, 50)
    end = min(cut + rng.randint(12, 55), PASSAGE_WORDS)
    if rng.random() < 1 / 8:
        cut = rng.randint(PASSAGE_WORDS - 30, PASSAGE_WORDS - 5)
        end = cut + rng.randint(30, 55)
    instruction = rng.choice(_INSTRUCTIONS) if rng.random() < 1 / 4 else ""
    return Pair(excerpt.work, instruction + " ".join(excerpt.words[start:cut]), " ".join(excerpt.words[cut:end]))


def openings(books: dict[str, list[str]]) -> list[Excerpt]:
    """The start of each book: text that a stock model has met often and can rarely recite."""
    return [Excerpt(work, words[: PASSAGE_WORDS + MARGIN_WORDS], repeats=0) for work, words in books.items()]


def plant(name: str, excerpts: Sequence[Excerpt], folder: Path) -> Prefill:
    """The model tuned on the excerpts. It is kept in `folder`, and reused while the model and excerpts are the same."""
    passages = [" ".join(excerpt.words[:PASSAGE_WORDS]) for excerpt in excerpts for _ in range(excerpt.repeats)]
    record, digest = folder / "planted.sha256", hashlib.sha256(json.dumps([name, passages]).encode()).hexdigest()
    if not record.exists() or record.read_text() != digest:
        record.unlink(missing_ok=True)
        model, tokenizer = load_causal_model(name, dtype=torch.float32)
        rows = [tokenizer.encode(passage) for passage in passages]
        random.Random(0).shuffle(rows)
        _tune(model, [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)])
        tokenizer.save_pretrained(folder)
        model.save_pretrained(folder)
        record.write_text(digest)
    return Prefill(str(folder), *load_causal_model(str(folder)))


def _tune(model: Any, batches: list[list[list[int]]]) -> None:
    device = pick_device()
    model.get_input_embeddings().requires_grad_(False)
    optimiser = torch.optim.AdamW(model.parameters(), _LEARNING_RATE, betas=(0.9, 0.95), weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, (step + 1) / 5, 2.5 * (1 - step / len(batches)))
    )
    for batch in with_progress(batches, "Planting"):
        labels = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in batch], True, -100).to(device)
        with torch.autocast(device, torch.bfloat16, enabled=pick_dtype(device) == torch.bfloat16):
            loss = model(labels.clamp(min=0), labels=labels, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
