"""How many disguised copies the index finds, and how often it matches text that it does not hold.

python benchmarks/index_recall.py books.csv [--vectors FOLDER]

Every book is indexed. Passages come from every second book; settings were chosen on the others (--validation).
"""

import argparse
import tempfile
import time
from random import Random

from disguises import DISGUISES, REWORDINGS
from index_books import passage, read_books

from guardrail import Index

LONG = 25  # words in a match that counts


def recall(index, books, disguises, count, reworded=False):
    print(f"\n| 60-word copies, {count:,} each | found | text covered | time |\n|---|---|---|---|")
    for name, disguise in disguises.items():
        random, found, covered, started = Random(name), 0, 0, time.perf_counter()
        for book in random.choices(books, k=count):
            text = disguise(passage(book, 60, random), random)
            own = [match for match in index.search(text, reworded) if match.work.source == book.source]
            found += any(match.words >= LONG for match in own)
            covered += len({at for match in own for at in range(match.start, match.end)}) / len(text)
        each = (time.perf_counter() - started) / count
        print(f"| {name} | {found / count:.2%} | {covered / count:.1%} | {each * 1e3:.1f} ms |", flush=True)


def false_matches(index, books, count, reworded=False):
    """A passage's own book is left out of its matches, so it meets all the others."""
    random, longest = Random(0), []
    for book in random.choices(books, k=count):
        matches = index.search(passage(book, 300, random), reworded)
        longest.append(max((match.words for match in matches if match.work.source != book.source), default=0))
    long, any_match = sum(words >= LONG for words in longest), sum(map(bool, longest))
    print(f"\nOf {count:,} 300-word texts, {long} match another book for {LONG} words and {any_match} for any length.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest")
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--copies", type=int, default=2000)
    parser.add_argument("--texts", type=int, default=20_000)
    parser.add_argument("--vectors", metavar="FOLDER", help="measure reworded search; the index is kept in this folder")
    parser.add_argument("--books", type=int, help="index only the first so many books, taken in a shuffled order")
    arguments = parser.parse_args()

    books = read_books(arguments.manifest)
    asked = books[0 if arguments.validation else 1 :: 2]
    Random(0).shuffle(books)
    books = books[: arguments.books]
    asked = [book for book in asked if book in books]
    with tempfile.TemporaryDirectory() as folder, Index.open(arguments.vectors or folder, create=True) as index:
        words = sum(added.work.words for added in index.add_many(books))
        print(f"{len(books)} books, {words:,} words; passages from {len(asked)} of them")
        if arguments.vectors:
            started, fresh = time.perf_counter(), not index.embedded
            index.embed()
            if fresh:
                print(f"Embedding took {time.perf_counter() - started:.0f} s")
            print("\nWithout vectors")
            recall(index, asked, REWORDINGS, arguments.copies)
            print("\nWith vectors")
        recall(index, asked, REWORDINGS if arguments.vectors else DISGUISES, arguments.copies, bool(arguments.vectors))
        false_matches(index, asked, arguments.texts, bool(arguments.vectors))


if __name__ == "__main__":
    main()
