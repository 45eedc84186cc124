"""format-1.zip was written by release 0.1.0. Never make it again: every later release must open it as it is."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from guardrail import CatalogueError, Entry, Index

WORKS = [
    Entry(
        "The ferryman of Skarn kept a ledger of every passenger who never came back, and on winter evenings he read "
        "the names aloud to his dog. He did not think of them as lost. He supposed that the far bank had better bread, "
        "or kinder weather, and that one spring he would tie up the boat and go to see for himself.",
        "The Ferryman's Ledger",
        "ferryman.txt",
        ("Far Bank",),
        "Odile Marsh",
        "Thistledown Press",
        url="https://example.org/ferryman",
        metadata={"edition": 2},
    ),
    Entry("灯塔的看守人每天黄昏爬上一百级台阶，擦亮玻璃，然后坐下来给远方的妹妹写一封从不寄出的信。", "灯塔来信"),
    Entry("Старый паромщик каждое утро считал чаек, записывал число в тетрадь и никому её не показывал.", "Чайки"),
    Entry("낡은 등대의 관리인은 매일 저녁 계단을 올라 유리를 닦고 동생에게 부치지 않을 편지를 썼다", "등대"),
    Entry(
        "Œuvre n° 1357 : l'<b>été</b> &agrave; Großwaldhausen,\n2. ﬁve Donaudampfschifffahrtskapitäne, ζέστη, ほたる, "
        "น้ำขึ้น, مرحبا, नदी — quickly vexed by jazzy 24680 wharf_men.",
        "Every Kind of Letter",
        rights="public_domain",
        kind="poem",
    ),
]


@pytest.fixture
def old(folder):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), folder)
    with Index.open(folder) as index:
        yield index


def test_format_1_is_read(old):
    assert old.verify() == []
    for entry, work in zip(WORKS, old.works(), strict=True):
        [match] = old.search(entry.text)
        assert (match.work, match.words, old.text(work, 0, 1000)) == (work, work.words, entry.text)
    assert [mention.work.metadata for mention in old.mentions("Far Bank")] == [{"edition": 2}]
    assert len(old.mentions("a novel by marsh")) == 1


def test_its_vectors_are_read(old, found):
    text = " ".join("thing" if at % 4 == 3 else word for at, word in enumerate(WORKS[0].text.split()))
    assert old.embedded
    assert found(old, text, reworded=True) == [WORKS[0].title]


def test_this_release_makes_the_same_fingerprints(old, folder):
    [file] = folder.rglob("*.fingerprints")
    stored = file.read_bytes()
    file.unlink()
    old.verify(repair=True)
    assert [file.read_bytes() for file in folder.rglob("*.fingerprints")] == [stored]


def test_it_can_be_changed(old, prose, found):
    assert {added.change for added in old.add_many(WORKS)} == {"unchanged"}
    old.remove(WORKS[0].title)
    old.add(prose(1), "New")
    assert (found(old, f"{WORKS[0].text} {prose(1)}"), old.verify()) == (["New"], [])


def test_a_later_format_is_refused(index, folder):
    with closing(sqlite3.connect(folder / "catalogue.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(CatalogueError, match=r"has format 2.*Upgrade"):
        Index.open(folder)


@pytest.mark.parametrize("create", [False, True])
def test_another_programs_file_is_refused_and_left_alone(tmp_path, create):
    file = tmp_path / "catalogue.sqlite"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("CREATE TABLE theirs (x)")
    for contents in (file.read_bytes(), b"not a database " * 100):
        file.write_bytes(contents)
        with pytest.raises(CatalogueError):
            Index.open(tmp_path, create=create)
        assert file.read_bytes() == contents
