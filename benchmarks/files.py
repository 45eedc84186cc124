"""How much of a text survives being read from a PDF, beside plain pypdfium2, and how fast each format is read.

python benchmarks/files.py [--pair BOOK.pdf BOOK.txt]... [--typeset BOOK.txt...] [--speed BOOK.txt]

`intact` is the share of the clean text's 25-word runs that are unbroken, ignoring case and punctuation. `found` is the
share of its 60-word passages of which an index of the PDF finds 50 words in one match. `--typeset` first sets the start
of a text as a PDF with running heads, page numbers, footnotes and hyphens. `--speed` writes a text in every format.
"""

import argparse
import json
import re
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from html import escape
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

import pypdfium2 as pdfium
from pyphen import Pyphen
from reportlab.pdfgen.canvas import Canvas

from guardrail import Index
from guardrail.files import read_text

RUN = 25
PASSAGE, FOUND_WORDS = 60, 50
PARAGRAPH = 100
SPEED_WORDS = 100_000, 1_000_000
TYPESET_WORDS = 40_000
LINE_LENGTH = 70
PAGE_LINES = 34
SYLLABLES = Pyphen(lang="en_GB", left=2, right=4)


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


def broken_lines(words: list[str]) -> Iterator[str]:
    """Full lines, with words broken at their own hyphens or between syllables."""
    line = ""
    for word in words:
        room = LINE_LENGTH - len(line)
        if len(word) <= room:
            line += word + " "
        elif "-" in word[1:room]:
            cut = word.rindex("-", 1, room) + 1
            yield line + word[:cut]
            line = word[cut:] + " "
        else:
            head, tail = (word.rstrip(",.;").isalpha() and SYLLABLES.wrap(word, room)) or ("", word)
            yield line + head
            line = tail + " "
    yield line


def typeset(words: list[str], path: Path) -> None:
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


def write_formats(words: list[str], folder: Path) -> None:
    blocks = [" ".join(words[at : at + PARAGRAPH]) for at in range(0, len(words), PARAGRAPH)]
    page = "".join(f"<p>{escape(block)}</p>" for block in blocks)
    records = (json.dumps({"id": at, "text": block}) for at, block in enumerate(blocks))
    texts = {"txt": "\n\n".join(blocks), "md": "\n\n".join(blocks), "html": page, "jsonl": "\n".join(records)}
    for suffix, text in texts.items():
        (folder / f"book.{suffix}").write_text(text, encoding="utf-8")
    with zipfile.ZipFile(folder / "book.epub", "w", zipfile.ZIP_DEFLATED) as epub:
        epub.writestr("META-INF/container.xml", "<container><rootfile full-path='p.opf'/></container>")
        epub.writestr("p.opf", "<package><item id='a' href='a.html'/><itemref idref='a'/></package>")
        epub.writestr("a.html", page)
    with zipfile.ZipFile(folder / "book.docx", "w", zipfile.ZIP_DEFLATED) as docx:
        docx.writestr("_rels/.rels", "<R><Relationship Type='x/officeDocument' Target='d.xml'/></R>")
        docx.writestr(
            "d.xml", "<body>" + "".join(f"<p><r><t>{escape(block)}</t></r></p>" for block in blocks) + "</body>"
        )
    typeset(words, folder / "book.pdf")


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
