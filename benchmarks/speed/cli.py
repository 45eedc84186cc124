"""The `guardrail` command, each time as a whole process."""

import subprocess
import sys
from itertools import count
from pathlib import Path

from speed.bench import Row
from speed.report import Sample, figure, median

GUARDRAIL = Path(sys.executable).with_name("guardrail")
MOST_MILLISECONDS = 200


def launch(*command):
    launcher = [sys.executable, "-I", "-S", Path(__file__).with_name("launch.py")]
    output, _, figures = subprocess.check_output([*launcher, *command], text=True).rpartition("\n")
    return Sample(*map(float, figures.split()), output)


def command_row(name, command, says, runs):
    return Row(name, launch, command, lambda sample: says in sample.output, runs)


async def run(bench):
    inputs, options, numbers = bench.inputs, bench.options, count()

    def new_path():
        return options.scratch / f"cli-{next(numbers)}"

    def saved(text):
        (path := new_path().with_suffix(".txt")).write_text(text, "utf-8")
        return path

    def check(text):
        return GUARDRAIL, "check", inputs.question(), "--index", options.index, "--document", saved(text)

    def scan(files):
        """One file in ten is copied from a book."""
        (folder := new_path()).mkdir()
        for number in range(files):
            text = inputs.unprotected if number % 10 else inputs.protected
            (folder / f"{number}.txt").write_text(text(1000), "utf-8")
        return GUARDRAIL, "scan", folder, "--index", options.index

    def rows(scale):
        words = 2000 * scale
        return [
            command_row(
                f"check: a question, {words:,} unprotected words",
                lambda: check(inputs.unprotected(words)),
                "allow: notice risk not scored",
                8,
            ),
            command_row(
                f"check: a question, {words:,} protected words",
                lambda: check(inputs.protected(words)),
                "allow: notice risk 0",
                3,
            ),
            command_row(
                f"index add --no-vectors: a file of {50 * words:,} words",
                lambda: (GUARDRAIL, "index", "add", new_path(), saved(inputs.protected(50 * words)), "--no-vectors"),
                "1 added",
                3,
            ),
            command_row(f"scan: {100 * scale:,} files of 1,000 words", lambda: scan(100 * scale), "flagged:", 3),
        ]

    python = command_row("Python alone", lambda: (sys.executable, "-c", "pass"), "", 20)
    starts = [
        command_row("import guardrail", lambda: (sys.executable, "-c", "import guardrail"), "", 20),
        command_row("guardrail --help", lambda: (GUARDRAIL, "--help"), "usage: guardrail", 20),
    ]
    await bench.table("Starting", [python, *starts])
    for row in starts:
        spent = median(row.samples)
        bench.target(row.name, f"under {MOST_MILLISECONDS} ms", f"{figure(spent)} ms", spent < MOST_MILLISECONDS)
    bench.warm_up = False  # every call is a new process
    await bench.at_both_sizes(rows)
