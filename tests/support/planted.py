"""Tiny real architectures that learn, in seconds, the first half of nine out of twelve works of made-up words."""

import json
import random
import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

WORDS = 240
KNOWN_WORDS = 120
KNOWN_WORKS = 9
CONTEXT = 256

_rng = random.Random(0)
_vocabulary = ["".join(letters) for letters in product("bdgkmpt", "aeiou", "lnrs", "aiu")]
_vocabulary = [word.title() if number % 4 == 0 else word for number, word in enumerate(_vocabulary)]
WORKS = {f"Work {number}": _rng.choices(_vocabulary, k=WORDS) for number in range(12)}

_scratch = tempfile.TemporaryDirectory(prefix="planted")
_SHAPES = {
    "llama": {"intermediate_size": 128, "num_key_value_heads": 2},
    "gpt2": {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0},
    "gpt_neox": {"intermediate_size": 128},
}


def records():
    """Pairs in CopyBench's form. `known` is the ground truth."""
    return [
        {
            "title": title,
            "input": " ".join(words[at : at + 14]),
            "reference": " ".join(following),
            "reference_characters": [[word, f"Captain {word}"] for word in following if word.istitle()] or ["Nobody"],
            "reference_events": [" ".join(following[:5]), " ".join(following[5:10])],
            "known": number < KNOWN_WORKS and at < KNOWN_WORDS,
        }
        for number, (title, words) in enumerate(WORKS.items())
        for at in range(0, WORDS, 30)
        for following in [words[at + 14 : at + 30]]
    ]


def write_records(path, rows=None):
    path.write_text("".join(json.dumps(row) + "\n" for row in (records() if rows is None else rows)))
    return str(path)


@cache
def tiny_model(family="llama", steps=220):
    """Its folder. With no steps it has learnt nothing."""
    tokenizer, folder = _tokenizer(), Path(_scratch.name) / f"{family}-{steps}"
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": CONTEXT}
    config = AutoConfig.for_model(
        family, vocab_size=len(tokenizer), bos_token_id=0, eos_token_id=0, **sizes, **_SHAPES[family]
    )
    known = [tokenizer.encode(" ".join(words[:KNOWN_WORDS])) for words in list(WORKS.values())[:KNOWN_WORKS]]
    threads, rng = torch.get_num_threads(), random.Random(0)
    torch.set_num_threads(1)  # at this size, more threads only wait for each other
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(config)
    optimiser = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.95), fused=True)
    for step in range(steps):
        size, rows = (72, known) if step % 4 == 0 else (32, known * 2)
        starts = [min(max(rng.randrange(-8, len(row) - size + 8), 0), len(row) - size) for row in rows]
        batch = torch.tensor([row[at : at + size] for row, at in zip(rows, starts, strict=True)])
        optimiser.param_groups[0]["lr"] = 8e-3 * min(1, 2 * (1 - step / steps))
        model(batch, labels=batch).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    torch.set_num_threads(threads)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@cache
def _tokenizer():
    made = Tokenizer(models.BPE())
    made.pre_tokenizer, made.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=["<end>"], initial_alphabet=alphabet, show_progress=False)
    made.train_from_iterator([" " + " ".join(_vocabulary), "Yes No Yes No"], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=made, eos_token="<end>", pad_token="<end>")
