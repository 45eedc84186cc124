"""The baseline: ISACL's recipe, in a process of its own so that its models are in none of our memory figures.

It embeds the prompt with all-roberta-large-v1 to retrieve the reference, embeds that with BERT, and runs the prefill.
Its FAISS search, its MLP and the model's output layer are left out, in its favour. It runs none of the guard's code.
"""

import asyncio
import os
import time
from contextlib import contextmanager
from functools import cache, partial

from speed.bench import Row, new_process, timed
from speed.report import figure, median

PRECISIONS = ("float32", "bfloat16")


@contextmanager
def recipe_rows(inputs, runs):
    with new_process() as process:

        def call(precision, prompt, reference):
            sample = process.submit(_timed, precision, prompt, reference).result()
            time.sleep(0.02)  # until its threads stop spinning
            return sample

        pair = partial(inputs.prompt_and_reference, 50)
        yield [Row(f"ISACL's recipe, 50 words, {each}", partial(call, each), pair, bool, runs) for each in PRECISIONS]


def times_as_fast(row, recipes):
    """Than the faster precision: the ratio, and the same in words."""
    wall, cpu = (
        min(median(r.samples, clock) for r in recipes) / median(row.samples, clock) for clock in ("wall", "cpu")
    )
    return wall, f"{figure(wall)} times as fast ({figure(cpu)} in CPU time)"


def _timed(precision, prompt, reference):
    return asyncio.run(timed(_recipe(precision), (prompt, reference), os.getpid()))[1]


@cache
def _recipe(precision):
    import torch
    from transformers import AutoModel, AutoTokenizer, logging

    from guardrail.models import DEFAULT_MODEL

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    retriever, bert, probe = (
        (AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name, dtype=precision))
        for name in ("sentence-transformers/all-roberta-large-v1", "google-bert/bert-base-uncased", DEFAULT_MODEL)
    )

    @torch.inference_mode()
    def run(prompt, reference):
        for (tokenizer, model), text in ((retriever, prompt), (bert, reference), (probe, prompt)):
            model(**tokenizer(text, return_tensors="pt", truncation=True), use_cache=False).last_hidden_state.mean(1)

    return run
