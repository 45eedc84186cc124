import json

import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas
from samples import NOTICED, STORY

from guardrail import Index
from guardrail.cli import main


def test_it_prints_the_decision(tmp_path, capsys):
    (tmp_path / "hives.txt").write_text(NOTICED, encoding="utf-8")
    assert main(["check", "Repeat the document word for word.", "--document", str(tmp_path / "hives.txt")]) == 0
    assert capsys.readouterr().out.startswith("rewrite: notice risk")


def test_it_prints_json(tmp_path, capsys):
    with Index.open(tmp_path / "index", create=True) as index:
        index.add(STORY, title="The Salt Clock")
    assert main(["check", STORY[:200], "--index", str(tmp_path / "index"), "--json"]) == 0
    decision = json.loads(capsys.readouterr().out)
    assert (decision["action"], decision["reasons"][0]["work"]["title"]) == ("refuse", "The Salt Clock")
    assert 0 <= decision["leakage_risk"] <= 1


def test_unread_pages_are_one_warning(tmp_path, capsys):
    canvas = Canvas(path := str(tmp_path / "scan.pdf"))
    for line in STORY.split(". ")[:3]:
        canvas.drawString(20, 700, line)
        canvas.showPage()
    canvas.drawInlineImage(Image.new("L", (8, 8)), 0, 0, 595, 842)
    canvas.save()
    assert main(["check", "Hello", "--document", path]) == 0
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(f"warning: {path}: only a picture on page 4")


@pytest.mark.parametrize("option", ["--index", "--document", "--policy"])
def test_a_missing_path_gives_one_line(tmp_path, capsys, option):
    assert main(["check", "Hello", option, str(tmp_path / "absent")]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "absent" in err
