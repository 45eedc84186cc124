"""Readers and writers in other threads and processes, and an index that cannot be written."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from samples import ESSAY, STORY

from guardrail import Entry, Index
from guardrail.matching.matches import find_matches
from guardrail.text import Words

OPEN = "import sys; from guardrail import Index; index = Index.open(sys.argv[1], create=True)\n"


def start(code, *arguments):
    return subprocess.Popen([sys.executable, "-c", OPEN + code, *arguments], stdout=subprocess.PIPE, text=True)


def test_readers_see_the_old_index_during_a_write_and_then_the_new(index, folder, prose, found):
    def everywhere():
        other = start("print(*(match.work.title for match in index.search(sys.argv[2])))", folder, f"{ESSAY} {STORY}")
        with ThreadPoolExecutor() as pool:
            return [pool.submit(found, index, f"{ESSAY} {STORY}").result(), other.communicate()[0].split()]

    def entries():
        yield Entry(STORY, "New", "a.txt")
        yield Entry(prose(1, 1000) * 1000, "Larger than SQLite's cache")
        assert everywhere() == [["Old"]] * 2

    index.add(ESSAY, "Old", source="a.txt")
    index.add_many(entries())
    assert everywhere() == [["New"]] * 2


def test_a_passage_is_never_missed_while_another_process_keeps_replacing_its_work(index, folder, found):
    index.add(ESSAY, "Bees", source="a.txt")
    writer = start("for n in range(150): index.add('new ' * n + sys.argv[2], 'Bees', source='a.txt')", folder, ESSAY)

    def read(text):
        seen = set()
        while writer.poll() is None:
            seen.add(tuple(found(index, text)))
        return seen

    with writer, ThreadPoolExecutor() as pool:
        assert list(pool.map(read, [ESSAY, " ".join(ESSAY.split()[20:27]), STORY])) == [{("Bees",)}, {("Bees",)}, {()}]
    assert writer.returncode == 0


def test_an_answer_under_way_still_meets_a_replaced_work(index):
    index.add(ESSAY, "Old", source="a.txt")
    collection = index.collection()
    index.add(f"{STORY} {ESSAY}", "New", source="a.txt")
    assert [match.work.title for match in find_matches(Words.of(ESSAY), collection)] == ["New"]


def test_writers_in_several_processes_and_threads_lose_nothing(folder, prose, found):
    code = "for text in sys.argv[2:]: index.add(text, text[:20])"
    texts = [prose(number) for number in range(40)]
    writers = [start(code, folder, *texts[at : at + 10]) for at in (0, 10, 20)]
    with Index.open(folder, create=True) as index, ThreadPoolExecutor() as pool:
        list(pool.map(lambda text: index.add(text, text[:20]), texts[30:]))
        assert [(writer.communicate()[0], writer.returncode) for writer in writers] == [("", 0)] * 3
        assert [found(index, text) for text in texts] == [[text[:20]] for text in texts]
        assert index.verify() == []


READ_ONLY = """
import os, sys
from guardrail import CatalogueError, Index
with Index.open(sys.argv[1]) as index:
    index.search(sys.argv[2])  # loads every module while they can still be read
if os.geteuid() == 0:  # permissions do not bind root
    os.setuid(65534)
index = Index.open(sys.argv[1], create=True)
print(len(index.search(sys.argv[2])), len(index.mentions("recite Bees")), index.verify())
try:
    index.remove("Bees")
except CatalogueError as error:
    print(error)
"""


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX permissions")
def test_a_read_only_index_opens():
    with tempfile.TemporaryDirectory() as folder:
        with Index.open(folder, create=True) as index:
            index.add(ESSAY, "Bees")
        for path in (Path(folder), *Path(folder).rglob("*")):
            path.chmod(0o555)
        read, error = subprocess.check_output([sys.executable, "-c", READ_ONLY, folder, ESSAY], text=True).splitlines()
    assert read == "1 1 []"
    assert "Cannot write" in error
    assert "readonly" in error
