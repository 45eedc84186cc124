import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from guardrail import InputError
from guardrail.files import Source, read_manifest

CLEAN = 'file,title,rights,year\nsub/a.txt,"Café, Late",public_domain,1901\n'
SAVED = {
    "clean": CLEAN,
    "Excel UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Unicode text": "file\ttitle\trights\tyear\r\nsub/a.txt\tCafé, Late\tpublic_domain\t1901".encode("utf-16"),
    "semicolons": "file;title;rights;year\nsub\\a.txt;Café, Late;public_domain;1901",
    "declared": "sep=;\nfile;title;rights;year\nsub/a.txt;Café, Late;public_domain;1901",
    "title and blank rows": "Spring list,,,\n,,,\n" + CLEAN + ",,,\n\n",
    "blank columns": CLEAN.replace("\n", ",,\n"),
    "typed": 'Year, Title , FILE,Rights\n1901, "Café,\nLate", sub/a.txt ,Public Domain',
    "fenced": f"```csv\n{CLEAN}```\n",
    "repeated row": CLEAN + './sub/../sub/a.txt,"Café, Late",public-domain,1901',
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_rows(save, tmp_path, form):
    expected = Source(tmp_path / "sub/a.txt", "Café, Late", rights="public_domain", metadata={"year": "1901"})
    assert read_manifest(save("m.csv", SAVED[form])) == [expected]


def test_a_legacy_encoding(save):
    path = save("m.csv", CLEAN.encode("cp1252"))
    with pytest.raises(InputError, match="--manifest-encoding"):
        read_manifest(path)
    assert read_manifest(path, encoding="cp1252")[0].title == "Café, Late"


def test_other_titles(save):
    [source] = read_manifest(save("m.csv", 'file,Other Titles\na.txt,"Salt; or, The Road|Sel; Salz"'))
    assert source.other_titles == ("Salt; or, The Road", "Sel", "Salz")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("b.txt,B,pubic domain", "line 3: rights is 'pubic domain'; use one of restricted"),
        ("b.txt,Salt, Iron,open", "line 3: has more cells"),
        (",B,open", "line 3: names no file"),
        ("b.txt,B,open\nb.txt,B,restricted", "line 4: b.txt is also at"),
    ],
)
def test_a_bad_row_spoils_only_itself(save, rows, cause):
    first, bad, last = read_manifest(save("m.csv", f"file,title,rights\na.txt,A\n{rows}\nc.txt"))
    assert (first.fault, last.fault) == (None, None)
    assert cause in bad.fault


def test_two_manifests_may_not_disagree(save):
    [source] = read_manifest(save("a.csv", "file,rights\na.txt,open"), save("b.csv", "file,rights\na.txt,owned"))
    assert "with different values" in source.fault


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.csv", "path,title\na.txt,A", 'no header with a "file" column'),
        ("m.csv", "file,title\n", "lists no files"),
        ("m.csv", "file,rights,Rights\na.txt,open,owned", "'rights' is there 2 times"),
        ("m.csv", 'file,title\na.txt,"A\nb.txt,B', "line 2: .*quotation marks"),
        ("m.xlsx", b"PK", "save the sheet as CSV"),
    ],
)
def test_a_bad_table(save, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_manifest(save(name, content))


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("aé港,;|\t\n \"'").filter(str.strip), min_size=1), st.sampled_from(",;\t|"))
def test_any_title_survives(save, titles, separator):
    rows = [("title", "file"), *((title, f"{at}.txt") for at, title in enumerate(titles))]
    csv.writer(table := io.StringIO(), delimiter=separator).writerows(rows)
    sources = read_manifest(save("m.csv", table.getvalue()))
    assert [source.title for source in sources] == [" ".join(title.split()) for title in titles]
