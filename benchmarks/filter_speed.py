"""What the output filter costs: python benchmarks/filter_speed.py books.csv

Every second book is indexed. Clean answers come from the others, and a chunk is four characters, about one token.
"""

import argparse
import statistics
import tempfile
from random import Random
from time import perf_counter

from index_books import passage, read_books

from guardrail import Guard, Index, Passage

CHUNK = 4
SIZES = (100, 1_000, 10_000, 100_000)


def streamed(guard, decision, answer):
    """Microseconds for each chunk, and how many words were held back after it."""
    output, times, held, waiting = guard.output_filter(decision), [], [], ""
    for at in range(0, len(answer), CHUNK):
        chunk, started = answer[at : at + CHUNK], perf_counter()
        safe = output.feed(chunk)
        times.append(1e6 * (perf_counter() - started))
        waiting = "" if output.cuts else (waiting + chunk)[len(safe) :]
        held.append(len(waiting.split()))
    return times, held


def batch_rate(guard, decision, answer, words):
    started = perf_counter()
    guard.filter(answer, decision)
    return words / (perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    books, random = read_books(parser.parse_args().manifest), Random(0)
    indexed = [book for book in books[::2] if book.text.count(" the ") > 500]
    others = [book for book in books[1::2] if book.text.count(" the ") > 500]
    with tempfile.TemporaryDirectory() as folder, Index.open(f"{folder}/index", create=True) as index:
        index.add_many(books[::2])
        guard = Guard.load(index, lazy=True)
        context = [Passage(passage(book, 400, random), {"guardrail_rights": "restricted"}) for book in others[:5]]
        decision = guard.check("", context, user="someone")
        print("| answer | words | µs a chunk: mean | 99th percentile | over one word held | batch, words/s |")
        print("|---|---|---|---|---|---|")
        for name, source, piece in (("clean", others[5:], 100), ("all copied", indexed, 1000)):
            for words in SIZES:
                size = min(piece, words)
                answers = [
                    " ".join(passage(random.choice(source), size, random) for _ in range(words // size))
                    for _ in range(max(20_000 // words, 1))
                ]
                runs = [streamed(guard, decision, answer) for answer in answers]
                times, held = ([value for run in runs for value in run[column]] for column in (0, 1))
                rate = statistics.median(batch_rate(guard, decision, answer, words) for answer in answers * 3)
                late = f"{sum(count > 1 for count in held) / len(held):.2%}" if name == "clean" else ""
                worst = statistics.quantiles(times, n=100)[-1]
                print(f"| {name} | {words:,} | {statistics.mean(times):.1f} | {worst:.0f} | {late} | {rate:,.0f} |")


if __name__ == "__main__":
    main()
