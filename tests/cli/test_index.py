import json
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from guardrail import Index
from guardrail.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


def story(seed):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("bdfgkprstaeu", k=6)) for _ in range(60))


def save(name, content=None):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else (content or story(name)).encode())


def records(*texts):
    return "\n".join(json.dumps({"id": key, "text": story(key)}) for key in texts)


def works():
    with Index.open("index") as index:
        return {work.title: work for work in index.works()}


def found(text):
    with Index.open("index") as index:
        return [match.work.title for match in index.search(text)]


def in_a_process(code, **environment):
    command = [sys.executable, "-c", f"import sys; from guardrail.cli import main; {code}"]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, check=True).stdout.decode()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda action, *rest: Result(main(["index", action, "index", *rest]), *capsys.readouterr())


@pytest.fixture
def add(run):
    return lambda *rest: run("add", "--no-vectors", *rest)


def test_added_files_are_found(add):
    save("books/salt.txt")
    save("books/more/iron.html", f"<title>Iron</title><p>{story(1)}")
    assert add("books") == (0, "Works: 2 added.\n", "")
    assert (found(story("books/salt.txt")), found(story(1))) == (["Salt"], ["Iron"])
    assert (works()["Salt"].rights, works()["Salt"].kind) == ("restricted", "prose")


def test_a_row_beats_the_options_and_the_folder(add):
    for name in "abc":
        save(f"books/{name}.txt")
    save("books/list.csv", "file,title,rights,Year\na.txt,First,restricted,2020\nb.txt,Second,,")
    result = add("books", "--manifest", "books/list.csv", "--rights", "Public Domain", "--kind", "poem")
    assert result == (0, "Columns kept as metadata: year.\nWorks: 3 added.\n", "")
    assert {title: work.rights for title, work in works().items()} == {
        "First": "restricted",
        "Second": "public_domain",
        "C": "public_domain",
    }
    assert (works()["First"].metadata, works()["First"].kind) == ({"year": "2020"}, "poem")


def test_bad_files_among_a_thousand(add):
    for number in range(1000):
        save(f"books/{number}.txt")
    save("books/500 torn.pdf", "not a PDF")
    save("books/700 no words.txt", "* * *")
    status, out, err = add("books", "missing.txt")
    assert (status, out, len(works())) == (1, "Works: 1,000 added. 3 errors: see above.\n", 1000)
    for name, line in zip(["torn.pdf", "no words.txt", "missing.txt"], err.splitlines(), strict=True):
        assert name in line


def test_a_file_with_a_bad_row_is_not_added_under_other_rights(add):
    save("books/a.txt")
    save("books/b.txt")
    save("list.csv", "file,rights\nbooks/a.txt,restrcted\n,open\n,owned")
    status, _, err = add("books", "--manifest", "list.csv", "--rights", "open")
    assert (status, list(works()), len(err.splitlines())) == (1, ["B"], 3)


def test_pictures_beside_books_are_one_warning(add):
    for name in ("a.txt", "a.jpg", "b.PNG"):
        save(f"books/{name}")
    status, _, err = add("books")
    assert (status, err.count("\n"), "passed over 2 " in err) == (0, 1, True)
    assert add("books/a.jpg").status == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "what to add"),
        (["missing.txt"], "no such file"),
        ([""], "is empty"),
        (["--manifest", "missing.csv"], "no such file"),
        (["a.txt", "--encoding", "ansii"], "not an encoding"),
    ],
)
def test_a_mistake_leaves_no_index(add, arguments, cause):
    save("a.txt")
    status, _, err = add(*arguments)
    assert (status, cause in err, Path("index").exists()) == (2, True, False)


def test_a_file_in_place_of_the_index(add):
    save("index")
    save("a.txt")
    assert "Name the index folder" in add("a.txt").err


@pytest.mark.parametrize("action", [["list"], ["set", "a", "--kind", "poem"], ["remove", "a"], ["embed"], ["verify"]])
def test_a_missing_index(run, action):
    status, _, err = run(*action)
    assert (status, "There is no index" in err, Path("index").exists()) == (2, True, False)


def test_adding_again_changes_nothing_however_the_path_is_spelt(add):
    save("books/a.txt")
    save("lists/list.csv", "file\n..\\books\\a.txt")
    Path("link").symlink_to("books")
    add("books")
    before = works()
    for paths in (
        ["./books/"],
        [str(Path("books/a.txt").resolve())],
        ["link", "books"],
        ["--manifest", "lists/list.csv"],
    ):
        assert add(*paths).out == "Works: 1 unchanged.\n"
    assert works() == before


def test_the_index_is_not_added_to_itself(add):
    save("a.txt")
    add(".")
    assert add(".") == (0, "Works: 1 unchanged.\n", "")


def test_a_changed_file_replaces_its_text_and_keeps_corrections(add, run):
    save("a.md", f"---\ntitle: Draft\nauthor: Nobody\ncopyright: Harbour Press\n---\n{story(1)}")
    add("a.md")
    run("set", "a.md", "--title", "Salt", "--author", "Zoë", "--rights", "licensed", "--metadata", "Deal=7")
    before = works()["Salt"]
    save("a.md", f"---\ntitle: Draft\nauthor: Nobody\n---\n{story(2)}")
    assert add("a.md").out == "Works: 1 replaced.\n"
    work = works()["Salt"]
    assert (work.id, work.author, work.rights, work.metadata) == (before.id, "Zoë", "licensed", {"deal": "7"})
    assert (found(story(1)), found(story(2))) == ([], ["Salt"])


def test_a_file_that_goes_bad_keeps_its_work(add):
    save("a.txt")
    add("a.txt")
    save("a.txt", b"")
    assert (add("a.txt").status, found(story("a.txt"))) == (2, ["A"])


def test_a_changed_json_lines_file_replaces_its_records_unless_it_has_faults(add):
    save("feed.jsonl", records("a", "b"))
    save("other.jsonl", records("z"))
    add("feed.jsonl", "other.jsonl")
    save("feed.jsonl", records("a") + "\n{torn")
    assert (add("feed.jsonl").status, len(works())) == (1, 3)
    save("feed.jsonl", records("a", "c"))
    assert add("feed.jsonl").out == "Works: 1 unchanged, 1 added, 1 removed (no longer in their file).\n"
    assert set(works()) == {"Feed (a)", "Feed (c)", "Other (z)"}


def test_mixed_encodings(add):
    save("old.txt", f"café {story(1)}".encode("cp1252"))
    save("new.txt", f"café {story(2)}")
    save("list.csv", "file,title,encoding\nold.txt,Été,cp1252\nnew.txt,Noël,".encode("cp1252"))
    assert add("--manifest", "list.csv", "--manifest-encoding", "cp1252").status == 0
    with Index.open("index") as index:
        assert {work.title: index.text(work, 0, 4) for work in index.works()} == {"Été": "café", "Noël": "café"}


def test_list(add, run):
    save("b.txt")
    save("a.txt")
    add("b.txt", "--rights", "open")
    add("a.txt")
    header, first, second, total = run("list").out.splitlines()
    assert (header.split()[0], first.split()[1:], total) == (
        "ID",
        ["restricted", "prose", "60", "A"],
        "2 works, 120 words.",
    )
    [work] = json.loads(run("list", "--json", "--rights", "open").out)
    assert (work["id"], work["title"], work["source"]) == (second.split()[0], "B", str(Path("b.txt").resolve()))
    assert json.loads(run("list", "a.txt", "--kind", "poem", "--json").out) == []


def test_titles_and_file_names_stay_text(add, run):
    title = "[bold]A[/x] :smile: \x1b[31mB\x9b\u202e"
    save("a.jsonl", json.dumps({"title": title, "author": title, "text": story(1)}))
    results = [add("a.jsonl", "[/x]\x1b[2J.txt"), run("list"), run("list", "--json")]
    results += [run("set", "a.jsonl", "--kind", "news"), run("remove", "a.jsonl")]
    for _, out, err in results:
        assert (out + err).replace("\n", "").isprintable()
    assert "[bold]A[/x] :smile:" in results[1].out
    assert json.loads(results[2].out)[0]["title"] == title


def test_set_changes_and_clears_without_the_file(add, run):
    save("a.txt")
    add("a.txt")
    Path("a.txt").unlink()
    run(
        "set",
        "a",
        "--holder",
        "Harbour",
        "--url",
        "u",
        "--other-title",
        "Sel",
        "--metadata",
        "a=1",
        "--metadata",
        "b=2",
    )
    assert run("set", "a.txt", "--url", "", "--metadata", "a=").status == 0
    work = works()["A"]
    assert (work.holder, work.url, work.other_titles, work.metadata) == ("Harbour", None, ("Sel",), {"b": "2"})


@pytest.mark.parametrize("options", [[], ["--title", " "], ["--metadata", "a"], ["missing", "--rights", "open"]])
def test_a_bad_set_changes_nothing(add, run, options):
    save("a.txt")
    add("a.txt")
    before = works()
    assert (run("set", "a", *options).status, works()) == (2, before)


def test_a_folder_stands_for_its_works(add, run):
    for name in ("spring/a.txt", "spring/b.txt", "spring2/c.txt"):
        save(name)
    add("spring", "spring2")
    run("set", "spring", "--rights", "licensed")
    assert [work.rights for work in works().values()] == ["licensed", "licensed", "restricted"]
    assert run("remove", "spring/", "a").out.count("Removed") == 2
    assert (list(works()), found(story("spring/a.txt"))) == (["C"], [])


@pytest.mark.parametrize("names", [["a", "missing"], [""], ["Same"], ["caf\udce9"]])
def test_an_unclear_remove_removes_nothing(add, run, names):
    for name in ("a.txt", "x/same.txt", "y/same.txt"):
        save(name)
    add(".")
    assert run("remove", *names).status == 2
    assert len(json.loads(run("list", "--json").out)) == 3


def test_verify_finds_damage_and_repairs_it(add, run):
    save("a.txt")
    add("a.txt")
    assert run("verify").status == 0
    for path in Path("index/derived").iterdir():
        path.write_bytes(b"torn")
    status, out, _ = run("verify")
    assert (status, "--repair" in out) == (1, True)
    assert (run("verify", "--repair").status, found(story("a.txt"))) == (0, ["A"])


def test_add_embeds_unless_told_not_to(add, run):
    save("a.txt")
    save("b.txt")
    assert "Vectors are up to date" in run("add", "a.txt").out
    add("b.txt")
    with Index.open("index") as index:
        assert not index.embedded
        assert (run("embed").status, index.embedded) == (0, True)


def test_an_encoder_that_cannot_load_is_one_error(add, run):
    save("a.txt")
    add("a.txt")
    Path("model").mkdir()
    status, _, err = run("embed", "--encoder", "model")
    assert (status, err.count("\n"), found(story("a.txt"))) == (2, 1, ["A"])


def test_plain_text_loads_no_reader_or_model(run):
    save("a.txt")
    loaded = in_a_process("main(['index', 'add', 'index', 'a.txt', '--no-vectors']); print(*sys.modules)").split()
    assert "guardrail.index" in loaded
    assert not {"torch", "faiss", "transformers", "lxml", "yaml", "markdown_it", "pypdfium2"}.intersection(loaded)


def test_a_terminal_that_cannot_show_a_title(add):
    save("港.txt")
    add("港.txt")
    assert "\\u6e2f" in in_a_process("main(['index', 'list', 'index'])", PYTHONIOENCODING="cp1252")
