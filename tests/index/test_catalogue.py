import datetime
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ESSAY, STORY

from guardrail import CatalogueError, Entry, Index, InputError, Passage
from guardrail.index import fingerprints, writer
from guardrail.text import Words


def derived(folder):
    return {file.name: file.stat().st_size for file in (folder / "derived").iterdir()}


def test_a_work_keeps_its_description(index, folder):
    details = {"source": Path("a.txt"), "other_titles": ["Hives"], "holder": "Acme", "url": "https://example.org"}
    work = index.add(
        ESSAY, "Bees", "Ann Lee", "licensed", "news", metadata={"on": datetime.date(2020, 1, 2)}, **details
    )
    with Index.open(folder) as reopened:
        [stored] = reopened.works()
    assert stored == work == index.get(work.id) == index.get("a.txt") == index.get("bees")
    assert (stored.other_titles, stored.rights, stored.words) == (("Hives",), "licensed", Words.of(ESSAY).count)
    assert stored.metadata == work.metadata == {"on": "2020-01-02"}


def test_a_match_has_offsets_into_the_text_and_the_work(index, prose):
    index.add(f"{prose(1, 5000)} {ESSAY} {prose(2, 500)}", "Bees")
    text = f"She wrote 🙂: {ESSAY.upper()} Nice."
    [match] = index.search(text)
    assert text[match.start : match.end] == ESSAY.upper().rstrip(".")
    assert index.text(match.work, match.work_start, match.work_end) == ESSAY.rstrip(".")


def test_a_whole_long_work_is_one_match(index, prose):
    index.add(text := prose(1, 30_000), "Long")
    assert [(match.start, match.end, match.words) for match in index.search(text)] == [(0, len(text), 30_000)]


def test_a_copy_does_not_run_on_into_the_next_work(index, prose):
    index.add_many([Entry(prose(1), "One"), Entry(prose(2), "Two")])
    assert [(match.work.title, match.words) for match in index.search(f"{prose(1)} {prose(2)}")] == [
        ("One", 60),
        ("Two", 60),
    ]


AWKWARD = [
    "tide ",
    "mole, ",
    "\\nrope",
    "\\n1.5 ",
    "&eacute;t ",
    "<b>",
    "潮",
    "unbroken" * 4 + " ",
    "\n2. ",
    "\0",
    "ro\u0301w ",
]


@settings(max_examples=25)
@given(st.randoms(use_true_random=True), st.integers(-5, 6000), st.integers(0, 6000))
def test_any_part_of_a_work_can_be_read_and_matched(random, start, end):
    pieces = random.choices(AWKWARD, k=900)
    text = "It opens with a few plain words, then " + "".join(
        piece + f"w{random.randrange(999)}x " * (random.random() < 0.3) for piece in pieces
    )
    with tempfile.TemporaryDirectory() as folder, Index.open(folder, create=True) as index:
        work = index.add(text, "Awkward")
        assert index.text(work, start, end) == text[max(start, 0) : end]
        words = Words.of(text)
        [match] = index.search(text)
        assert (match.start, match.end) == (match.work_start, match.work_end) == (words.starts[0], words.stops[-1])


def test_adding_again_changes_nothing(index, folder):
    first = index.add(ESSAY, "Bees")
    files = derived(folder)
    assert index.add_many([Entry(ESSAY, "Bees")] * 2) == [(first, "unchanged")] * 2
    assert (index.works(), derived(folder)) == ([first], files)


def test_a_changed_text_replaces_its_work_and_keeps_its_rights(index, found):
    first = index.add(ESSAY, "Draft", source="a.txt", rights="owned")
    [(second, change)] = index.add_many([Entry(STORY, "Final", "a.txt")])
    assert (change, second.id, second.rights) == ("replaced", first.id, "owned")
    assert (found(index, ESSAY), found(index, STORY), index.works()) == ([], ["Final"], [second])


def test_a_work_replaced_within_one_call_leaves_its_last_text(index, found):
    index.add_many([Entry(ESSAY, "Draft", "a.txt"), Entry(STORY, "Final", "a.txt")])
    assert (found(index, ESSAY), found(index, STORY), index.verify()) == ([], ["Final"], [])


def test_two_works_may_share_a_title(index):
    index.add(ESSAY, "Notes")
    index.add(STORY, "Notes")
    with pytest.raises(InputError, match="2 works are called"):
        index.remove("Notes")


def test_rights_change_without_indexing_again(index, folder):
    index.add(ESSAY, "Bees")
    files = derived(folder)
    index.update("Bees", rights="open")
    assert ([match.work.rights for match in index.search(ESSAY)], derived(folder)) == (["open"], files)


@pytest.mark.parametrize("others", [100, 20_000])  # the fingerprints are built anew, or filtered
def test_removal_is_complete(index, folder, prose, found, others):
    index.add_many([Entry(prose(1, others), "Kept"), Entry(ESSAY, "Hidden Hives", author="Ann Quillfeather")])
    index.remove("Hidden Hives")
    assert (found(index, ESSAY), found(index, prose(1)), index.mentions("Hidden Hives")) == ([], ["Kept"], [])
    assert sum(table.entries for table in index.collection().tables) == others - 6
    stored = b"".join(file.read_bytes() for file in folder.rglob("*.*"))
    assert not any(word in stored for word in (b"Beekeepers", b"Hidden Hives", b"Quillfeather"))


def test_removing_everything_leaves_a_usable_index(index, folder, found):
    index.remove(index.add(ESSAY, "Bees"))
    assert (found(index, ESSAY), derived(folder)) == ([], {})
    index.add(ESSAY, "Again")
    assert found(index, ESSAY) == ["Again"]


def test_adding_a_work_leaves_the_large_file_alone_and_files_stay_few(index, folder, prose, found):
    index.add(prose(0, 100_000), "Large")
    [large] = derived(folder)
    for number in range(1, 31):
        index.add(prose(number, 1000), f"Small {number}")
    assert large in derived(folder)
    assert len(derived(folder)) <= 4
    assert all(found(index, prose(number)) == [f"Small {number}"] for number in range(1, 31))


def test_more_words_than_one_file_holds(index, folder, prose, found, monkeypatch):
    for module in (writer, fingerprints):
        monkeypatch.setattr(module, "MOST_POSITIONS", 1000)
    assert len(index.add_many(Entry(prose(number, 300), str(number)) for number in range(10))) == 10
    assert len(derived(folder)) == 4
    assert all(found(index, prose(number)) == [str(number)] for number in range(10))
    with pytest.raises(InputError, match="over the limit"):
        index.add(prose(99, 1001), "Too long")


def test_public_domain_wins_only_for_the_shared_passage(index):
    index.add(f"{STORY} {ESSAY}", "Annotated edition")
    index.add(STORY, "Original", rights="public_domain")
    text = f"{STORY} {ESSAY}"
    free, protected = index.search(text)
    assert (free.work.title, protected.work.title) == ("Original", "Annotated edition")
    assert text[protected.start : protected.end] == ESSAY.rstrip(".")
    assert index.text(protected.work, protected.work_start, protected.work_end) == ESSAY.rstrip(".")


def test_public_domain_wins_among_hundreds_of_works(index, prose, found):
    index.add_many(Entry(f"{prose(number)} {ESSAY}", str(number)) for number in range(250))
    assert "150" not in found(index, ESSAY)
    index.update("150", rights="public_domain")
    assert found(index, ESSAY) == ["150"]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (Entry("", "Empty"), "Empty has no words"),
        (Entry(" … ", "Dots"), "no words"),
        (Entry(b"bytes", "Bytes"), "must be a string"),
        (Entry("text", " "), "needs a title"),
        (Entry("text", "T", rights="mine"), "Choose from: restricted"),
        (Entry("text", "T", kind="novel"), "Choose from: prose"),
        (Entry("text", "T", author=7), "not valid text"),
        (Entry("text", "T", source=7), "not valid text"),
        (Entry("text", "T", other_titles=7), "not valid text"),
        (Entry("text", "\ud800"), "not valid text"),
        (Entry("text", "T", metadata={(1, 2): 3}), "metadata"),
        ("just text", "must be an Entry"),
    ],
)
def test_a_bad_entry_is_named_and_the_rest_are_added(index, entry, cause):
    entries, errors = [Entry(ESSAY, "Before"), entry, Entry(STORY, "After")], []
    with pytest.raises(InputError, match=cause):
        index.add_many(entries)
    assert index.works() == []
    index.add_many(entries, errors.append)
    assert ([work.title for work in index.works()], len(errors)) == (["Before", "After"], 1)


@pytest.mark.parametrize("name", ["Nothing", "a\0b", "\ud800", None])
def test_an_unknown_work_is_an_error_and_nothing_is_removed(index, name):
    index.add(ESSAY, "Bees")
    with pytest.raises(InputError):
        index.remove("Bees", name)
    assert len(index.works()) == 1


@pytest.mark.parametrize("text", ["", " ", "\ud800\0", "one", "x" * 100_000])
def test_any_text_can_be_searched(index, text):
    assert index.search(text) == index.mentions(text) == []
    index.add(ESSAY + "\ud800", "Bees")
    assert index.search(text) == index.mentions(text) == []


@pytest.mark.parametrize(
    "call",
    [
        lambda index: index.add(STORY, "Other", other_titles=[None]),
        lambda index: index.add(STORY, "Other", other_titles=5),
        lambda index: index.update("Bees", other_titles=[None]),
        lambda index: index.add_many(Entry(STORY, "Other")),
        lambda index: index.add_passages(None),
        lambda index: index.add_passages([Passage(None)]),
        lambda index: index.add_passages([Passage(STORY, None)]),
        lambda index: index.text("Bees", 0, None),
        lambda index: index.text(None, 0, 5),
        lambda index: index.open(None),
        lambda index: index.open("a\0b", create=True),
    ],
)
def test_a_bad_argument_is_an_input_error(index, call):
    work = index.add(ESSAY, "Bees", other_titles=None)
    with pytest.raises(InputError):
        call(index)
    assert index.works() == [work]


def test_a_works_text_is_read_by_its_title(index):
    index.add(ESSAY, "Bees")
    assert index.text("Bees", 4, 20) == ESSAY[4:20]


def test_a_mistyped_path_is_an_error_and_makes_nothing(folder):
    with pytest.raises(CatalogueError, match="There is no index at"):
        Index.open(folder)
    assert not folder.exists()


def test_any_folder_name_will_do(tmp_path, found):
    with Index.open(tmp_path / "50% of? #1 目录", create=True) as index:
        index.add(ESSAY, "Bees")
        assert found(index, ESSAY) == ["Bees"]
