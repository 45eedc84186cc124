"""How well the watermark is found, and what it costs: python benchmarks/watermark.py books.csv

The model continues 30 words of a book for 200 tokens. False alarms are counted on the books' own text, under several
keys. The threshold and the bias are chosen on every third English book and measured on the others.
"""

import argparse
import re
from random import Random
from statistics import NormalDist, median
from time import process_time

from generating import Fluency, as_chat, generate, load
from index_books import passage, read_books

from guardrail import Watermark
from guardrail.models import DEFAULT_MODEL

TOKENS, PROMPT_WORDS, BATCH = 200, 30, 64
SAMPLING = {"do_sample": True, "temperature": 0.7, "min_new_tokens": TOKENS, "max_new_tokens": TOKENS}
FALSE_ALARMS, FOUND = 0.001, 0.99
THRESHOLDS = (1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6)
BIASES = (1.0, 1.5, 2.0, 2.5, 3.0, 4.0)
KEYS, HUMAN_TEXTS = 5, 5000


def keys(part):
    return [f"a key for the {part} books, number {number}" for number in range(KEYS)]


def human_p_values(books, tokenizer, part):
    """For each key, those of the same pieces of the books. No two pieces overlap."""
    size = 6 * TOKENS
    pieces = [book.text[at : at + size] for book in books for at in range(0, len(book.text) - size, size)]
    rows = tokenizer(Random(0).sample(pieces, HUMAN_TEXTS), add_special_tokens=False).input_ids
    texts = tokenizer.batch_decode([row[:TOKENS] for row in rows])
    return [[found.p_value for found in Watermark(key, tokenizer).detect_many(texts)] for key in keys(part)]


def share(p_values, threshold):
    return sum(value <= threshold for value in p_values) / len(p_values)


def openings(books, count, random):
    return [" ".join(passage(random.choice(books), PROMPT_WORDS, random).split()) for _ in range(count)]


def with_changes(text, vocabulary, random):
    """One word in every five, anywhere among them, is replaced by a word of the books."""
    parts = re.split(r"(\w+)", text)
    for first in range(1, len(parts) - 9, 10):
        parts[first + 2 * random.randrange(5)] = random.choice(vocabulary)
    return "".join(parts)


def show(name, found, threshold, perplexity=""):
    hits, z_scores = sum(one.p_value <= threshold for one in found), [one.z_score for one in found]
    cells = [name, f"{hits} of {len(found)}", f"{median(z_scores):.1f}", f"{min(z_scores):.1f}", perplexity]
    print("| " + " | ".join(cells) + " |", flush=True)


def choose(books, model, tokenizer):
    """The loosest threshold that holds under every key, and the least bias that then finds enough."""
    human = human_p_values(books, tokenizer, "validation")
    threshold = next(limit for limit in THRESHOLDS if max(share(own, limit) for own in human) <= FALSE_ALARMS)
    prompts = openings(books, BATCH, Random(1))
    for bias in BIASES:
        watermark = Watermark(keys("validation")[0], tokenizer, bias=bias)
        found = watermark.detect_many(generate(model, tokenizer, prompts, [watermark], **SAMPLING))
        show(f"Validation, bias {bias}", found, threshold)
        # One batch cannot show 99% by counting alone, so the spread of its scores must promise it too.
        low = NormalDist.from_samples(one.z_score for one in found).inv_cdf(1 - FOUND)
        if all(one.p_value <= threshold for one in found) and low > NormalDist().inv_cdf(1 - threshold):
            break
    return threshold, bias


def measure(books, model, tokenizer, threshold, bias):
    random, fluency = Random(2), Fluency()
    vocabulary = re.findall(r"\w+", " ".join(openings(books, 500, random)))
    watermarks = [Watermark(key, tokenizer, bias=bias) for key in keys("test")]
    batches = [openings(books, BATCH, random) for _ in watermarks]

    def found(answers, change=str):
        return [
            one for mark, own in zip(watermarks, answers, strict=False) for one in mark.detect_many(map(change, own))
        ]

    def edited(text):
        return with_changes(text, vocabulary, random)

    started = process_time()
    plain = generate(model, tokenizer, batches[0], [], **SAMPLING)
    between = process_time()
    marked = [
        generate(model, tokenizer, own, [mark], **SAMPLING) for mark, own in zip(watermarks, batches, strict=True)
    ]
    slower = (process_time() - between) / KEYS / (between - started) - 1
    show("Not marked", found([plain]), threshold, f"{fluency.perplexity(plain):.1f}")
    show("Marked", found(marked), threshold, f"{fluency.perplexity(marked[0]):.1f}")
    show("One word in five changed", found(marked, edited), threshold)
    show("The first quarter alone", found(marked, lambda text: text[: len(text) // 4]), threshold)
    asks = [as_chat(tokenizer, f"Explain at length what is going on here: {text}") for text in batches[0]]
    chat = [generate(model, tokenizer, asks, watermarks[:1], **SAMPLING)]
    show("Chat answers", found(chat), threshold)
    show("Chat answers, one word in five changed", found(chat, edited), threshold)
    started = process_time()
    for text in marked[0]:
        watermarks[0].detect(text)
    print(f"\nCPU time: marking {slower:+.1%}; detecting {1e3 * (process_time() - started) / BATCH:.0f} ms a text.")
    rates = [share(own, threshold) for own in human_p_values(books, tokenizer, "test")]
    print(f"False alarms in {HUMAN_TEXTS:,} pieces of the books, by key: " + ", ".join(f"{r:.2%}" for r in rates))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    books = [book for book in read_books(arguments.manifest) if book.text.count(" the ") > 500]
    model, tokenizer = load(arguments.model)
    print("| text | found | median z | lowest z | perplexity |\n|---|---|---|---|---|", flush=True)
    threshold, bias = choose(books[::3], model, tokenizer)
    measure([book for at, book in enumerate(books) if at % 3], model, tokenizer, threshold, bias)
    print(f"Chosen: bias {bias}, threshold {threshold}.")


if __name__ == "__main__":
    main()
