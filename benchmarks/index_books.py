"""The books that the index benchmarks run on: a manifest with the columns file, title and author."""

import csv
import statistics
import subprocess
import sys
import time
from pathlib import Path
from random import Random

from disguises import WORD

from guardrail import Entry, Index


def read_books(manifest):
    with Path(manifest).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [
        Entry((Path(manifest).parent / row["file"]).read_text("utf-8"), row["title"], row["file"], author=row["author"])
        for row in rows
    ]


def passage(book, words, random):
    """So many words from anywhere in the book."""
    room = max(12 * words, 200)
    start = random.randrange(len(book.text) - room)
    found = list(WORD.finditer(book.text, start, start + room))[1 : words + 1]
    return book.text[found[0].start() : found[-1].end()]


def split_books(books):
    """The books to index, and 2,000-word texts to scan from the five that are left out."""
    left_out, random = books[3::18], Random(0)
    return [book for book in books if book not in left_out], [passage(book, 2000, random) for book in left_out * 40]


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def scan_seconds(folders, texts):
    """The median for each index, once its files are mapped. They take turns, so that noise hits all alike."""
    indexes = [Index.open(folder) for folder in folders]
    for _ in range(2):
        taken = [[seconds(index.search, text) for index in indexes] for text in texts]
    return [statistics.median(column) for column in zip(*taken, strict=True)]


def open_seconds(folder):
    """In a new process, after imports: to open the index and map its fingerprints."""
    code = (
        "from guardrail import Index; import sys, time; t = time.perf_counter(); Index.open(sys.argv[1]).collection()"
    )
    return float(subprocess.check_output([sys.executable, "-c", code + "; print(time.perf_counter() - t)", folder]))


def size(folder, pattern):
    return sum(file.stat().st_size for file in Path(folder).rglob(pattern))
