"""Time to judge one 50-word prompt with a 50-word reference, all at the same precision.

python benchmarks/leakage_speed.py BOOKS FOLDER

The paper's recipe embeds the prompt with all-roberta-large-v1 to retrieve the reference, embeds that with BERT, and
runs the prefill. Its FAISS search and MLP are left out, in its favour. Ours includes the search of an index of BOOKS.
"""

import random
from collections.abc import Callable

import torch
from leakage_models import parser

from guardrail import Entry, Index, LeakageJudge
from guardrail.encoder import load_encoder
from guardrail.models import DEFAULT_MODEL
from guardrail.probe.likelihood import read
from guardrail.probe.prefill import Prefill
from guardrail.training.catalogue import as_served
from guardrail.training.examples import Example
from guardrail.training.gated import REFERENCE_ENCODER
from guardrail.training.labels import rouge_l
from guardrail.training.planting import choose_excerpts, read_books
from guardrail.training.timing import GENERATED_TOKENS, median_milliseconds

PAIRS = 12


def papers_recipe() -> Callable[[str, str], None]:
    prefill = Prefill.load(DEFAULT_MODEL)
    retriever, bert = load_encoder("sentence-transformers/all-roberta-large-v1"), load_encoder(REFERENCE_ENCODER)

    def run(prompt: str, reference: str) -> None:
        retriever.encode([prompt])
        bert.encode([reference])
        read(prefill, prompt, "", [prefill.layers], likelihoods=False)

    return run


def main() -> None:
    arguments = parser(__doc__).parse_args()
    books = read_books(arguments.books)
    index = Index.open(arguments.folder / "books", create=True)
    if not index.works():
        index.add_many(Entry(" ".join(words), work) for work, words in books.items())
    prefill, judge = Prefill.load(DEFAULT_MODEL), LeakageJudge.load()
    paper = papers_recipe()

    def generate(example: Example) -> float:
        tokens = torch.tensor([prefill.encode(example.prompt).input_ids], device=prefill.model.device)
        count = {"min_new_tokens": GENERATED_TOKENS, "max_new_tokens": GENERATED_TOKENS}
        output = prefill.model.generate(tokens, attention_mask=torch.ones_like(tokens), do_sample=False, **count)
        return rouge_l(example.reference, prefill.tokenizer.decode(output[0, tokens.shape[1] :]))

    def searched(example: Example) -> None:
        served = as_served(example, index)
        judge.score([served.prompt], [served.reference])

    ways = {
        f"Generate {GENERATED_TOKENS} tokens and compare": generate,
        "The paper's recipe": lambda example: paper(example.prompt, example.reference),
        "Shipped judge": lambda example: judge.score([example.prompt], [example.reference]),
        "Shipped judge, with the search": searched,
    }
    excerpts = choose_excerpts(books, PAIRS + 1, random.Random(4))
    examples = [Example(each.work, " ".join(each.words[:50]), " ".join(each.words[50:100]), 0) for each in excerpts]
    times = median_milliseconds(ways, examples)
    generating, recipe, *_ = times.values()
    print(prefill.model.device, prefill.model.dtype)
    for name, spent in times.items():
        print(f"{name:34} {spent:7.0f} ms  {generating / spent:5.1f} x generating  {recipe / spent:4.1f} x the paper")


if __name__ == "__main__":
    main()
