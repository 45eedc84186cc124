"""Build time, scan time and size beside infini-gram.

python benchmarks/index_speed.py books.csv [--peer PYTHON]

PYTHON needs `pip install infini-gram numpy transformers`. Both index the same books and scan the same texts.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from index_books import open_seconds, passage, read_books, scan_seconds, seconds, size, split_books

from guardrail import Index

PEER_TEXTS = 15


def run(*command):
    subprocess.run([str(part) for part in command], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def build_ours(folder, books):
    (folder / "books").mkdir()
    for number, book in enumerate(books):
        (folder / "books" / f"{number}.txt").write_text(book.text, "utf-8")
    command = Path(sys.executable).with_name("guardrail")
    return seconds(run, command, "index", "add", folder / "ours", folder / "books", "--no-vectors")


def build_peer(python, folder, books):
    (folder / "lines").mkdir()
    (folder / "lines" / "books.jsonl").write_text("".join(json.dumps({"text": book.text}) + "\n" for book in books))
    options = {"data_dir": folder / "lines", "save_dir": folder / "peer", "tokenizer": "gpt2", "mem": 8}
    options["ulimit"] = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    return seconds(run, python, "-m", "infini_gram.indexing", *(f"--{name}={value}" for name, value in options.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest")
    parser.add_argument("--peer", default=sys.executable, metavar="PYTHON")
    arguments = parser.parse_args()

    books, texts = split_books(read_books(arguments.manifest))
    random = Random(1)
    copies = [passage(book, 2000, random) for book in books]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours, theirs = build_ours(folder, books), build_peer(arguments.peer, folder, books)
        with Index.open(folder / "ours") as index:
            words = sum(work.words for work in index.works())
        print(f"{len(books)} books, {words:,} words")
        print(f"Build, whole process: {ours:.2f} s; infini-gram {theirs:.2f} s; {theirs / ours:.1f} times")
        print(f"Fingerprints: {size(folder / 'ours', '*.fingerprints') / words:.2f} bytes a word")
        print(f"Database, with the text: {size(folder / 'ours', '*.sqlite') / words:.2f} bytes a word")
        print(f"infini-gram, with its tokens: {size(folder / 'peer', '*') / words:.2f} bytes a word")
        print(f"Open: {statistics.median(open_seconds(folder / 'ours') for _ in range(5)) * 1e3:.2f} ms")
        for label, scanned in (("from other books", texts), ("copied whole", copies)):
            [scan] = scan_seconds([folder / "ours"], scanned)
            print(f"Scan of 2,000 words {label}: {scan * 1e3:.2f} ms")
            command = [arguments.peer, Path(__file__).with_name("index_peer.py"), folder / "peer"]
            answer = subprocess.run(
                command, input=json.dumps(scanned[:PEER_TEXTS]).encode(), capture_output=True, check=True
            )
            for way, taken in json.loads(answer.stdout).items():
                print(f"  infini-gram, {way}: {taken * 1e3:.0f} ms; {taken / scan:.0f} times", flush=True)


if __name__ == "__main__":
    main()
