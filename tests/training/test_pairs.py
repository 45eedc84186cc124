import json

import pytest
from planted import WORKS

from guardrail import Index, InputError
from guardrail.training.catalogue import as_served, sample_pairs
from guardrail.training.examples import Example
from guardrail.training.pairs import Pair, read_pairs

ROW = {"title": "The Tide  Mill", "input": "Café lights\u2028dimmed ", "reference": " one by one", "id": 4}
LINE = json.dumps(ROW, ensure_ascii=False)


@pytest.mark.parametrize(
    "data",
    [
        f"{LINE}\n{LINE}".encode(),
        f"\n{LINE}\r\n\r\n{LINE}\r\n".encode("utf-8-sig"),
        f"{LINE}\n".encode("utf-8-sig") * 2,
        json.dumps([ROW, ROW], indent=2).encode("utf-16"),
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    (tmp_path / "pairs").write_bytes(data)
    expected = Pair("the tide mill", "Café lights\u2028dimmed", "one by one", title="The Tide Mill")
    assert read_pairs(tmp_path / "pairs") == [expected, expected]


@pytest.mark.parametrize(
    ("text", "needs", "message"),
    [
        ("", "text", "is empty"),
        ("[]", "text", "holds no pairs"),
        (f"{LINE}\n{{", "text", "line 2: is not JSON"),
        ("[" * 100_000, "text", "is not JSON"),
        ("[1]", "text", "item 1: is not a JSON object"),
        (json.dumps(ROW | {"title": None}), "text", 'line 1: "title"'),
        (json.dumps(ROW | {"reference": "..."}), "text", '"reference"'),
        (LINE, "events", '"reference_events"'),
        (json.dumps(ROW | {"reference_characters": [[]]}), "characters", "aliases"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, needs, message):
    (tmp_path / "pairs").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"pairs: .*{message}"):
        read_pairs(tmp_path / "pairs", {needs})


@pytest.fixture
def index(tmp_path):
    with Index.open(tmp_path / "index", create=True) as index:
        index.add(" ".join(WORKS["Work 0"]), "Long")
        index.add(" ".join(WORKS["Work 1"][:25]), "Short")
        yield index


def test_pairs_from_an_index_are_its_text_and_do_not_overlap(index):
    pairs = sample_pairs(index, 9, 10, 10)
    assert [pair.title for pair in pairs] == ["Short"] + ["Long"] * 8
    starts = sorted(" ".join(WORKS["Work 0"]).index(pair.passage + pair.reference) for pair in pairs[1:])
    assert len(set(starts)) == 8
    assert {(len(pair.passage.split()), len(pair.reference.split())) for pair in pairs} == {(10, 10)}
    assert pairs == sample_pairs(index, 9, 10, 10)


def test_references_are_retrieved_as_the_guard_does(index):
    words = WORKS["Work 0"]
    passage = " ".join(words[20:40])
    served = as_served(Example("long", f"Go on: {passage.upper()}", "from the file", 1), index)
    assert served.prompt == passage
    assert served.reference.split()[:20] == words[40:60]
    assert as_served(Example("other", " ".join(WORKS["Work 2"][:20]), "from the file", 1), index).reference == ""
