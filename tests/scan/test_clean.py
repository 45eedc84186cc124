import json
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import ARTICLE, ESSAY, NOTICE, NOTICED, PLAIN, STORY, longest_run, words


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_the_copy_keeps_all_but_the_findings(scan, save, prose):
    shared, page = prose(0, 60), f"<h1>Hours</h1><p>{prose(5, 80)}".encode()
    save("in/a.txt", f"{PLAIN}\n{shared}")
    save("in/b.txt", f"{prose(1, 99)}\n{shared}\n{prose(2, 99)}\n{STORY}\n{prose(3, 99)}")
    save("in/gone/c.txt", f"{PLAIN}\n{shared}")
    save("in/gone/d.txt", NOTICED)
    save("in/gone/e.txt", STORY)
    save("in/web/f.html", page)
    save("in/web/g.md", f"# Notes\n\n{prose(4, 50)}\n\n> {ARTICLE}")
    save("in/web/g.md.txt", "Its own file.")
    before = contents("in")
    result = scan("in", "--duplicates", "--clean", "out")
    after = contents("out")
    assert (result.status, contents("in")) == (1, before)
    assert "Wrote 5 files to out. Removed: 1 near-duplicate, 1 notice, 3 passages, 1 repeat." in result.err
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.txt", "b.txt", "web"]
    assert words(after.pop("b.txt").decode()) == [word for seed in (1, 2, 3) for word in words(prose(seed, 99))]
    assert words(after.pop("web/g.md.txt.txt").decode()) == ["notes", *words(prose(4, 50))]
    assert after == {name: before[name] for name in ("a.txt", "web/f.html", "web/g.md.txt")}
    assert scan("out", "--duplicates").status == 0


def test_a_record_keeps_its_other_fields_to_the_byte(scan, save):
    start, end = '{ "a" :{"text": "}\\""},"n":1.10, "Text" : ', ', "big": 1e400, "é": ["\\u00e9", null]}'
    lines = [
        start + json.dumps(f"Café. {PLAIN} {STORY}") + end,
        json.dumps({"text": NOTICED}),
        '{"text":"Kept","id":1}',
    ]
    assert scan(save("a.jsonl", "\n".join(lines)), "--clean", "out").status == 1
    first, last = Path("out/a.jsonl").read_text(encoding="utf-8").splitlines()
    assert (first[: len(start)], first[-len(end) :], last) == (start, end, lines[2])
    assert words(json.loads(first)["Text"]) == words(f"Café. {PLAIN}")


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_and_line_ends_stay(scan, save, codec):
    option = ["--encoding", codec] if codec == "cp1252" else []
    save("in/a.txt", f"Café\r\n{PLAIN}\r\n{STORY}\r\nEnd\r\n".encode(codec))
    save("in/b.jsonl", f'{{"by": "Zoë", "text": {json.dumps("茶 " + PLAIN + STORY)}}}\r\n'.encode(codec))
    save("in/c.html", f"<p>Café &#33590;<p>{PLAIN}<p>{STORY}".encode(codec))
    scan("in", "--clean", "out", *option)
    assert contents("out")["a.txt"] == f"Café\r\n{PLAIN}\r\n\r\n.\r\nEnd\r\n".encode(codec)
    assert json.loads(contents("out")["b.jsonl"].decode(codec))["text"].startswith("茶 Our office")
    assert scan("out", *option).status == 0


def test_the_first_copy_that_may_stay_is_the_one_kept(scan, save):
    scan(save("a.jsonl", [NOTICED, ESSAY, ESSAY]), "--duplicates", "--clean", "out")
    assert Path("out/a.jsonl").read_text() == json.dumps({"text": ESSAY}) + "\n"


def test_what_a_cut_brings_together_is_cut_too(scan, save, prose):
    before, after = prose(1, 30), prose(2, 30)
    texts = [f"{prose(seed, 99)} {before} {work} {after}" for seed, work in ((3, STORY), (4, ARTICLE))]
    assert scan(save("a.jsonl", texts), "--duplicates", "--clean", "out").kinds == {"a.jsonl": ["passage"] * 2}
    assert Path("out/a.jsonl").read_text().count(before[:20]) == 1


def test_what_was_not_checked_is_not_copied(scan, save):
    save("in/a.txt", b"caf\xe9 " + STORY.encode())
    save("in/b.jsonl", f'{json.dumps({"body": STORY})}\n{{"text": "Kept"}}\n{{oops\n')
    result = scan("in", "--clean", "out")
    assert (result.status, contents("out")) == (2, {"b.jsonl": b'{"text": "Kept"}\n'})


def test_files_of_one_name_stay_apart(scan, save):
    scan(save("in/x/a.txt", PLAIN), save("in/y/a.txt", ESSAY), "--clean", "out")
    assert contents("out") == contents("in")


@pytest.mark.parametrize("target", ["in", "in/out", "link/out", "full", "in/a.txt", "."])
def test_nothing_is_overwritten(scan, save, target):
    save("in/a.txt", NOTICED), save("full/a.txt", PLAIN), Path("link").symlink_to("in")
    before = contents(".")
    assert (scan("in", "--clean", target).status, contents(".")) == (2, before)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.integers(0, 8), min_size=1, max_size=8), min_size=1, max_size=5), st.booleans())
def test_any_copy_is_clean_and_loses_no_document_of_its_own(scan, save, prose, shrink, layouts, as_records):
    shrink()
    parts = [*(prose(seed, count) for seed, count in enumerate((20, 30, 45, 70, 400, 9))), STORY, ARTICLE, NOTICE]
    texts = ["\n\n".join(parts[at] for at in layout) for layout in layouts] + [PLAIN]
    for folder in ("in", "out"):
        shutil.rmtree(folder, ignore_errors=True)
    for name, content in [("a.jsonl", texts)] if as_records else [(f"{at}.txt", text) for at, text in enumerate(texts)]:
        save(f"in/{name}", content)
    scan("in", "--duplicates", "--clean", "out")
    assert scan("out", "--duplicates").status == 0
    kept = b" ".join(contents("out").values()).decode().replace("\\n", " ")
    assert max(longest_run(kept, STORY), longest_run(kept, ARTICLE)) < 7
    assert PLAIN in kept
    assert (parts[4][:20] in kept) == any(4 in layout and 8 not in layout for layout in layouts)
