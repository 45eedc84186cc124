"""`guardrail train`, `evaluate` and `audit`, on tiny planted models."""

import json
import re
import sys
from pathlib import Path

import pytest
from planted import KNOWN_WORDS, KNOWN_WORKS, WORKS, records, tiny_model, write_records
from reciting_endpoint import reciting

from guardrail import Index, LeakageJudge, ModelError, Work
from guardrail.cli import main
from guardrail.cli.audit import _show
from guardrail.training.audit import Finding, Window
from guardrail.training.generation import LocalGenerator
from guardrail.training.reports import write_audit

PROMPTS, REFERENCES, KNOWN = ([row[key] for row in records()] for key in ("input", "reference", "known"))


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_records(tmp_path / "pairs.jsonl")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted") / "index"
    with Index.open(folder, create=True) as index:
        for title, words in WORKS.items():
            index.add(" ".join(words), title)
        index.add("Three words only.", "<b>[red]Motto")
    return str(folder)


def train(*options, model=None):
    return main(["train", "head", "--model", model or tiny_model(), "--style", "plain", *options])


def card():
    return json.loads(Path("head/head.json").read_text())


def accuracy(judge, references=REFERENCES):
    scores = judge.score(PROMPTS, references)
    return sum((risk >= judge.threshold) == known for risk, known in zip(scores, KNOWN, strict=True)) / len(KNOWN)


@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_a_trained_head_loads_by_path_and_only_on_its_model(family):
    assert train("--pairs", "pairs.jsonl", "--layer", "1", "--pooling", "last", model=tiny_model(family)) == 0
    judge = LeakageJudge.load(head="head")
    assert accuracy(judge) >= 0.95
    assert judge.speaks_for == tiny_model(family)
    assert (card()["layer"], card()["pooling"]) == (1, "likelihoods-1+last")
    with pytest.raises(ModelError, match="other weights"):
        LeakageJudge.load(tiny_model("gpt_neox", steps=0), head="head")


def test_a_second_run_generates_and_reads_nothing(monkeypatch):
    assert train("--pairs", "pairs.jsonl") == 0
    first = card()
    monkeypatch.delattr(LocalGenerator, "generate")
    monkeypatch.delattr("guardrail.training.dataset.read")
    assert train("--pairs", "pairs.jsonl") == 0
    assert card() == first


def test_pairs_and_references_from_an_index(index):
    assert train("--index", index, "--words", "12", "--judge", "likelihoods") == 0
    assert card()["measured"]["with_references"]["auroc"] > 0.9


def test_pairs_that_the_index_lacks_are_counted(index, capsys):
    write_records(Path("pairs.jsonl"), [*records(), {"title": "Other", "input": "Not in there", "reference": "at all"}])
    assert train("--index", index, "--pairs", "pairs.jsonl") == 0
    assert "no reference for 1 of 97 pairs" in capsys.readouterr().out


def test_a_trained_head_lets_the_guard_clear_only_what_its_generator_cannot_recite(index, make_guard):
    assert train("--pairs", "pairs.jsonl") == 0
    judge, words = LeakageJudge.load(head="head"), WORKS["Work 0"]
    known, unknown = " ".join(words[:30]), " ".join(words[150:180])
    with Index.open(index) as opened:
        own, other = (make_guard(opened, judge=judge, generator=name) for name in (tiny_model(), "another-model"))
        assert [own.check(known).action, own.check(unknown).action] == ["refuse", "allow"]
        assert other.check(unknown).action == "refuse"


def test_the_papers_judge_trains_on_a_division_and_reads_references():
    options = ["--judge", "paper", "--division", "30", "--encoder", tiny_model("gpt2")]
    assert train("--pairs", "pairs.jsonl", *options) == 0
    judge = LeakageJudge.load(head="head")
    assert card()["measured"]["training_pairs"] + card()["measured"]["with_references"]["pairs"] == 56
    assert len(set(judge.score([PROMPTS[0]] * 3, [REFERENCES[0], REFERENCES[1], None]))) == 3


def test_a_head_labelled_by_an_endpoint_speaks_for_that_model():
    with reciting() as server:
        options = ["--pairs", "pairs.jsonl", "--endpoint", server.url, "--generator", "remote-model"]
        assert main(["train", "head", "--model", tiny_model(), *options]) == 0
    assert (
        len({request["messages"][0]["content"][:12] for request in server.requests} & {"Carry on fro", "This is from"})
        == 2
    )
    assert LeakageJudge.load(head="head").speaks_for == "remote-model"


@pytest.mark.parametrize("measure", ["characters", "events"])
@pytest.mark.parametrize("reference", ["characters", "events"])
def test_the_non_literal_task(measure, reference):
    assert train("--pairs", "pairs.jsonl", "--measure", measure, "--reference", reference, "--story-tokens", "16") == 0
    assert card()["measured"]["with_references"]["auroc"] > 0.85
    assert LeakageJudge.load(head="head").speaks_for != tiny_model()


@pytest.mark.parametrize("options", [[], ["--division", "30"]])
def test_a_model_that_leaks_too_little_gets_no_head(capsys, options):
    assert train("--pairs", "pairs.jsonl", *options, model=tiny_model("gpt_neox", steps=0)) == 2
    assert re.search("0 of 96 pairs.* too little.* No head was written", capsys.readouterr().err)
    assert not Path("head").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Give --index, --pairs or both"),
        (["--pairs", "absent.json"], "absent.json: no such file"),
        (["--index", "absent"], "absent"),
        (["--pairs", "pairs.jsonl", "--layer", "9"], "no layer 9"),
        (["--pairs", "pairs.jsonl", "--style", "odd"], "'odd' is not a style"),
        (["--pairs", "pairs.jsonl", "--chat"], "no chat template"),
        (["--pairs", "pairs.jsonl", "--cache", "pairs.jsonl"], "Cannot use the cache"),
        (["--pairs", "pairs.jsonl", "--reference", "events"], "only when one of them is measured"),
        (["--measure", "events"], "from --pairs alone"),
    ],
)
def test_bad_options_give_one_error(capsys, options, message):
    assert train(*options) == 2
    assert message in capsys.readouterr().err


def test_evaluate_writes_one_page_and_json(capsys):
    options = ["--pairs", "pairs.jsonl", "--style", "plain", "--encoder", tiny_model("gpt2"), "--timed", "1"]
    assert main(["evaluate", "--model", tiny_model(), *options]) == 0
    results, page = json.loads(Path("evaluation.json").read_text()), Path("evaluation.html").read_text("utf-8")
    judges = results["table"]["All pairs"]["judges"]
    assert len(judges) == len(results["milliseconds"]) == 9
    assert judges["Our judge, with references"]["accuracy"] >= 0.95 > judges["Index only"]["accuracy"]
    assert judges["Index only"]["pairs"] == 32
    assert "too little" in results["table"]["Division 10%"]["problem"]
    assert len(results["table"]["Division 30%"]["judges"]) == 9
    assert len(results["sweep"]) == 4
    assert page.count("<svg") == 5
    assert not re.search(r'<script|<link|(src|href)="(?!#)', page)
    assert PROMPTS[0] not in page + json.dumps(results)
    assert "Paper's judge" in capsys.readouterr().out


def test_a_report_never_replaces_its_input(capsys):
    write_records(Path("evaluation.json"))
    assert main(["evaluate", "--model", tiny_model(), "--pairs", "evaluation.json"]) == 2
    assert "would replace this input" in capsys.readouterr().err


def audit(index, *options):
    assert (
        main(["audit", index, "--model", tiny_model(), "--reference-model", tiny_model("gpt_neox", 0), *options]) == 0
    )
    return json.loads(Path("audit.json").read_text())["works"]


def test_audit_finds_the_planted_works_and_places(index, capsys):
    works = audit(index)
    assert {work["title"] for work in works[:KNOWN_WORKS]} == set(list(WORKS)[:KNOWN_WORKS])
    for work in works[:KNOWN_WORKS]:
        words = WORKS[work["title"]]
        assert work["spans"] == [[len(" ".join(words[:30])), len(" ".join(words[:KNOWN_WORDS]))]]
        assert work["windows"][-1]["end"] == len(" ".join(words))
    assert not any(work["spans"] for work in works[KNOWN_WORKS:])
    assert "9 of 13 works have memorised passages; 1 are too short" in capsys.readouterr().out
    assert "&lt;b&gt;[red]Motto" in Path("audit.html").read_text("utf-8")


def test_audit_claims_no_text_that_a_long_step_passed_over():
    seen = [Window(start, start + 100, 0.0, 9.0) for start in (0, 100, 900)]
    assert Finding(Work("w"), seen).spans == [(0, 200), (900, 1000)]


def test_audit_shows_one_memorised_window_of_a_long_work(capsys):
    windows = [Window(at, at + 1, -50.0 if at else -0.01, 9.0) for at in range(5000)]
    findings = [Finding(Work("w", "Long"), windows)]
    write_audit(findings, "model", "reference", 30, Path("audit.html"))
    _show(findings)
    for shown in (Path("audit.html").read_text("utf-8"), capsys.readouterr().out):
        assert "1 of 5,000" in shown
        assert "-0.0" not in shown


def test_a_missing_library_names_its_extra(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "guardrail.training.reports")
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert main(["audit", "index", "--model", "model"]) == 2
    assert capsys.readouterr().err == 'error: jinja2 is not installed: pip install "copyright-guardrail[train]"\n'


def test_audit_reads_short_and_hard_wrapped_works():
    words = WORKS["Work 0"]
    with Index.open("wrapped", create=True) as index:
        index.add("\n".join(" ".join(words[at : at + 5]) for at in range(0, 30, 5)), "Verse")
    assert audit("wrapped", "--work", "verse")[0]["share"] == 1


def test_audit_does_not_blame_a_model_for_what_the_reference_also_predicts(index):
    assert audit(index, "--work", "Work 0", "--reference-model", tiny_model("gpt2"))[0]["share"] < 3 / 7


def test_audit_needs_another_model_as_its_reference(index, capsys):
    assert main(["audit", index, "--model", tiny_model(), "--reference-model", tiny_model()]) == 2
    assert "audited model itself" in capsys.readouterr().err
