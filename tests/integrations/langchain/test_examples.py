"""The examples on a real model, and the code in the docs."""

import runpy
from pathlib import Path

import pytest
from fake_langchain import PROMPT, Fixed, calling, format_docs, scripted
from langchain_core.documents import Document
from manual import python_blocks
from samples import NOTICED, longest_run

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("name", ["langchain_rag.py", "langgraph_rag.py"])
def test_an_example_on_a_real_model(name, capsys):
    example = runpy.run_path(str(ROOT / "examples" / name))
    ordinary, copying = capsys.readouterr().out.split("\n> ")
    assert "open" in ordinary.splitlines()[1]
    assert "I can't" not in ordinary
    assert copying.splitlines()[1].startswith("I can't reproduce a protected text")
    assert longest_run(copying, example["STORY"]) <= 25


def test_the_docs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    documents = [Document(NOTICED, metadata={"source": "essay.txt"})]
    app = {"documents": documents, "retriever": Fixed(documents=documents), "format_docs": format_docs}
    app |= {"prompt": PROMPT, "llm": scripted("A summary.", calling("search", query="hives"), "At night.")}
    blocks = python_blocks(ROOT / "docs/langchain.md")
    exec("\n".join(blocks), app)
    assert capsys.readouterr().out.split() == ["rewrite", "allow", "rewrite"]
    assert app["answer"].startswith("I can't")
