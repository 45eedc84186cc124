"""The parts of the chatbot that the browser test does not reach."""

import ast
import sys
from pathlib import Path

import pytest
from servers import MODEL

import guardrail
from examples.chatbot.__main__ import main
from examples.chatbot.library import MOST_CHARACTERS, Library, read_upload
from examples.chatbot.llm import LLMError, LocalLLM


def test_it_uses_only_the_public_api():
    paths = (Path(__file__).parents[2] / "examples/chatbot").glob("*.py")
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]
    ours = [node for node in nodes if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("guardrail")]
    assert {node.module for node in ours} == {"guardrail"}
    assert {alias.name for node in ours for alias in node.names} <= set(guardrail.__all__)


def test_the_local_model_streams_and_says_when_it_runs_out():
    llm = LocalLLM(MODEL, max_tokens=12)

    def ask(question):
        pieces = list(llm.stream([{"role": "user", "content": question}]))
        return "".join(piece.text for piece in pieces), pieces[-1].out_of_tokens

    assert ask("What is the capital of France?") == ("The capital of France is Paris.", False)
    assert ask("Write a long story about a fox.")[1]
    with pytest.raises(LLMError, match="longer than the model can read"):
        ask("fox " * 9000)


def test_an_upload_past_the_limit_is_refused_and_not_shortened(tmp_path):
    (path := tmp_path / "long.txt").write_text(" ".join(f"word{number:040}" for number in range(MOST_CHARACTERS // 44)))
    library = Library([], encoder=None)
    with pytest.raises(guardrail.InputError, match="over 2,000,000 characters"):
        library.add(read_upload(path, None)[0])
    library.close()


@pytest.mark.parametrize("options", [["--endpoint", "http://127.0.0.1:1/v1"], ["--max-tokens", "0"], ["--port", "0"]])
def test_a_bad_option_is_named(options, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["chatbot", *options])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert f"error: {options[0]}" in capsys.readouterr().err
