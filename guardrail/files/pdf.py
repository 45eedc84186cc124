"""PDF, through PDFium: lines with their places on the page, put back together as running text."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from pathlib import Path

import pypdfium2 as pdfium
from pypdfium2 import raw

from guardrail.errors import InputError
from guardrail.files.disk import MAX_PACKAGE_BYTES, MAX_TEXT_BYTES, check_size
from guardrail.files.document import Document, paragraphs, stated
from guardrail.files.pdf_layout import Line, split_footnotes, split_furniture
from guardrail.files.pdf_words import is_garbled, join_lines, restore_letters

MAX_PAGES = 20_000

_STAMP_LENGTH = 40  # characters; a scanner's stamp does not make a page readable
_COVER_PAGES = 2  # nor does a library's cover sheet make a scan readable
_PICTURE_SHARE = 0.25
_OUTLINES = 200  # this many shapes on a page with no text are likely letters drawn as curves
_LINE = re.compile(r"[^\r\n\ufffe]+\ufffe?")  # PDFium writes U+FFFE for a hyphen and the line end after it
_pdfium_lock = threading.Lock()  # PDFium is not thread-safe, even across documents


def read(path: Path, encoding: str | None) -> Document:
    check_size(path.stat().st_size, MAX_PACKAGE_BYTES)
    try:
        with path.open("rb") as file, _pdfium_lock, closing(pdfium.PdfDocument(file)) as pdf:
            return _document(pdf)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("is encrypted; use a copy with no password") from error
        raise InputError(f"is corrupt or not a PDF ({error})") from error


def _document(pdf: pdfium.PdfDocument) -> Document:
    if len(pdf) > MAX_PAGES:
        raise InputError(f"has more than {MAX_PAGES:,} pages; split it")
    pages, furniture = split_furniture(list(_pages(pdf)))
    unread = tuple(at + 1 for at, lines in enumerate(pages) if _is_bare(lines) and _is_picture(pdf, at))
    if len(unread) > len(pages) / 2 and sum(not _is_bare(lines) for lines in pages) <= _COVER_PAGES:
        raise InputError(f"is scanned: {len(unread)} of {len(pages)} pages are pictures with no text; run OCR on it")
    text = paragraphs((*map(join_lines, split_footnotes(pages)), "\n".join(furniture)))
    if is_garbled(text):
        raise InputError("has fonts that do not say which letters they draw; run OCR on it")
    title = stated(_property(pdf, "Title"))
    # Exporters fill in the author from the account's name, so it counts only where someone also gave a title.
    return Document(text, title, stated(_property(pdf, "Author")) if title else None, unread_pages=unread)


def _property(pdf: pdfium.PdfDocument, name: str) -> str | None:
    try:
        return str(pdf.get_metadata_value(name))
    except UnicodeError:  # a damaged title is no reason to refuse the text
        return None


def _pages(pdf: pdfium.PdfDocument) -> Iterator[list[Line]]:
    characters = 0
    for at in range(len(pdf)):
        with closing(pdf[at]) as page, closing(page.get_textpage()) as text_page:
            characters += text_page.count_chars()
            check_size(characters, MAX_TEXT_BYTES, "holds text")
            yield list(_lines(text_page, sideways=page.get_rotation() in (90, 270)))


def _lines(text_page: pdfium.PdfTextPage, sideways: bool) -> Iterator[Line]:
    page_text = text_page.get_text_range(errors="replace")
    x, y, box = c_double(), c_double(), raw.FS_RECTF()
    surrogates = 0  # PDFium counts in UTF-16
    for match in _LINE.finditer(page_text):
        text = match[0].rstrip()
        middle = len(text[: len(text) // 2 + 1].rstrip()) - 1  # a letter, clear of initials and note marks
        index = raw.FPDFText_GetCharIndexFromTextIndex(text_page, match.start() + surrogates + max(middle, 0))
        surrogates += len(text.encode("utf-16-le")) // 2 - len(text)
        if text:
            raw.FPDFText_GetCharOrigin(text_page, index, x, y)
            raw.FPDFText_GetLooseCharBox(text_page, index, box)
            level, size = (x.value, box.right - box.left) if sideways else (y.value, box.top - box.bottom)
            yield Line(restore_letters(match[0]).strip(), level, size)


def _is_bare(lines: list[Line]) -> bool:
    return sum(len(line.text) for line in lines) < _STAMP_LENGTH


def _is_picture(pdf: pdfium.PdfDocument, at: int) -> bool:
    with closing(pdf[at]) as page:
        width, height = page.get_size()
        covered, shapes = 0.0, 0
        for item in page.get_objects():
            shapes += item.type == raw.FPDF_PAGEOBJ_PATH
            if item.type == raw.FPDF_PAGEOBJ_IMAGE:
                left, bottom, right, top = item.get_bounds()
                covered += width * height if item.level else (right - left) * (top - bottom)  # nested: scale unknown
        return bool(covered >= _PICTURE_SHARE * width * height or shapes >= _OUTLINES)
