"""Real kills, a full disk, and damage."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from samples import ESSAY, STORY

from guardrail import CatalogueError, Entry, Index

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and file size limits")
ENDINGS = {"kill_at_call": -9, "kill_at_byte": -getattr(signal, "SIGXFSZ", 0), "refuse_bytes": 3}
AFTER = {"add": ["Kept", "Old", "New"], "replace": ["Kept", "New"], "remove": ["Kept"], "create": ["New"]}


@posix
@pytest.mark.parametrize("change", AFTER)
@pytest.mark.parametrize("stop", ENDINGS)
def test_an_interrupted_write_leaves_the_old_or_the_new_index(folder, prose, found, stop, change):
    before = [] if change == "create" else ["Kept", "Old"]
    if before:
        with Index.open(folder, create=True) as index:
            index.add_many([Entry(prose("Kept", 5000), "Kept"), Entry(prose("Old", 500), "Old", "old.txt")])
    command = [sys.executable, Path(__file__).with_name("interrupted_writes.py"), folder, stop, change]
    lines = subprocess.run(command, input=prose("New", 2000), text=True, capture_output=True, check=True).stdout
    copies, statuses = zip(*(line.split("\t") for line in lines.splitlines()), strict=True)
    assert set(map(int, statuses[:-1])) == {ENDINGS[stop]}

    outcomes = []
    for copy in copies:
        with Index.open(copy, create=not before) as index:
            outcomes.append([work.title for work in index.works()])
            assert found(index, " ".join(map(prose, ("Kept", "Old", "New")))) == outcomes[-1]
            assert index.verify() == []
            index.add(ESSAY, "Later")
            assert len(list(Path(copy, "derived").iterdir())) == len(index.collection().tables)  # no litter
    old = outcomes.count(before)
    assert 5 < old < len(outcomes)
    assert outcomes == [before] * old + [AFTER[change]] * (len(outcomes) - old)


FILL_THE_DISK = """
import sys
from guardrail import CatalogueError, Index
index, words = Index.open(sys.argv[1], create=True), sys.stdin.read().split()
texts = [" ".join(words[at : at + 5000]) for at in range(0, len(words), 5000)]
try:
    for added, text in enumerate(texts):
        index.add(text, str(added))
except CatalogueError as error:
    print(error)
assert 0 < added == len(index.works()) and index.verify() == []
assert [bool(index.search(text)) for text in texts[: added + 1]] == [True] * added + [False]
"""


def test_a_full_disk_is_an_error_and_loses_nothing(tmp_path, prose):
    mount = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs -o size=1m small "$0" && "$@"',
        tmp_path,
    ]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a small private file system here")
    command = [*mount, sys.executable, "-c", FILL_THE_DISK, tmp_path]
    output = subprocess.run(command, input=prose(1, 150_000), text=True, stdout=subprocess.PIPE, check=True).stdout
    assert "disk is full" in output or "No space left" in output


def test_an_error_in_the_callers_entries_undoes_the_write(index):
    def entries():
        yield Entry(ESSAY, "Bees")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.add_many(entries())
    assert index.works() == []


@pytest.mark.parametrize(
    ("damage", "noticed_by_search"),
    [
        (lambda file: shutil.rmtree(file.parent), True),
        (lambda file: file.write_bytes(b""), True),
        (lambda file: file.write_bytes(file.read_bytes()[:-2]), True),
        (lambda file: file.write_bytes(bytes(file.stat().st_size)), True),
        (lambda file: file.write_bytes(file.read_bytes()[:-2] + b"ab"), False),
    ],
)
def test_damaged_fingerprints_are_reported_and_rebuilt(index, folder, found, damage, noticed_by_search):
    index.add_many([Entry(ESSAY, "Bees"), Entry(STORY, "Story")])
    [file] = folder.rglob("*.fingerprints")
    original = file.read_bytes()
    damage(file)
    if noticed_by_search:
        with pytest.raises(CatalogueError, match="--repair"):
            index.search(ESSAY)
    assert index.verify() == [f"{file} is missing or damaged"]
    assert index.verify(repair=True) == []
    assert [file.read_bytes() for file in folder.rglob("*.fingerprints")] == [original]
    assert found(index, ESSAY) == ["Bees"]


def test_damaged_text_is_reported(index, folder):
    index.add(ESSAY, "Bees")
    with closing(sqlite3.connect(folder / "catalogue.sqlite")) as connection, connection:
        connection.execute("UPDATE blocks SET text = replace(text, 'hives', 'wives')")
    assert index.verify(repair=True) == ["The stored text of 'Bees' is damaged: remove the work and add it again"]
