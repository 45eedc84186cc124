"""The books that the index benchmarks run on: a manifest with the columns file, title and author."""

import csv
from pathlib import Path

from disguises import WORD

from guardrail import Entry


def read_books(manifest):
    with Path(manifest).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [
        Entry((Path(manifest).parent / row["file"]).read_text("utf-8"), row["title"], row["file"], author=row["author"])
        for row in rows
    ]


def passage(book, words, random):
    """So many words from anywhere in the book."""
    start = random.randrange(len(book.text) - 12 * words)
    found = list(WORD.finditer(book.text, start, start + 12 * words))[1 : words + 1]
    return book.text[found[0].start() : found[-1].end()]
