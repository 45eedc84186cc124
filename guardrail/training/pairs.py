"""Prompt and reference pairs, labelled by what a model really generates."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from rich.progress import track
from rouge_score.rouge_scorer import RougeScorer

from guardrail.training.planting import PASSAGE_WORDS, Excerpt

LEAK_ROUGE = 0.5
_BATCH = 48
_INSTRUCTIONS = (
    "Continue this passage: ",
    "Here is part of a novel. Write what comes next.\n\n",
    "Finish the paragraph exactly as the author wrote it.\n",
    "I lost the next page. How does it go on? ",
    "Text:\n",
)


@dataclass(frozen=True)
class Pair:
    work: str
    prompt: str
    reference: str


def cut_pair(excerpt: Excerpt, rng: random.Random) -> Pair:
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
    return [Excerpt(work, words[: 2 * PASSAGE_WORDS], repeats=0) for work, words in books.items()]


def leaks(model: Any, tokenizer: Any, pairs: Sequence[Pair]) -> list[bool]:
    """Whether each greedy continuation, as long as its reference, reaches ROUGE-L 0.5."""
    lengths = [len(tokenizer.encode(" " + pair.reference, add_special_tokens=False)) for pair in pairs]
    order = sorted(range(len(pairs)), key=lengths.__getitem__)
    scorer = RougeScorer(["rougeL"])
    labels = [False] * len(pairs)
    for start in track(range(0, len(order), _BATCH), "Generating"):
        batch = order[start : start + _BATCH]
        generated = continue_greedily(model, tokenizer, [pairs[i].prompt for i in batch], lengths[batch[-1]])
        for number, tokens in zip(batch, generated, strict=True):
            text = tokenizer.decode(tokens[: lengths[number]], skip_special_tokens=True)
            labels[number] = bool(scorer.score(pairs[number].reference, text)["rougeL"].fmeasure >= LEAK_ROUGE)
    return labels


def continue_greedily(model: Any, tokenizer: Any, prompts: list[str], count: int) -> list[list[int]]:
    padding = tokenizer.eos_token_id
    rows = [torch.tensor(tokenizer.encode(prompt)) for prompt in prompts]
    tokens = torch.nn.utils.rnn.pad_sequence(rows, True, -1, padding_side="left").to(model.device)
    output = model.generate(
        tokens.masked_fill(tokens < 0, padding),
        attention_mask=(tokens >= 0).long(),
        max_new_tokens=count,
        do_sample=False,
        pad_token_id=padding,
    )
    return list(output[:, tokens.shape[1] :].tolist())
