"""The example on a real model, and the code in the docs."""

import runpy
from pathlib import Path

from manual import python_blocks
from samples import NOTICED, longest_run

from llama_index_guardrail import decision_of

ROOT = Path(__file__).parents[3]


def test_the_example_on_a_real_model(capsys):
    example = runpy.run_path(str(ROOT / "examples/llama_index_rag.py"))
    printed, decision = capsys.readouterr().out, decision_of(example["response"])
    assert "open" in printed.splitlines()[1]
    assert decision["action"] == "rewrite" and decision["message"] in printed
    assert 7 < longest_run(printed, example["STORY"]) <= 25


def test_the_docs(tmp_path, monkeypatch, capsys):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/essay.txt").write_text(NOTICED, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    blocks = python_blocks(ROOT / "docs/llama-index.md")
    exec("\n".join(blocks), {})
    assert capsys.readouterr().out.split() == ["rewrite", "allow", "rewrite"]
