import json
import multiprocessing
import os
import tempfile
from pathlib import Path

import pytest
from lxml import html
from reportlab.pdfgen.canvas import Canvas
from samples import NOTICED, PLAIN, STORY, WORKS, words

from guardrail import Index
from guardrail.errors import GuardrailError
from guardrail.scan import report, run
from guardrail.scan.findings import File, Settings


def test_the_table(command, save, index):
    save("a.txt", f"{PLAIN}\n{STORY}"), save("b.jsonl", [{"id": 7, "text": NOTICED}]), save("c.txt", PLAIN)
    status, out, err = command("a.txt", "b.jsonl", "c.txt", "--index", index)
    header, passage, notice, summary = out.splitlines()
    assert (status, err, header.split()) == (1, "", ["PLACE", "CHARACTERS", "FINDING", "WORDS", "SOURCE"])
    assert passage.startswith("a.txt:2 ") and WORKS["story"].title in passage
    assert notice.startswith("b.jsonl:1 (id 7) ") and notice.endswith("restricted, Thistledown Press, 2025")
    assert summary == "2 of 3 files flagged: 1 notice, 1 passage."
    assert command("c.txt", "--index", index) == (0, "No findings in 1 file.\n", "")


def test_a_pdf_is_read_and_cleaned(scan, save):
    pdf, every = Canvas("a.pdf"), f"{PLAIN} {STORY}".split()
    for at in range(0, len(every), 10):
        pdf.drawString(50, 800 - 1.4 * at, " ".join(every[at : at + 10]))
    pdf.save()
    assert scan("a.pdf", "--clean", "out").kinds == {"a.pdf": ["passage"]}
    assert words(Path("out/a.pdf.txt").read_text()) == words(PLAIN)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bad.pdf", "Not a PDF", "is corrupt"),
        ("bad.docx", "", "is empty"),
        ("bad.txt", b"caf\xe9", "is not utf-8 text"),
        ("bad.txt", b"\x7fELF\0\xff", "holds NUL bytes"),
        ("bad.xlsx", "x", ".xlsx files are not supported"),
        ("bad.jsonl", '{"body": "a"}', 'line 1: has no "text"'),
        ("bad.jsonl", '[{"text": "a"}]', "is one JSON document"),
        ("bad.jsonl", '{"text": "a", "guardrail_rights": "mine"}', "line 1: 'mine' is not a value"),
        ("missing.txt", None, "no such file"),
    ],
)
def test_a_bad_file_is_named_and_the_others_are_reported(scan, save, name, content, cause):
    result = scan(name if content is None else save(name, content), save("z.txt", STORY))
    assert (result.status, result.kinds) == (2, {"z.txt": ["passage"]})
    assert f"error: {name}: {cause}" in result.err


def test_a_fault_late_in_a_large_file_keeps_the_findings_before_it(scan, save, prose, shrink):
    shrink(20_000)
    result = scan(save("a.txt", f"{STORY} {prose(0, 30_000)}".encode() + b"\xff"))
    assert (result.status, result.kinds) == (2, {"a.txt": ["passage"]})


def test_bad_lines_are_all_counted(scan, save):
    result = scan(save("a.jsonl", [{"body": "a"}] * 25 + [STORY]))
    assert result.findings["a.jsonl"][0]["line"] == 26
    assert "and 5 more bad lines" in result.err and "25 errors" in result.err


def test_empty_text_is_clean_but_mentioned(scan, save):
    for name, content in {"__init__.py": "", "a.md": "\n", "b.jsonl": "", "c.jsonl": [""]}.items():
        save(f"in/{name}", content)
    status, out, err = scan("in", "--duplicates")
    assert (status, out) == (0, "")
    assert "warning: found 2 empty files" in err and "No findings in 4 files." in err


def test_what_is_passed_over_is_said(scan, save):
    for name in ("a.txt", ".hidden.txt", "cover.png", "data.json", "build/b.txt"):
        save(f"in/{name}", PLAIN if name == "a.txt" else STORY)
    result = scan("in", "--exclude", "*.json", "--exclude", "build")
    assert result.status == 0
    assert ".hidden.txt" in result.err and "cover.png" in result.err


@pytest.mark.parametrize(
    "options",
    [
        ["--index", "missing"],
        ["--index", ""],
        ["--policy", "missing.toml"],
        ["--encoding", "klingon"],
        ["--similarity", "0.9"],
        ["--exclude", ""],
        ["--exclude", "*"],
        ["--html", "in/a.html"],
        ["--html", "missing/a.html"],
        ["--html", "in"],
    ],
    ids=" ".join,
)
def test_a_mistake_never_passes(command, save, options):
    save("in/a.html", PLAIN)
    status, _, err = command("in", *options)
    assert (status, err[:7], Path("in/a.html").read_text()) == (2, "error: ", PLAIN)


def test_the_page_shows_each_match_beside_its_source_and_is_not_scanned(scan, save):
    save("a.txt", f"{PLAIN}\n{STORY.upper()}")
    assert scan(".", "--html", "report.html") == scan(".", "--html", "report.html")
    ours, theirs = html.parse("report.html").xpath("//blockquote/text()")
    assert (ours, theirs) == (STORY.upper()[:-1], STORY[:-1])


def test_the_page_says_what_it_leaves_out(scan, save, monkeypatch):
    monkeypatch.setattr(report, "MOST_SHOWN", 2)
    scan(save("a.jsonl", [NOTICED] * 5), "--html", "report.html")
    assert "Findings not shown here: 3." in Path("report.html").read_text(encoding="utf-8")


def test_user_text_stays_text(command, save):
    odd = "<script>x</script>[red]{{ 7 * 7 }}\x1b[2J\n"
    with Index.open("index", create=True) as index:
        index.add(STORY.replace(" ", f" {odd} ", 1), odd, author=odd)
    name = save(os.fsdecode(b"<img src=x>\x1b[1m\xff.jsonl"), [{"id": odd, "text": STORY.replace(" ", f" {odd} ", 1)}])
    _, out, err = command(name, f"<i>{odd}", "--index", "index", "--html", "report.html")
    assert "\x1b" not in out + err and len(out.splitlines()) == 3 and "[red]{{ 7 * 7 }}" in out
    page = html.parse("report.html")
    assert not page.xpath("//script | //img | //i")
    assert all("<script>x</script>[red]{{ 7 * 7 }}" in text for text in page.xpath("//blockquote/text()"))
    assert json.loads(command(name, "--index", "index", "--json").out)["path"] == name


def test_scratch_files_go_and_a_full_disk_is_an_error(scan, save, monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", "scratch")
    assert scan(save("a.txt", STORY), "--duplicates").status == 1
    Path("scratch").rmdir()
    status, _, err = scan("a.txt")
    assert status == 2 and "TMPDIR" in err


def test_a_dead_process_is_an_error(save, prose):
    others = set(multiprocessing.active_children())

    def end_the_pool(done):
        for process in set(multiprocessing.active_children()) - others:
            process.kill()

    files = [File(Path(save("a.txt", prose(0, 1_000) * 1_500)), "a.txt")]
    with pytest.raises(GuardrailError, match="A process died"), run.scan(files, Settings(jobs=2), end_the_pool):
        pass
