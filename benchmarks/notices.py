"""Accuracy, false alarms and speed of the notice reader, with ScanCode beside it.

    python benchmarks/notices.py NOTICES.jsonl BOOKS [--scancode PYTHON]
    python benchmarks/notices.py --repeats

NOTICES.jsonl has the fields `text` and `status`. BOOKS is a folder of .txt files. PYTHON is the interpreter of an
environment that has scancode-toolkit.
"""

import argparse
import hashlib
import json
import random
import re
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from guardrail.errors import InputError
from guardrail.notices import read_notice

Result = tuple[str, float]  # status, seconds
HALVES = ("development", "held-out")
REPEATED = ("word ", "&amp;", "all rights reserved ", "版权所有", "© ", "gpl ", "copy\n", "gpl " + "word " * 10)
SAMPLED_PIECES = 500  # ScanCode is too slow for all of them


def half_of(text: str) -> str:
    return HALVES[hashlib.sha256(text.encode()).digest()[0] % 2]


def pieces(books: Path, words: int) -> Iterator[str]:
    """Consecutive pieces with their line breaks kept. Two Chinese characters count as a word."""
    for book in sorted(books.glob("*.txt")):
        text = book.read_text(encoding="utf-8")
        starts = [word.start() for word in re.finditer(r"[\u4e00-\u9fff]{1,2}|[^\s\u4e00-\u9fff]+", text)][::words]
        yield from (text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True))


def ours(texts: list[str]) -> list[Result]:
    results = []
    for text in texts:
        start = time.process_time()
        status = read_notice(text).status
        results.append((status, time.process_time() - start))
    return results


def scancode(python: Path, texts: list[str]) -> list[Result]:
    script = Path(__file__).with_name("notices_scancode.py")
    output = subprocess.run([python, script], input=json.dumps(texts), stdout=subprocess.PIPE, text=True, check=True)
    return [(status, seconds) for status, seconds in json.loads(output.stdout)]


def timing(results: list[Result]) -> str:
    times = sorted(1000 * seconds for _, seconds in results)
    return f"median {statistics.median(times):.3f} ms, 99th percentile {times[int(len(times) * 0.99)]:.3f} ms"


def report_accuracy(name: str, labels: list[str], results: list[Result]) -> None:
    wrong = Counter(
        f"{label} as {status}" for label, (status, _) in zip(labels, results, strict=True) if label != status
    )
    right = len(labels) - wrong.total()
    print(f"{name}: {right} of {len(labels)} right ({right / len(labels):.1%}); {timing(results)}; {dict(wrong)}")


def report_alarms(name: str, results: list[Result]) -> None:
    alarms = sum(status != "none" for status, _ in results)
    print(f"{name}: {alarms} of {len(results)} read as a notice ({alarms / len(results):.3%}); {timing(results)}")


def report_halves(name: str, texts: list[str], labels: list[str], results: list[Result]) -> None:
    report_accuracy(name, labels, results)
    for half in HALVES:
        rows = [row for row, text in enumerate(texts) if half_of(text) == half]
        report_accuracy(f"  {half} half", [labels[row] for row in rows], [results[row] for row in rows])


def cost(text: str) -> str:
    start, outcome = time.process_time(), "read"
    try:
        read_notice(text)
    except InputError:
        outcome = "refused"
    return f"{len(text):,} characters {outcome} in {time.process_time() - start:.2f} s"


def report_growth(units: list[str]) -> None:
    for unit in units:
        read_notice(unit * 100)
        costs = [cost(unit * (size // len(unit))) for size in (80_000, 1_000_000, 10_000_000)]
        print(f"{unit[:20]!r} repeated: {'; '.join(costs)}", flush=True)


def compare(notices: Path, books: Path, scancode_python: Path | None) -> None:
    rows = [json.loads(line) for line in notices.read_bytes().splitlines()]
    texts, labels = [row["text"] for row in rows], [row["status"] for row in rows]
    prose = list(pieces(books, 300))
    sample = random.Random(0).sample(prose, min(SAMPLED_PIECES, len(prose)))

    ours(texts + sample)  # compiles the patterns; ScanCode's index is loaded before its timing too
    report_halves("guardrail", texts, labels, ours(texts))
    report_alarms("guardrail, all pieces", ours(prose))
    report_alarms("guardrail, sampled pieces", ours(sample))
    if scancode_python:
        results = scancode(scancode_python, texts + sample)
        report_halves("ScanCode", texts, labels, results[: len(texts)])
        report_alarms("ScanCode, sampled pieces", results[len(texts) :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notices", type=Path, nargs="?")
    parser.add_argument("books", type=Path, nargs="?")
    parser.add_argument("--scancode", type=Path)
    parser.add_argument("--repeats", nargs="*", metavar="PHRASE", help="time texts made of one repeated phrase")
    arguments = parser.parse_args()
    if arguments.repeats is not None:
        report_growth(arguments.repeats or list(REPEATED))
    elif arguments.books:
        compare(arguments.notices, arguments.books, arguments.scancode)
    else:
        parser.error("give NOTICES.jsonl and BOOKS, or --repeats")


if __name__ == "__main__":
    main()
