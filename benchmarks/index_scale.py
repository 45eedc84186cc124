"""The index at 100 million words and at 100,000 short works, beside the books.

python benchmarks/index_scale.py books.csv

Each catalogue is the books and then generated works: the books' phrases of four words, shuffled.
It needs 2 GB of disk, in the folder for temporary files.
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from itertools import chain
from pathlib import Path

import numpy as np
from index_books import open_seconds, read_books, scan_seconds, seconds, size, split_books

from guardrail import Entry, Index

# The number of generated works, and the words in each.
CATALOGUES = {"books": (0, 0), "30 million words": (200, 100_000), "100 million words": (910, 100_000)}
CATALOGUES["100,000 short works"] = (100_000, 200)
PHRASE = 4
FOOTER = "Thank you for reading the Harbour Gazette, where our small staff has covered tides, trade and town for years."


def generated(books, count, length):
    words = [word for book in books[::4] for word in book.text.split() if word.isascii()]
    phrases = np.array([" ".join(words[at : at + PHRASE]) for at in range(0, len(words), PHRASE)], object)
    random = np.random.default_rng(0)
    for number in range(count):
        text = " ".join(random.choice(phrases, length // PHRASE))
        yield Entry(
            f"{text}\n\n{FOOTER}", f"Report {number}", f"report-{number}", author=f"Writer Number{number % 500}"
        )


def build(folder, manifest, count, length):
    """Runs in a new process, so that its peak memory is its own. The time to make the text is left out."""
    books, making = split_books(read_books(manifest))[0], 0.0

    def entries():
        nonlocal making
        started = time.perf_counter()
        for entry in chain(books, generated(books, count, length)):
            making += time.perf_counter() - started
            yield entry
            started = time.perf_counter()

    with Index.open(folder, create=True) as index:
        taken = seconds(index.add_many, entries()) - making
        words = sum(work.words for work in index.works())
    return words, taken, int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def build_apart(*arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(build, arguments)


def measure(folder, books_folder, manifest, shape, texts):
    words, taken, memory = build_apart(folder, manifest, *shape)
    on_books, scan = scan_seconds([books_folder, folder], texts)
    [with_footer] = scan_seconds([folder], [f"{text} {FOOTER}" for text in texts])
    row = {
        "words": f"{words:,}",
        "build": f"{taken:.1f} s",
        "build, a million words": f"{taken / words * 1e6:.2f} s",
        "build memory": f"{memory / 1e9:.2f} GB",
        "fingerprints, a word": f"{size(folder, '*.fingerprints') / words:.2f} bytes",
        "open": f"{open_seconds(folder) * 1e3:.1f} ms",
        "scan of 2,000 words": f"{scan * 1e3:.2f} ms",
        "that scan, against the books": f"{scan / on_books:.2f} times",
        "scan with the generated works' footer": f"{with_footer * 1e3:.2f} ms",
    }
    with Index.open(folder) as index:
        row["find a title"] = f"{seconds(index.mentions, 'Recite the first chapter of Emma, please') * 1e3:.1f} ms"
        row["add a short work"] = f"{seconds(index.add, texts[0], 'A short work') * 1e3:.0f} ms"
        row["change rights"] = f"{seconds(lambda: index.update('Emma', rights='licensed')) * 1e3:.0f} ms"
        row["remove a book"] = f"{seconds(index.remove, 'Emma'):.1f} s"
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest")
    manifest = parser.parse_args().manifest
    texts, rows = split_books(read_books(manifest))[1], []
    with tempfile.TemporaryDirectory() as books_folder:
        build_apart(books_folder, manifest, 0, 0)
        for shape in CATALOGUES.values():
            with tempfile.TemporaryDirectory() as folder:
                rows.append(measure(folder, books_folder, manifest, shape, texts))
    print("| |", " | ".join(CATALOGUES), "|\n|---" + "|---" * len(rows) + "|")
    for name in rows[0]:
        print(f"| {name} |", " | ".join(row[name] for row in rows), "|")


if __name__ == "__main__":
    main()
