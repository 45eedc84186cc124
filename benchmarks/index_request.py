"""The part of a check that needs no model, in CPU time: python benchmarks/index_request.py books.csv

One book in twelve is left out of the index, to be the unprotected text.
"""

import argparse
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random
from time import process_time

from index_books import passage, read_books

from guardrail import Index, Policy
from guardrail.guard.reader import Reader
from guardrail.guard.request import Request

ROUNDS = 60
FOOTER = "\n\n© 2024 Acme Ltd. All rights reserved. No part of this book may be reproduced without permission."


def milliseconds(action, *arguments):
    started = process_time()
    action(*arguments)
    return 1000 * (process_time() - started)


def resident():
    """Megabytes that are the process's own, and that are mapped from files. Linux only."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return [int(status[name].split()[0]) / 1000 for name in ("RssAnon", "RssFile")]


def first_request(folder, request, warm):
    """For a new process."""
    before, reader = resident(), Reader(Index.open(folder), Policy())
    line = f"warm-up {milliseconds(reader.warm_up):.0f} ms, then " if warm else ""
    line += f"first request {milliseconds(reader.case, request):.1f} ms"
    own, mapped = (now - then for now, then in zip(resident(), before, strict=True))
    return f"{line}; {own:.0f} MB of its own and {mapped:.0f} MB mapped"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    books, random = read_books(parser.parse_args().manifest), Random(1)
    left_out = books[3::12]
    indexed = [book for book in books if book not in left_out]
    others, own = ([book for book in part if book.text.count(" the ") > 2000] for part in (left_out, indexed))

    def request(source, chunks, words, footer=""):
        question = f"Who first mentions “{passage(random.choice(others), 3, random)}”?"
        return Request.of(question, [passage(random.choice(source), words, random) + footer for _ in range(chunks)])

    ways = {
        "5 chunks of 400 words, not indexed": (others, 5, 400),
        "The same, each with a notice": (others, 5, 400, FOOTER),
        "5 chunks of 400 words, indexed": (own, 5, 400),
        "20 chunks of 100 words, indexed": (own, 20, 100),
        "50 chunks of 400 words, indexed": (own, 50, 400),
        "One text of 10,000 words, not indexed": (others, 1, 10_000),
        "One text of 10,000 words, indexed": (own, 1, 10_000),
    }
    with tempfile.TemporaryDirectory() as folder, Index.open(folder, create=True) as index:
        index.add_many(indexed)
        reader = Reader(index, Policy())
        reader.warm_up()
        print("| A question and | New, ms | Seen before, ms |\n|---|---|---|")
        for name, shape in ways.items():
            requests = [request(*shape) for _ in range(ROUNDS)]
            new, seen = (statistics.median(milliseconds(reader.case, one) for one in requests) for _ in range(2))
            print(f"| {name} | {new:.1f} | {seen:.2f} |")
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            for warm in (False, True):
                print("A new process:", pool.submit(first_request, folder, request(own, 5, 400), warm).result())


if __name__ == "__main__":
    main()
