"""Writes a text in every format, for files.py."""

import json
import zipfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

from pyphen import Pyphen
from reportlab.pdfgen.canvas import Canvas

PARAGRAPH = 100
LINE_LENGTH = 70
PAGE_LINES = 34
SYLLABLES = Pyphen(lang="en_GB", left=2, right=4)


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
