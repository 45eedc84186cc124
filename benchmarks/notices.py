"""Accuracy, false alarms and speed of the notice reader, with ScanCode beside it.

    python benchmarks/notices.py NOTICES.jsonl BOOKS [--scancode PYTHON] [--half development|held-out]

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

from guardrail.notices import read_notice

Result = tuple[str, float]  # status, seconds
HALVES = ("development", "held-out")
HOSTILE = (
    "© ",
    "(c) 2020 A ",
    "copyright ",
    "all rights reserved ",
    "no part of this reproduced ",
    "cc by ",
    "版权所有",
)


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
        start = time.perf_counter()
        status = read_notice(text).status
        results.append((status, time.perf_counter() - start))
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


def report_growth() -> None:
    for unit in HOSTILE:
        (_, small), (_, large) = ours([unit * (size // len(unit)) for size in (12_000, 120_000)])
        print(f"{unit!r} repeated: 12,000 characters {1000 * small:.0f} ms, 120,000 characters {1000 * large:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notices", type=Path)
    parser.add_argument("books", type=Path)
    parser.add_argument("--scancode", type=Path)
    parser.add_argument("--half", choices=HALVES)
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.notices.read_bytes().splitlines()]
    rows = [row for row in rows if arguments.half in (None, half_of(row["text"]))]
    texts, labels = [row["text"] for row in rows], [row["status"] for row in rows]
    short = list(pieces(arguments.books, 300))
    long = random.Random(0).sample(list(pieces(arguments.books, 2000)), 200)

    ours(texts + long)  # compiles the patterns; ScanCode's index is loaded before its timing too
    report_accuracy("guardrail", labels, ours(texts))
    report_alarms("guardrail, 300 words", ours(short))
    report_alarms("guardrail, 2,000 words", ours(long))
    if arguments.scancode:
        results = scancode(arguments.scancode, texts + long)
        report_accuracy("ScanCode", labels, results[: len(texts)])
        report_alarms("ScanCode, 2,000 words", results[len(texts) :])
    report_growth()


if __name__ == "__main__":
    main()
