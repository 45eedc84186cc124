import json
import random
from pathlib import Path
from typing import NamedTuple

import pytest

from guardrail.cli import main
from guardrail.scan import pieces, sorting


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def findings(self):
        """By path, from --json."""
        return {line["path"]: line["findings"] for line in map(json.loads, self.out.splitlines())}

    @property
    def kinds(self):
        return {path: [finding["kind"] for finding in findings] for path, findings in self.findings.items()}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `guardrail scan` in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        return Result(main(["scan", *map(str, arguments)]), *capsys.readouterr())

    return command


@pytest.fixture
def index(sample_index):
    return sample_index._database.folder


@pytest.fixture
def scan(command, index):
    """With the sample index and --json, in this process."""
    return lambda *arguments: command(*arguments, "--index", index, "--json", "--jobs", 1)


@pytest.fixture
def save(command):
    """Writes text or bytes, or a list as JSON Lines."""

    def save(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps({"text": one} if isinstance(one, str) else one) + "\n" for one in content)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


@pytest.fixture
def prose():
    """So many made-up words, twelve to a line."""

    def prose(seed, count):
        chance = random.Random(seed)
        words = ("".join(chance.choices("bdfgkprstaeu", k=6)) for _ in range(count))
        return "".join(word + ("\n" if at % 12 == 11 else " ") for at, word in enumerate(words))[:-1]

    return prose


@pytest.fixture
def shrink(monkeypatch):
    """Makes a small file take the paths of a huge one."""

    def shrink(block=2_000):
        monkeypatch.setattr(pieces, "BLOCK", block)
        monkeypatch.setattr(pieces, "CONTEXT", 1_500)
        monkeypatch.setattr(sorting, "MOST_RECORDS", 200)

    return shrink
