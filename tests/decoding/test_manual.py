from pathlib import Path

from manual import python_blocks


def test_the_manuals_example_runs(capsys):
    (block,) = python_blocks(Path(__file__).parents[2] / "docs" / "decoding.md")
    exec(block, {})
    assert capsys.readouterr().out.startswith("Detection(marked=")
