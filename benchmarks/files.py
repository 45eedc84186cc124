"""How much of a clean text survives being read from a PDF, beside plain pypdfium2.

python benchmarks/files.py --pair BOOK.pdf BOOK.txt [--pair ...] [--typeset BOOK.txt ...]

The score is the share of the clean text's 25-word runs that are intact, ignoring case and punctuation. `--typeset`
first sets the start of a text as a PDF with running heads, page numbers, footnotes and hyphens (needs reportlab).
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pypdfium2 as pdfium

from guardrail.files import read_text

RUN = 25
TYPESET_WORDS = 40_000
LINE_LENGTH = 70
PAGE_LINES = 34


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


def compare(pdf: Path, clean: str) -> None:
    wanted = runs(clean)
    for name, reader in READERS.items():
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            text = reader(pdf)
            seconds.append(time.perf_counter() - start)
        found = set(runs(text))
        print(f"{pdf.name:32} {name:32} {sum(run in found for run in wanted) / len(wanted):7.1%} {min(seconds):6.2f} s")


def broken_lines(words: list[str]) -> Iterator[str]:
    line = ""
    for word in words:
        room = LINE_LENGTH - len(line)
        if len(word) <= room:
            line += word + " "
            continue
        cut = min(room, len(word) - 3)
        breakable = cut >= 3 and word[cut - 2 : cut + 2].isalpha()
        yield line + word[:cut] + "-" if breakable else line
        line = (word[cut:] if breakable else word) + " "
    yield line


def typeset(words: list[str], path: Path) -> None:
    from reportlab.pdfgen.canvas import Canvas

    canvas, lines = Canvas(str(path)), list(broken_lines(words))
    for page, start in enumerate(range(0, len(lines), PAGE_LINES), 1):
        canvas.setFont("Times-Roman", 11)
        canvas.drawString(72, 790, f"Part {page // 9 + 1}" if page % 2 else "Collected Works")
        for row, line in enumerate(lines[start : start + PAGE_LINES]):
            canvas.drawString(72, 750 - 18 * row, line)
        canvas.drawString(290, 60, f"- {page} -")
        if page % 5 == 0:
            canvas.setFont("Times-Roman", 8)
            canvas.drawString(72, 100, f"{page // 5} The first edition differs here.")
        canvas.showPage()
    canvas.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pair", nargs=2, type=Path, action="append", default=[], metavar=("PDF", "TEXT"))
    parser.add_argument("--typeset", nargs="+", type=Path, default=[], metavar="TEXT")
    arguments = parser.parse_args()
    for pdf, clean in arguments.pair:
        compare(pdf, read_text(clean))
    with tempfile.TemporaryDirectory() as folder:
        for book in arguments.typeset:
            words, pdf = read_text(book).split()[:TYPESET_WORDS], Path(folder, f"{book.stem}.pdf")
            typeset(words, pdf)
            compare(pdf, " ".join(words))


if __name__ == "__main__":
    main()
