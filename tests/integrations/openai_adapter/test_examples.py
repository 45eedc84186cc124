"""The example on a real model, and the code in the docs."""

import runpy
from pathlib import Path

from manual import python_blocks
from samples import longest_run
from servers import smollm

ROOT = Path(__file__).parents[3]


def test_the_example_on_a_real_model(guard, monkeypatch, capsys):
    with smollm() as url:
        monkeypatch.setattr("sys.argv", ["openai_rag.py", url])
        example = runpy.run_path(str(ROOT / "examples/openai_rag.py"))
    printed, decision = capsys.readouterr().out, example["completion"].guardrail
    assert "open" in printed.splitlines()[1]
    assert decision["action"] == "rewrite"
    assert decision["message"] in printed
    assert longest_run(printed, example["DOCUMENTS"][0]) <= 25


def test_the_docs(model, guard, monkeypatch, capsys):
    monkeypatch.setattr("openai.OpenAI", model.client)
    monkeypatch.setattr("guardrail.Guard.load", lambda index: guard)
    blocks = python_blocks(ROOT / "docs/openai.md")
    exec("\n".join(blocks), {})
    assert capsys.readouterr().out.split() == ["At", "nine.", "allow", "rewrite"]
