"""How much of a text survives being read from a PDF, beside plain pypdfium2, and how fast each format is read.

python benchmarks/files.py [--pair BOOK.pdf BOOK.txt]... [--typeset BOOK.txt...] [--speed BOOK.txt]

`intact` is the share of the clean text's 25-word runs that are unbroken, ignoring case and punctuation. `found` is the
share of its 60-word passages of which an index of the PDF finds 50 words in one match. `--typeset` first sets the start
of a text as a PDF with running heads, page numbers, footnotes and hyphens. `--speed` writes a text in every format.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

import pypdfium2 as pdfium
from files_writing import typeset, write_formats

from guardrail import Index
from guardrail.files import read_text

RUN = 25
PASSAGE, FOUND_WORDS = 60, 50
SPEED_WORDS = 100_000, 1_000_000
TYPESET_WORDS = 40_000


def runs(text: str) -> list[tuple[str, ...]]:
    words = re.findall(r"[^\W_]+", text.casefold())
    return [tuple(words[at : at + RUN]) for at in range(len(words) - RUN + 1)]


def plain(path: Path) -> str:
    return "\n".join(page.get_textpage().get_text_range() for page in pdfium.PdfDocument(path))


READERS: dict[str, Callable[[Path], str]] = {
    "pypdfium2": plain,
    "pypdfium2, hyphen marks removed": lambda path: plain(path).replace("\ufffe", ""),
    "guardrail": read_text,
}


def timed(reader: Callable[[Path], str], path: Path) -> tuple[str, float]:
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        text = reader(path)
        seconds.append(time.perf_counter() - start)
    return text, min(seconds)


def intact(text: str, clean: str) -> float:
    present = set(runs(text))
    return mean(run in present for run in runs(clean))


def found(text: str, clean: str) -> float:
    words = clean.split()
    passages = (" ".join(words[at : at + PASSAGE]) for at in range(0, len(words) - PASSAGE, PASSAGE))
    with tempfile.TemporaryDirectory() as folder, Index.open(folder, create=True) as index:
        index.add(text, "Book")
        return mean(any(match.words >= FOUND_WORDS for match in index.search(passage)) for passage in passages)


def compare(pdf: Path, clean: str) -> None:
    for name, reader in READERS.items():
        text, seconds = timed(reader, pdf)
        scores = f"intact {intact(text, clean):6.1%}  found {found(text, clean):6.1%}"
        print(f"{pdf.name:26} {name:32} {scores}  {seconds:.2f} s")


def speed(words: list[str]) -> None:
    for size in SPEED_WORDS:
        with tempfile.TemporaryDirectory() as folder:
            write_formats(list(islice(cycle(words), size)), Path(folder))
            for path in sorted(Path(folder).iterdir()):
                print(f"{path.suffix:7} {size:9,} words {timed(read_text, path)[1] * 1000:8.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pair", nargs=2, type=Path, action="append", default=[], metavar=("PDF", "TEXT"))
    parser.add_argument("--typeset", nargs="+", type=Path, default=[], metavar="TEXT")
    parser.add_argument("--speed", type=Path, metavar="TEXT")
    arguments = parser.parse_args()
    for pdf, clean in arguments.pair:
        compare(pdf, read_text(clean))
    with tempfile.TemporaryDirectory() as folder:
        for book in arguments.typeset:
            words, pdf = read_text(book).split()[:TYPESET_WORDS], Path(folder, f"{book.stem}.pdf")
            typeset(words, pdf)
            compare(pdf, " ".join(words))
    if arguments.speed:
        speed(read_text(arguments.speed).split())


if __name__ == "__main__":
    main()
