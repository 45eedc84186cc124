"""A whole `Guard.check` beside ISACL's recipe: python benchmarks/check_speed.py books.csv

Every second book is indexed. No query or passage is used twice, so nothing comes from a cache.
"""

import argparse
import statistics
import tempfile
from random import Random
from time import perf_counter

from index_books import passage, read_books
from leakage_speed import papers_recipe

from guardrail import Guard, Index

ROUNDS = 40
QUESTIONS = ("Why does {} matter in this chapter?", "What does the narrator say about {}?", "Who first mentions {}?")


def question(books, random):
    return random.choice(QUESTIONS).format(f"“{' '.join(passage(random.choice(books), 3, random).split())}”")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    books, random = read_books(parser.parse_args().manifest), Random(1)
    indexed, others = ([book for book in half if book.text.count(" the ") > 1000] for half in (books[::2], books[1::2]))
    with tempfile.TemporaryDirectory() as folder, Index.open(f"{folder}/index", create=True) as index:
        index.add_many(books[::2])
        guard, recipe = Guard.load(index), papers_recipe()

        def asked(source, chunks):
            return lambda: (
                question(others, random),
                [passage(random.choice(source), 400, random) for _ in range(chunks)],
            )

        ways = {
            "ISACL's recipe, 50-word prompt": (
                recipe,
                lambda: [passage(random.choice(indexed), 50, random) for _ in "ab"],
            ),
            "A question, 2,000 unprotected words": (guard.check, asked(others, 5)),
            "A question, 20,000 unprotected words": (guard.check, asked(others, 50)),
            "A question, 2,000 protected words": (guard.check, asked(indexed, 5)),
            "A question, 20,000 protected words": (guard.check, asked(indexed, 50)),
            "50 words of an indexed work": (guard.check, lambda: [passage(random.choice(indexed), 50, random)]),
        }
        times = {name: [] for name in ways}
        for _ in range(ROUNDS):
            for name, (call, make) in ways.items():
                arguments, started = make(), perf_counter()
                call(*arguments)
                times[name].append(1000 * (perf_counter() - started))
    baseline = statistics.median(next(iter(times.values())))
    print("| | median, ms | 90th percentile | times as fast |\n|---|---|---|---|")
    for name, spent in times.items():
        median = statistics.median(spent)
        print(f"| {name} | {median:.1f} | {statistics.quantiles(spent, n=10)[-1]:.1f} | {baseline / median:.1f} |")


if __name__ == "__main__":
    main()
