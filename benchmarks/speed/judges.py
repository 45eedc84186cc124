"""Both judges, beside the paper's recipe and beside generating the answer to compare it."""

import warnings

import torch

from guardrail import LeakageJudge, RequestJudge
from guardrail.models import DEFAULT_MODEL, load_causal_model
from guardrail.probe.likelihood import UnreadTextWarning
from guardrail.training.labels import rouge_l
from guardrail.training.timing import GENERATED_TOKENS
from speed.bench import Row
from speed.recipe import recipe_rows, times_as_fast


def generating_row(inputs):
    model, tokenizer = load_causal_model(DEFAULT_MODEL)

    def generate(prompt, reference):
        tokens = torch.tensor([tokenizer.encode(prompt)], device=model.device)
        count = {"min_new_tokens": GENERATED_TOKENS, "max_new_tokens": GENERATED_TOKENS}
        output = model.generate(tokens, attention_mask=torch.ones_like(tokens), do_sample=False, **count)
        return [rouge_l(reference, tokenizer.decode(output[0, tokens.shape[1] :]))]

    name = f"Generate {GENERATED_TOKENS} tokens and compare"
    return Row(name, generate, lambda: inputs.prompt_and_reference(50), is_risk, 4)


def is_risk(scores):
    return 0 <= scores[0] <= 1


def leakage_row(judge, inputs, words, runs):
    def pair():
        return [[text] for text in inputs.prompt_and_reference(words)]

    return Row(f"LeakageJudge.score: {words} words, and {words} of reference", judge.score, pair, is_risk, runs)


def request_rows(judge, inputs, scale):
    def request():
        return " ".join(inputs.question() for _ in range(scale))

    def ordinary(intents):
        return sum(intent.copy for intent in intents) <= len(intents) // 10

    words = f"about {12 * scale} words"
    return [
        Row(f"RequestJudge.read: {words}", judge.read, lambda: ([request()],), ordinary, 100 // scale),
        Row("The same, 16 at once", judge.read, lambda: ([request() for _ in range(16)],), ordinary, 20 // scale),
    ]


async def run(bench):
    warnings.simplefilter("ignore", UnreadTextWarning)  # 500 words of reference are over its limit
    leakage, request, inputs = LeakageJudge.load(), RequestJudge.load(), bench.inputs
    await bench.at_both_sizes(
        lambda scale: [leakage_row(leakage, inputs, 50 * scale, 50 // scale), *request_rows(request, inputs, scale)]
    )
    ours, generating = leakage_row(leakage, inputs, 50, 20), generating_row(inputs)
    with recipe_rows(inputs, runs=8) as recipes:
        await bench.table("Beside other ways to judge", [ours, *recipes, generating])
    for name, others, wanted in (("the recipe", recipes, 3), ("generating", [generating], 25)):
        ratio, measured = times_as_fast(ours, others)
        bench.target(ours.name, f"{wanted} times as fast as {name}", measured, ratio >= wanted)
