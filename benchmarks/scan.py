"""Speed, memory and recall of `guardrail scan`, through the real command, beside datasketch.

python benchmarks/scan.py books.csv [speed] [memory] [duplicates]

Every other book is indexed, and the rest are the corpus.
"""

import argparse
import json
import os
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import psutil
from index_books import read_books

from guardrail import Index

SCAN = [Path(sys.executable).with_name("guardrail"), "scan", "--json"]
THRESHOLD = 0.8
PLANTED = 1_000  # of each sort: edited documents and repeated passages

# Its quickest documented use: shared permutations, batched updates, and the index in memory.
DATASKETCH = r"""
import json, re, sys
from datasketch import MinHash, MinHashLSH

def shingles(line):
    words = re.findall(r"\w+", re.sub("['’]", "", json.loads(line)["text"].casefold()))
    return {" ".join(run).encode() for run in zip(*(words[at:] for at in range(5)))}

index = MinHashLSH(threshold=0.8, num_perm=128, weights=json.loads(sys.argv[2]))
with open(sys.argv[1], encoding="utf-8") as lines:
    for number, sketch in enumerate(MinHash.generator(map(shingles, lines), num_perm=128), 1):
        if earlier := index.query(sketch):
            print(number, min(earlier))
        else:
            index.insert(number, sketch)
"""


class Run(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak of all its processes together

    def rate(self, words):
        return f"{words / self.seconds / 1e6:5.2f}M words/s  {words / self.cpu_seconds / 1e6:5.2f}M a CPU second"


def measured(*command, watch_memory=False):
    with TemporaryFile("w+", encoding="utf-8") as output, TemporaryFile("w+") as errors:
        before, started, peak = sum(os.times()[2:4]), time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors)
        while watch_memory and process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
            time.sleep(0.02)
        status = process.wait()
        seconds, cpu_seconds = time.perf_counter() - started, sum(os.times()[2:4]) - before
        output.seek(0), errors.seek(0)
        if status not in (0, 1) or "Traceback" in errors.read():
            errors.seek(0)
            sys.exit(errors.read())
        return Run(output.read(), seconds, cpu_seconds, peak / 1e6)


def best(*command):
    return min((measured(*command) for _ in range(3)), key=lambda run: run.seconds)


def count_words(texts):
    return sum(len(text.split()) for text in texts)


def write_files(folder, texts):
    folder.mkdir()
    for number, text in enumerate(texts):
        (folder / f"{number:05}.txt").write_text(text, encoding="utf-8")
    return folder


def write_records(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), encoding="utf-8")
    return path


def cut_up(texts, random):
    """Documents of 100 to 1,000 words that do not overlap, in a random order."""
    documents = []
    for words in map(str.split, texts):
        at = 0
        while at + (size := random.randint(100, 1_000)) <= len(words):
            documents.append(" ".join(words[at : at + size]))
            at += size
    random.shuffle(documents)
    return documents


def speed(folder, index, indexed, corpus):
    documents = cut_up(corpus, Random(0))
    books = write_files(folder / "books", corpus)
    for name, texts, *arguments in (
        ("books as text files", corpus, books, "--index", index),
        ("  with no index", corpus, books),
        ("  with --duplicates", corpus, books, "--index", index, "--duplicates"),
        ("books that are all indexed", indexed, write_files(folder / "copies", indexed), "--index", index),
        ("short text files", documents, write_files(folder / "short", documents), "--index", index),
        ("short records", documents, write_records(folder / "short.jsonl", documents), "--index", index),
    ):
        words = count_words(texts)
        print(f"{name:28} {len(texts):6,} documents {words:11,} words  {best(*SCAN, *arguments).rate(words)}")


def memory(folder, index, indexed, corpus):
    """The tenfold corpus is the books again with their words shuffled, so that its text is new."""
    random = Random(0)
    shuffled = (" ".join(random.sample(words, len(words))) for _ in range(9) for words in map(str.split, corpus))
    once, tenfold = write_files(folder / "once", corpus), write_files(folder / "tenfold", [*corpus, *shuffled])
    with (whole := folder / "whole.txt").open("wb") as file:
        file.writelines(path.read_bytes() + b"\n" for path in sorted(tenfold.iterdir()))
    words = count_words(corpus)
    for name, path, size in (("1x", once, words), ("10x", tenfold, 10 * words), ("10x in one file", whole, 10 * words)):
        for options in ([], ["--duplicates"]):
            run = measured(*SCAN, path, "--index", index, *options, watch_memory=True)
            print(f"{name:16} {' '.join(options):13} {size:11,} words {run.megabytes:5.0f} MB  {run.rate(size)}")


def jaccard(one, other):
    """Worked out apart from the scan, with plain words."""
    texts = (re.findall(r"\w+", re.sub("['’]", "", text.casefold())) for text in (one, other))
    first, second = ({tuple(words[at : at + 5]) for at in range(len(words) - 4)} for words in texts)
    return len(first & second) / len(first | second)


def edited(text, stock, random):
    """From an exact copy to one that is well under the threshold."""
    words = text.split()
    for _ in range(round(len(words) * random.uniform(0, 0.03))):
        at = random.randrange(len(words))
        words[at : at + random.randint(0, 1)] = random.sample(stock, random.randint(0, 1))
    words = random.choice([words, words[: len(words) * 9 // 10], random.sample(stock, 12) + words])
    return random.choice([str, str.upper])(random.choice([" ", "\n"]).join(words))


def planted(corpus, random):
    """The documents; the edited ones' originals, by line; and the repeated passages' spans, by line."""
    documents = cut_up([text for text in corpus if len(text.split()) > len(text) / 10], random)  # spaced scripts
    stock, originals, passages = " ".join(documents[:50]).split(), {}, {}
    for number in range(PLANTED):
        words, host = documents[PLANTED + number].split(), -1 - number
        passage = " ".join(words[: random.randint(55, 100)])  # a few are not words, such as "*"
        documents[host] += f" {passage}"
        passages[len(documents) - number] = len(documents[host]) - len(passage), len(documents[host])
    for number in range(PLANTED):
        documents.append(edited(documents[number], stock, random))
        originals[len(documents)] = number + 1
    return documents, originals, passages


def duplicates(folder, index, indexed, corpus):
    documents, originals, passages = planted(corpus, Random(0))
    path, words = write_records(folder / "planted.jsonl", documents), count_words(documents)

    def similarity(pair):
        return jaccard(*(documents[line - 1] for line in pair))

    true = {pair for pair in originals.items() if similarity(pair) >= THRESHOLD}
    print(f"{len(documents):,} documents, {words:,} words; {len(true)} of {PLANTED:,} edited copies are near enough")

    def show(name, run, pairs):
        false = sorted(score for pair in pairs - true if (score := similarity(pair)) < THRESHOLD)
        least = f" (least similarity {false[0]:.3f})" if false else ""
        print(f"{name:28} {run.rate(words)}  found {len(pairs & true) / len(true):.1%}  false {len(false)}{least}")

    for name, options in (("scan", []), ("scan --jobs 1", ["--jobs", 1])):
        run = best(*SCAN, path, "--duplicates", *options)
        findings = json.loads(run.output)["findings"]
        show(name, run, {(one["line"], one["source"]["line"]) for one in findings if one["kind"] == "near_duplicate"})
    extra = run.cpu_seconds - best(*SCAN, path, "--jobs", 1).cpu_seconds
    print(f"{'  of which --duplicates':45} {words / extra / 1e6:5.2f}M a CPU second")
    for name, weights in (("datasketch", "[0.5, 0.5]"), ("datasketch, set for recall", "[0.02, 0.98]")):
        run = best(sys.executable, "-c", DATASKETCH, path, weights)
        show(name, run, {tuple(map(int, line.split())) for line in run.output.splitlines()})
    covered = Counter()
    for one in findings:
        if one["kind"] == "repeat" and one["line"] in passages:
            start, end = passages[one["line"]]
            covered[one["line"]] += max(min(end, one["end"]) - max(start, one["start"]), 0) / (end - start)
    found = sum(share >= 0.9 for share in covered.values())
    print(f"repeated passages found, to 90% of their length: {found:,} of {PLANTED:,}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, memory, duplicates)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest")
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    books = read_books(arguments.manifest)
    with TemporaryDirectory() as scratch:
        with Index.open(Path(scratch, "index"), create=True) as catalogue:
            catalogue.add_many(books[::2])
        for name in arguments.parts:
            texts = ([book.text for book in books[first::2]] for first in (0, 1))
            parts[name](Path(scratch), Path(scratch, "index"), *texts)
