import json
from pathlib import Path

import pytest
from samples import ARTICLE, ESSAY, NOTICE, NOTICED, PLAIN, SONG, STORY, WORKS, first_words, words

from guardrail import Index, Policy
from guardrail.guard.reader import Reader
from guardrail.guard.request import Request
from guardrail.scan.pieces import BLOCK
from guardrail.types import Passage

MIT = "Copyright (c) 2024 Fenwick Tools\nSPDX-License-Identifier: MIT"


def test_a_passage_is_placed_in_the_file_and_in_its_work(scan, save, sample_index):
    text = f"{PLAIN}\n\nCafé notes:\n{STORY.upper()}\n{PLAIN}"
    result = scan(save("a.txt", text), save("b.txt", PLAIN))
    assert (result.status, result.kinds) == (1, {"a.txt": ["passage"]})
    [finding] = result.findings["a.txt"]
    source = finding["source"]
    assert (finding["line"], source["title"]) == (4, WORKS["story"].title)
    assert words(text[finding["start"] : finding["end"]]) == words(STORY)
    assert words(sample_index.text(sample_index.get(source["work"]), source["start"], source["end"])) == words(STORY)


def test_notices_need_no_index(command, save):
    result = command(save("a.txt", NOTICED), save("b.txt", STORY), "--json")
    [finding] = result.findings["a.txt"]
    assert (result.status, list(result.findings)) == (1, ["a.txt"])
    assert (finding["line"], finding["source"]["holder"]) == (3, "Thistledown Press")
    assert NOTICED[finding["start"] : finding["end"]] in NOTICE
    assert "no --index" in result.err


RECORDS = [
    {"text": PLAIN},
    {"text": STORY},
    {"text": STORY, "guardrail_rights": "licensed"},
    {"text": STORY, "rights": "owned"},
    {"text": f"{STORY}\n\nThis work is in the public domain."},
    {"text": PLAIN, "guardrail_rights": "restricted"},
    {"text": f"{PLAIN} {first_words(STORY, 20)}"},
    {"text": f"{PLAIN} {first_words(SONG, 20)}"},
    {"text": f"{PLAIN} {first_words(STORY, 20)}. {PLAIN} {' '.join(STORY.split()[40:60])}"},
    {"text": first_words(STORY, 15)},
    {"text": NOTICED},
    {"text": NOTICED, "guardrail_rights": "owned"},
    {"text": NOTICE},
    {"text": f"{MIT}\n\n{ESSAY}"},
    {"text": ESSAY, "rights": "© 2020 Marlow Books. All rights reserved.", "kind": "blog"},
    {"text": ESSAY, "license": "CC-BY-4.0"},
    {"text": ESSAY, "source": "site/bees.html"},
    {"text": PLAIN, "source": "site/bees.html", "guardrail_rights": "owned"},
    {"text": NOTICE, "source": "site/bees.html"},
    {"text": ESSAY, "source": "site/other.html"},
]


@pytest.mark.parametrize(
    "policy",
    [
        "",
        'owners = ["Thistledown"]',
        'notices = "report"',
        '[[limits]]\nrights = "open"\nrun = 30\n[[limits]]\nrights = "licensed"\nrun = 30',
        f'[[limits]]\nwork = "{WORKS["story"].title}"\nexempt = true',
    ],
)
def test_it_agrees_with_the_guard(scan, save, sample_index, policy):
    result = scan(save("a.jsonl", RECORDS), "--policy", save("policy.toml", policy))
    passages = [Passage(one["text"], {key: one[key] for key in one if key != "text"}) for one in RECORDS]
    case = Reader(sample_index, Policy.load("policy.toml")).case(Request.of("Why?", passages, None, None))
    protected = {line for line, document in enumerate(case.documents, 1) if document.protected}
    assert {finding["line"] for finding in result.findings["a.jsonl"]} == protected
    if not policy:
        assert protected == {2, 4, 5, 6, 8, 9, 10, 11, 15, 17}


def test_a_reported_notice_warns_and_passes(scan, save):
    result = scan(save("a.txt", NOTICED), "--policy", save("policy.toml", 'notices = "report"'))
    assert (result.status, result.out) == (0, "")
    assert "warning: a.txt: has a notice" in result.err


def test_rights_in_the_index_decide(command, save):
    with Index.open("index", create=True) as index:
        index.add(ESSAY, "Bees", rights="licensed")
        index.add(STORY, "Story", rights="public_domain")
    assert command(save("a.txt", NOTICED), save("b.txt", STORY), "--index", "index").status == 0


def test_a_data_sets_label_is_not_a_document(scan, save):
    result = scan(save("a.jsonl", [{"text": text, "source": "web", "id": text[:3]} for text in (PLAIN, NOTICED)]))
    assert [(finding["line"], finding["record"]) for finding in result.findings["a.jsonl"]] == [(2, "Bee")]


def test_a_mark_may_stand_under_metadata(scan, save):
    assert scan(save("a.jsonl", [{"text": STORY, "metadata": {"guardrail_rights": "owned"}}])).status == 0


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.md", f"# Notes\n\n\n\n- [one](a/b/c.md)\n\n> **{STORY}**\n", 7),
        ("a.html", f"<html>\n<style>\np {{}}\n</style>\n<p>{PLAIN}\n<p><i>{STORY}</i>", 6),
        ("a.txt", f"one\r\ntwo\r\n{STORY}".encode("utf-16"), 3),
        ("a.py", f"one\rtwo\r# {STORY}", 3),
        ("a.jsonl", f'\ufeff{{"text": "one"}}\r\n\r\n{json.dumps({"Text": STORY})}', 3),
    ],
    ids=lambda value: str(value)[:7],
)
def test_the_line_is_the_files_own(scan, save, name, content, line):
    assert [finding["line"] for finding in scan(save(name, content)).findings[name]] == [line]


def test_blocks_do_not_change_the_findings(scan, save, prose, shrink):
    quotes = " ".join(ARTICLE.split()[:15]), " ".join(ARTICLE.split()[40:55])  # too much only when taken together
    parts = prose(1, 290), STORY, prose(2, 50), NOTICE, quotes[0], prose(3, 900), quotes[1], NOTICE, prose(4, 400)
    save("a.txt", "\n\n".join([*parts, MIT, prose(2, 50), prose(3, 700), prose(5, 400)]))
    whole = scan("a.txt", "--duplicates")
    assert whole.kinds["a.txt"] == ["passage", "notice", "passage", "passage", "repeat", "repeat"]
    notice = whole.findings["a.txt"][1]["start"]
    for block in (*range(1_600, 3_400, 97), notice - 1, notice, notice + 1, notice + 20):
        shrink(block)
        assert scan("a.txt", "--duplicates") == whole


def test_a_copy_longer_than_a_block_is_one_finding(command, save, prose, shrink):
    with Index.open("index", create=True) as index:
        index.add(prose(1, 3_000), "Long")
    shrink()
    text = f"{PLAIN}\n{prose(1, 3_000)}"
    [finding] = command(save("a.txt", text), "--index", "index", "--json", "--jobs", 1).findings["a.txt"]
    assert (finding["start"], finding["end"]) == (len(PLAIN) + 1, len(text))
    assert finding["words"] == pytest.approx(3_000, abs=10)


def test_several_processes_give_the_same_at_the_real_block_size(command, save, index, prose):
    text = prose(1, 5 * BLOCK // 7)
    text = f"{text[: BLOCK - 100]} {STORY} {text[BLOCK - 100 :]}"
    save("in/a.txt", f"{text[: 2 * BLOCK - 20]}\n\n{NOTICE}\n\n{text[2 * BLOCK - 20 :]}")
    save("in/b.jsonl", [PLAIN, {"title": "No text"}, text[:5_000]])
    one, two = (command("in", "--index", index, "--json", "--duplicates", "--jobs", jobs) for jobs in (1, 2))
    assert one == two
    assert two.kinds == {str(Path("in/a.txt")): ["passage", "notice"], str(Path("in/b.jsonl")): ["repeat"]}
