import codecs
import os

import pytest

from guardrail import InputError
from guardrail.files import read_text
from guardrail.files.disk import MAX_MARKDOWN_BYTES, MAX_PACKAGE_BYTES, MAX_TEXT_BYTES, read_chunks

TEXT = "The café opens at nine.\nIt’s a “long” day.\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_needs_no_option(read, codec, newline):
    assert read("a.txt", TEXT.replace("\n", newline).encode(codec)).text == TEXT


def test_a_mark_beats_the_option(read):
    assert read("a.txt", codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"), "cp1252").text == TEXT


@pytest.mark.parametrize(
    ("text", "codec"),
    [(TEXT, "cp1252"), (TEXT, "utf-16-le"), ("港の朝は早い。", "shift_jis"), ("Утро в порту", "cp1251")],
)
def test_other_encodings_take_the_option(read, text, codec):
    with pytest.raises(InputError, match=r"a\.txt: .*--encoding"):
        read("a.txt", text.encode(codec))
    assert read("a.txt", text.encode(codec), codec).text == text


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html", "a.jsonl"])
@pytest.mark.parametrize("codec", ["cp1252", "latin-1", "gbk", "utf-16-le"])
def test_the_option_never_garbles_utf8(read, name, codec):
    with pytest.raises(InputError, match="is UTF-8, not"):
        read(name, '{"text": "It’s a café"}', codec)


def test_ascii_reads_under_a_legacy_encoding(read):
    assert read("a.txt", "plain words", "cp1252").text == "plain words"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "", "is empty"),
        ("a.txt", " \n\n", "holds no text"),
        ("a.txt", codecs.BOM_UTF8, "holds no text"),
        ("a.txt", b"\x89PNG\0\0", "NUL bytes"),
        ("a.doc", "x", "save it as .docx"),
        ("a.csv", "x", "--manifest"),
        ("a.xyz", "x", "not supported"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(save, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_text(save(name, content))


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_text(tmp_path / "a.txt")
    with pytest.raises(InputError, match="is a folder"):
        read_text(tmp_path)
    with pytest.raises(InputError, match="not a regular file"):
        read_text(os.devnull)


@pytest.mark.parametrize(
    ("name", "limit"),
    [("a.txt", MAX_TEXT_BYTES), ("a.html", MAX_TEXT_BYTES), ("a.md", MAX_MARKDOWN_BYTES), ("a.pdf", MAX_PACKAGE_BYTES)],
)
def test_size_limits(save, name, limit):
    os.truncate(path := save(name, "x"), limit + 1)
    with pytest.raises(InputError, match="over the limit"):
        read_text(path)


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("salt-and-iron.txt", "Salt and Iron"),
        ("the_NASA_years.TXT", "The NASA Years"),
        ("Half-Light at Sea.txt", "Half-Light at Sea"),
        ("港.txt", "港"),
    ],
)
def test_a_file_name_gives_a_title(read, name, title):
    assert read(name, TEXT).title == title


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_stream_gives_the_same_text(save, codec):
    path, encoding = save("a.txt", ("é\r\n" * 100_000).encode(codec)), codec if codec == "cp1252" else None
    assert "".join(read_chunks(path, encoding)) == read_text(path, encoding) == "é\n" * 100_000


@pytest.mark.parametrize("lead", [0, 1, 200_000])
def test_a_stream_of_utf8_is_not_garbled_by_the_option(save, lead):
    with pytest.raises(InputError, match="is UTF-8, not cp1252"):
        list(read_chunks(save("a.txt", "a" * lead + "éé " * 100_000), "cp1252"))
