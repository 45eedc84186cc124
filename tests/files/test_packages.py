import random
from contextlib import suppress

import pytest

from guardrail import InputError
from guardrail.files import read_text
from guardrail.files.disk import MAX_TEXT_BYTES

DC = "xmlns:dc='http://purl.org/dc/elements/1.1/'"
DETAILS = "<dc:title>Tides</dc:title><dc:creator>Zoë Marsh</dc:creator>"
WORD = "xmlns:w='http://schemas.openxmlformats.org/wordprocessingml/2006/main'"


def epub(**changes):
    pages = {"one": "text/first%20page.xhtml", "two": "text/a.xhtml", "notes": "n.xhtml", "deleted": "gone.xhtml"}
    items = "".join(
        f"<item id='{key}' href='{link}' media-type='application/xhtml+xml'/>" for key, link in pages.items()
    )
    parts = {
        "META-INF/container.xml": "<container><rootfile full-path='book/p.opf'/></container>",
        "book/text/a.xhtml": "<html><head><title>Two</title></head><body><p>went out.</p></body></html>",
        "book/text/first page.xhtml": "<?xml version='1.0'?><html><body><p>The tide</p></body></html>".encode("utf-16"),
        "book/n.xhtml": "<p>A note.</p>",
        "book/p.opf": f"<package {DC}>{DETAILS}<dc:rights>Public domain</dc:rights>{items}"
        "<itemref idref='one'/><itemref idref='two'/></package>",
    }
    return {name: data for name, data in (parts | changes).items() if data is not None}


def links(**targets):
    return "<R>" + "".join(f"<Relationship Type='x/{kind}' Target='{to}'/>" for kind, to in targets.items()) + "</R>"


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def docx(body, details=DETAILS):
    return {
        "_rels/.rels": links(**{"officeDocument": "/word/document.xml", "core-properties": "core.xml"}),
        "core.xml": f"<core {DC}>{details}</core>",
        "word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": links(footer="footer.xml", footnotes="notes.xml"),
        "word/notes.xml": f"<w:footnotes {WORD}><w:p>{run('A note.')}</w:p></w:footnotes>",
        "word/footer.xml": f"<w:ftr {WORD}><w:p>{run('© Harbour Press')}</w:p></w:ftr>",
    }


def encrypted(part):
    return {"META-INF/encryption.xml": f"<encryption><CipherReference URI='{part}'/></encryption>"}


def test_epub_chapters_come_in_reading_order(read):
    entry = read("a.epub", epub(**encrypted("book/font.otf")))
    assert (entry.text, entry.title, entry.author) == ("The tide\n\nwent out.\n\nA note.", "Tides", "Zoë Marsh")


def test_a_file_cannot_set_its_own_rights(read):
    entry = read("a.epub", epub())
    assert (entry.rights, entry.metadata) == (None, {"rights_statement": "Public domain"})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (encrypted("book/text/a.xhtml"), "DRM"),
        ({"book/text/a.xhtml": None}, "lacks book/text/a.xhtml"),
        ({"book/p.opf": "<package>"}, "is corrupt"),
        ({"book/n.xhtml": "café".encode("cp1252")}, "not Unicode"),
    ],
)
def test_a_bad_epub(read, changes, cause):
    with pytest.raises(InputError, match=cause):
        read("a.epub", epub(**changes))


def test_a_small_archive_cannot_unpack_without_bound(read):
    with pytest.raises(InputError, match="unpacks to text over the limit"):
        read("a.epub", epub(**{"book/n.xhtml": b" " * (MAX_TEXT_BYTES + 1)}))


def test_docx_body_comes_whole_and_the_rest_follows(read):
    box = f"<w:txbxContent><w:p>{run('A box.')}</w:p></w:txbxContent>"
    body = (
        f"<w:p>{run('The ti')}{run('de')}<w:r><w:tab/></w:r><w:del>{run('never ')}</w:del><w:ins>{run('came ')}</w:ins>"
        f"<w:r>{box}<w:Fallback>{box}</w:Fallback><w:instrText>PAGE</w:instrText></w:r>"
        f"<w:hyperlink>{run('in')}</w:hyperlink></w:p><w:tbl><w:tr><w:tc><w:p>{run('late.')}</w:p></w:tc></w:tr></w:tbl>"
    )
    entry = read("a.docx", docx(body))
    assert " ".join(entry.text.split()) == "The tide came in late. A box. A note. © Harbour Press"
    assert (entry.title, entry.author) == ("Tides", "Zoë Marsh")


def test_what_word_fills_in_is_no_title_or_author(read):
    entry = read("draft.docx", docx(run("Text."), "<dc:title>Document1</dc:title><dc:creator>jsmith</dc:creator>"))
    assert (entry.title, entry.author) == ("Draft", None)


def test_an_entity_reads_no_other_file(read, save):
    parts = docx(run("a &other; b"))
    declaration = f"<!DOCTYPE d [<!ENTITY other SYSTEM '{save('other.txt', 'elsewhere').as_uri()}'>]>"
    parts["word/document.xml"] = declaration + parts["word/document.xml"]
    assert "elsewhere" not in read("a.docx", parts).text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xd0\xcf\x11\xe0 more", "is encrypted"),
        ("text", "is corrupt"),
        (docx("<w:p>" * 300 + "</w:p>" * 300), "depth"),
    ],
    ids=["password", "not a zip", "too deep"],
)
def test_a_bad_docx(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read("a.docx", content)


@pytest.mark.parametrize(("name", "parts"), [("a.epub", epub()), ("a.docx", docx(run("Text.")))], ids=["epub", "docx"])
def test_damage_raises_nothing_but_input_errors(save, name, parts):
    whole, chance = save(name, parts).read_bytes(), random.Random(0)
    for _ in range(500):
        data = bytearray(whole)
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.randrange(256)
        with suppress(InputError):
            read_text(save(name, data))
