import io
import random
from contextlib import suppress

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from guardrail import InputError
from guardrail.files import UnreadPagesWarning, read_text
from guardrail.files import pdf as reader
from guardrail.files.pdf_words import is_garbled, join_lines, restore_letters

PICTURE = None
WORDS = ["tide", "salt", "rope", "gull", "mast", "keel", "wind", "reef", "dusk", "quay"]


def pages_of_prose(count):
    chance = random.Random(count)
    return [[" ".join(chance.choices(WORDS, k=9)) for _ in range(12)] for _ in range(count)]


def pdf(pages, furniture=lambda canvas, number: None, title="untitled", **options):
    canvas = Canvas(file := io.BytesIO(), invariant=True, **options)
    canvas.setTitle(title)
    for number, lines in enumerate(pages, 1):
        if lines is PICTURE:
            canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
        for row, line in enumerate(lines or ()):
            canvas.drawString(72, 750 - 16 * row, line)
        furniture(canvas, number)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def body_of(pages):
    return "\n".join(line for lines in pages for line in lines)


FURNITURE = {
    "number": lambda canvas, number: canvas.drawString(290, 40, str(number + 100)),
    "dashes": lambda canvas, number: canvas.drawString(290, 40, f"- {number} -"),
    "page of": lambda canvas, number: canvas.drawString(290, 40, f"Page {number} of 9"),
    "roman": lambda canvas, number: canvas.drawString(290, 40, ["i", "ii", "iii", "iv", "v"][number % 5]),
    "head": lambda canvas, number: canvas.drawString(72, 800, "The Salt Road"),
    "numbered head": lambda canvas, number: canvas.drawString(72, 800, f"{number} {WORDS[number]} chapter"),
}


@pytest.mark.parametrize("count", [2, 3, 9])
@pytest.mark.parametrize("furniture", FURNITURE)
def test_page_furniture_interrupts_nothing(read, furniture, count):
    pages = pages_of_prose(count)
    assert read("a.pdf", pdf(pages, FURNITURE[furniture])).text.startswith(body_of(pages))


@pytest.mark.parametrize("level", [800, 766], ids=["set apart", "close to the body"])
def test_heads_that_alternate_are_kept_once_after_the_body(read, level):
    pages, heads = pages_of_prose(12), ["© Harbour Press", "The Salt Road"]
    text = read("a.pdf", pdf(pages, lambda canvas, number: canvas.drawString(72, level, heads[number % 2]))).text
    assert text == body_of(pages) + "\n\nThe Salt Road\n© Harbour Press"


def test_a_chorus_is_not_a_running_head(read):
    pages = [["oh the long way home", "oh the cold grey foam", *lines] for lines in pages_of_prose(3)]
    assert read("a.pdf", pdf(pages)).text == body_of(pages)


def test_a_footnote_follows_the_body(read):
    def footnote(canvas, number):
        canvas.setFontSize(8)
        canvas.drawString(72, 100, "1 The first edition differs." if number == 1 else "")

    pages = pages_of_prose(2)
    assert read("a.pdf", pdf(pages, footnote)).text == body_of(pages) + "\n\n1 The first edition differs."


def test_words_broken_across_lines_and_pages_are_whole(read):
    pages = [["The harbour-", "master saw the light-"], ["house, as a harbour-master should."]]
    text = read("a.pdf", pdf(pages, FURNITURE["number"])).text
    assert text == "The harbour-master saw the lighthouse, as a harbour-master should."


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["an Anglo-", "Saxon"], "an Anglo-Saxon"),
        (["in 1914-", "18"], "in 1914-18"),
        (["Ge\u00ad", "spräch"], "Gespräch"),
        (["in-", "compre-", "hensible"], "incomprehensible"),
        (["wait -", "then"], "wait -\nthen"),
    ],
)
def test_hyphens(lines, text):
    assert join_lines(lines) == text


def test_ligatures_and_loose_accents():
    assert restore_letters("oﬃce ﬂoor \x0cnal sch¨on") == "office floor final schön"


def test_fonts_without_letters_are_noticed():
    assert is_garbled("\ue001\ue002 \x03\x04\x05")
    assert not is_garbled("A bullet \uf0b7 in prose")


@pytest.mark.parametrize("pages", [[PICTURE], [PICTURE] * 6, [*pages_of_prose(1), PICTURE, PICTURE]], ids=len)
def test_a_scan_is_refused_despite_a_stamp_or_cover(read, pages):
    with pytest.raises(InputError, match=r"is scanned.*OCR"):
        read("a.pdf", pdf(pages, FURNITURE["head"]))


def test_a_picture_book_is_read_and_its_pictures_are_named(read):
    with pytest.warns(UnreadPagesWarning, match="page 4, 5, 6, 7"):
        entry = read("a.pdf", pdf([*pages_of_prose(3), *[PICTURE] * 4]))
    assert entry.metadata == {"unread_pages": [4, 5, 6, 7]}


@pytest.mark.parametrize(("own", "title"), [("Tides", "Tides"), ("Microsoft Word - v2.doc", "Salt Road")])
def test_title(read, own, title):
    assert read("salt-road.pdf", pdf([["Text."]], title=own)).title == title


@pytest.mark.parametrize(
    ("content", "cause"),
    [(pdf([["Text."]], encrypt="password"), "is encrypted"), (pdf([[]]), "holds no text"), (b"<html>", "not a PDF")],
    ids=["password", "blank", "another format"],
)
def test_a_bad_pdf(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read("a.pdf", content)


def test_page_limit(read, monkeypatch):
    monkeypatch.setattr(reader, "MAX_PAGES", 2)
    with pytest.raises(InputError, match="more than 2 pages"):
        read("a.pdf", pdf(pages_of_prose(3)))


def test_damage_raises_nothing_but_input_errors(save):
    whole, chance = pdf(pages_of_prose(2), pageCompression=0), random.Random(0)
    for _ in range(300):
        data = bytearray(whole)
        for _ in range(10):
            data[chance.randrange(len(data))] = chance.randrange(256)
        with suppress(InputError):
            read_text(save("a.pdf", data)).encode()
