import csv
import subprocess
import sys
from pathlib import Path

from samples import WORKS

SPEED = Path(__file__).parents[2] / "benchmarks" / "speed"


def test_a_group_runs_on_the_sample_works(tmp_path):
    with (tmp_path / "books.csv").open("w", encoding="utf-8", newline="") as manifest:
        rows = [[name, work.title, work.author] for name, work in WORKS.items()]
        csv.writer(manifest).writerows([["file", "title", "author"], *rows])
    for name, work in WORKS.items():
        (tmp_path / name).write_text(work.text, "utf-8")
    command = [sys.executable, SPEED, tmp_path / "books.csv", "--only", "filter", "--runs", "0.01"]
    printed = subprocess.check_output(command, text=True)
    assert "| The usual size | median | 99th percentile |" in printed
    assert "| filter: 300 words, clean |" in printed
    assert "| afilter_stream: 3,000 words, all copied |" in printed
