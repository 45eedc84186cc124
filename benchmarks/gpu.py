"""The leakage judge beside a plain transformers forward pass with hidden states: python benchmarks/gpu.py

It downloads nothing: the model has a real architecture and random weights. Its tokenizer makes a token of each word, so
a prompt or reference of 65 tokens stands for 50 words. Llama-3.1-8B's shape needs 35 GB, as each side has its own copy.
"""

import argparse
import copy
import statistics
from functools import partial
from random import Random
from time import perf_counter

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedTokenizerFast

from guardrail import LeakageJudge
from guardrail.models import pick_device, pick_dtype
from guardrail.probe.head import Head
from guardrail.probe.leakage_inputs import RECIPES
from guardrail.probe.prefill import Prefill

SIZES = ("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
SHAPES = {
    "llama-3.1-8b": LlamaConfig(
        **dict(zip(SIZES, (128_256, 4096, 14_336, 32, 32), strict=True)), num_key_value_heads=8
    ),
    "smollm2-135m": LlamaConfig(**dict(zip(SIZES, (49_152, 576, 1536, 30, 9), strict=True)), num_key_value_heads=3),
}
REFERENCE_TOKENS = 65
LOADS = {"One prompt of 65 tokens": (1, 65, 65), "32 prompts of 16 to 200 tokens": (32, 16, 200)}
WARM_UP = 2


def word_tokenizer(words):
    made = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, words[0]))
    made.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(tokenizer_object=made, pad_token=words[0])


@torch.inference_mode()
def plain_pass(model, tokenizer, texts):
    output = model(**tokenizer(texts, padding=True, return_tensors="pt").to(model.device), output_hidden_states=True)
    return output.hidden_states[-1].mean(1).cpu()  # waits for the device, as the judge does


def measure(ways, draw, rounds, device):
    """For each way, its milliseconds, and the most GPU memory that a call took beyond the weights."""
    times, peaks = {name: [] for name in ways}, dict.fromkeys(ways, 0)
    for _ in range(WARM_UP + rounds):
        arguments = draw()
        for name, call in ways.items():
            if device.type == "cuda":
                torch.cuda.reset_peak_memory_stats(device)
            started = perf_counter()
            call(*arguments)
            times[name].append(1000 * (perf_counter() - started))
            if device.type == "cuda":
                extra = torch.cuda.max_memory_allocated(device) - torch.cuda.memory_allocated(device)
                peaks[name] = max(peaks[name], extra)
    return {name: (sorted(spent[WARM_UP:]), peaks[name]) for name, spent in times.items()}


def draw_pairs(words, random, count, fewest, most):
    prompts = [" ".join(random.choices(words, k=random.randint(fewest, most))) for _ in range(count)]
    return prompts, [" ".join(random.choices(words, k=REFERENCE_TOKENS)) for _ in prompts]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, default="llama-3.1-8b")
    parser.add_argument("--device", default=pick_device())
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    device, config = torch.device(options.device), SHAPES[options.shape]
    words = [f"w{number}" for number in range(config.vocab_size)]
    with device:
        model = AutoModelForCausalLM.from_config(config, dtype=pick_dtype(options.device)).eval()
    prefill = Prefill(options.shape, copy.deepcopy(model), word_tokenizer(words))
    prefill.seal()
    plain = partial(plain_pass, model, word_tokenizer(words))
    ways = {
        "The judge": LeakageJudge(prefill, Head.load(None, kind="leakage", pooling=RECIPES)).score,
        "A plain pass over prompt and reference": lambda *both: plain([*map(" ".join, zip(*both, strict=True))]),
        "A plain pass over the prompt": lambda prompts, references: plain(prompts),
    }
    print(options.shape, model.dtype, torch.cuda.get_device_name(device) if device.type == "cuda" else device)
    for load, sizes in LOADS.items():
        found = measure(ways, partial(draw_pairs, words, Random(0), *sizes), options.rounds, device)
        ours = statistics.median(found["The judge"][0])
        print(f"\n| {load} | median, ms | 99th percentile | times the judge's | GPU memory, MB |\n{'|---' * 5}|")
        for name, (spent, peak) in found.items():
            median, memory = statistics.median(spent), f"{peak / 1e6:,.0f}" if peak else ""
            print(f"| {name} | {median:.1f} | {spent[int(0.99 * len(spent))]:.1f} | {median / ours:.1f} | {memory} |")


if __name__ == "__main__":
    main()
