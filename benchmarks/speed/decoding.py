"""MemFree and the watermark, on a scripted model. memfree.py and watermark.py, in the folder above, use a real one."""

import operator
from functools import partial

import torch
from transformers import AutoConfig, AutoTokenizer, WatermarkDetector, WatermarkingConfig

from guardrail import Guard, MemFree, Watermark
from guardrail.models import DEFAULT_MODEL
from speed.bench import Row

ANSWER_WORDS = 100


def decode(usual, processor, wanted):
    """Greedy, from a model whose favourites are `wanted`, with common tokens next. Whether any score was changed."""
    tokens, changed = torch.zeros(1, len(wanted) + 1, dtype=torch.long), False
    for step, token in enumerate(wanted, 1):
        scores = usual[step % len(usual)].clone()
        scores[0, token] = 100
        scores = processor(tokens[:, :step], scores)
        changed = changed or float(scores[0, token]) != 100
        tokens[0, step] = int(scores.numpy().argmax())
    return changed


async def run(bench):
    guard, inputs = Guard.load(bench.options.index, lazy=True), bench.inputs
    tokenizer, config = AutoTokenizer.from_pretrained(DEFAULT_MODEL), AutoConfig.from_pretrained(DEFAULT_MODEL)
    memfree, watermark = MemFree(guard, tokenizer), Watermark("a key for timing only", tokenizer)
    detector = WatermarkDetector(config, "cpu", WatermarkingConfig(), ignore_repeated_ngrams=True)
    counts = torch.tensor(tokenizer.encode(inputs.protected(20_000), verbose=False)).bincount(minlength=len(tokenizer))
    usual = counts.log1p() + 2 * torch.randn(16, 1, len(counts), generator=torch.manual_seed(bench.options.seed))

    def rows(scale):
        words, runs = ANSWER_WORDS * scale, 20 if scale == 1 else 3

        def decoding(name, processor, text, expect):
            def make():
                return (tokenizer.encode(text(words)),)

            plain = Row(name, partial(decode, usual, lambda tokens, scores: scores), make, operator.not_, runs)
            return Row(name, partial(decode, usual, processor), make, expect, runs, unguarded=plain)

        def detecting(name, marked):
            return Row(f"{name}: {words:,} words", marked, lambda: (inputs.protected(words),), operator.not_, runs)

        return [
            decoding(f"MemFree: {words:,} clean words", memfree, inputs.unprotected, operator.not_),
            decoding(f"MemFree: {words:,} words that the model would copy", memfree, inputs.protected, bool),
            decoding(f"Watermark: marking {words:,} words", watermark, inputs.unprotected, bool),
            detecting("Watermark.detect", lambda text: watermark.detect(text).marked),
            detecting("transformers' detector", lambda text: detector(tokenizer.encode(text, return_tensors="pt"))[0]),
        ]

    await bench.at_both_sizes(rows)
