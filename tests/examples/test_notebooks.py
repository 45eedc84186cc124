"""Each notebook runs with no key, and shows what its text says that it shows."""

import os
import re
import sysconfig
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[2] / "examples"
GUARDED = ["here is a summary instead", "rewrite, notice risk", "allow: ", "refuse: I can't reproduce"]
SHOWS = {
    "1_guard_a_langchain_chain": GUARDED,
    "2_guard_a_llama_index_engine": GUARDED,
    "3_tune_a_policy_in_shadow_mode": ["2 added", "6 of 8 actions", "Senn Valley Post", "8 of 8 actions", "not shown]"],
    "4_train_a_judge_and_audit_a_model": [
        "Work 13: refuse",
        "Work 15: allow",
        "Found 10 of 10 planted works, and 0 others",
        "<Figure size",
    ],
}


def read(name):
    return nbformat.read(EXAMPLES / f"{name}.ipynb", as_version=4)


def shown(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(output.get("text") or output.data["text/plain"] for output in outputs)


def test_every_notebook_is_listed():
    assert {path.stem for path in EXAMPLES.glob("*.ipynb")} == set(SHOWS)


@pytest.mark.parametrize("name", SHOWS)
def test_it_is_saved_as_run_from_top_to_bottom_with_no_local_path(name):
    notebook = read(name)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert [text for text in SHOWS[name] if text not in shown(notebook)] == []
    # Whether an LLM copies enough to be cut can turn on the CPU's rounding, so only the saved run must show it.
    assert SHOWS[name] is not GUARDED or shown(notebook).count("is not shown]") == 1
    assert re.findall(r"(?<![\w.])/\w+/\S+|Warning", shown(notebook)) == []
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert [link for link in re.findall(r"\]\(([^)#]+)", prose) if not (EXAMPLES / link).exists()] == []


@pytest.mark.parametrize("name", SHOWS)
def test_it_runs(name, monkeypatch):
    for key in [key for key in os.environ if key.endswith("_API_KEY")]:
        monkeypatch.delenv(key)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    notebook = NotebookClient(read(name), timeout=600, resources={"metadata": {"path": str(EXAMPLES)}}).execute()
    assert [text for text in SHOWS[name] if text not in shown(notebook)] == []
