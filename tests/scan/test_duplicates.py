import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import ESSAY, PLAIN

from guardrail.scan import sorting

APACHE = """# Copyright 2024 Fenwick Tools
#
# Licensed under the Apache License, Version 2.0 (the "License");
# you may not use this file except in compliance with the License.
# You may obtain a copy of the License at
#
#     http://www.apache.org/licenses/LICENSE-2.0
#
# Unless required by applicable law or agreed to in writing, software
# distributed under the License is distributed on an "AS IS" BASIS,
# WITHOUT WARRANTIES OR CONDITIONS OF ANY KIND, either express or implied.
# See the License for the specific language governing permissions and
# limitations under the License.
"""


def changed(text, every):
    return " ".join("other" if at % every == every // 2 else word for at, word in enumerate(text.split()))


def test_duplicates_are_sought_only_on_request(scan, save):
    assert scan(save("a.txt", ESSAY), save("b.txt", ESSAY)).status == 0
    assert scan("a.txt", "b.txt", "--duplicates").kinds == {"b.txt": ["near_duplicate"]}


@pytest.mark.parametrize(("count", "found"), [(49, False), (50, True), (120, True)])
def test_a_repeat_is_exact_to_the_word(scan, save, prose, count, found):
    shared = prose(0, count)
    first, second = f"{prose(1, 96)}\n{shared} {prose(2, 200)}", f"{prose(3, 240)}\n{shared.upper()}, {prose(4, 200)}"
    result = scan(save("a.txt", first), save("b.txt", second), "--duplicates")
    assert result.kinds == ({"b.txt": ["repeat"]} if found else {})
    for finding in result.findings.get("b.txt", ()):
        assert (second[finding["start"] : finding["end"]], finding["words"]) == (shared.upper(), count)
        assert finding["line"] == 21
        assert finding["source"] == {"path": "a.txt", "line": 9, "record": None, "start": first.index(shared)}


def test_two_characters_of_an_unspaced_script_are_a_word(scan, save, prose):
    shared = "".join(map(chr, random.Random(0).sample(range(0x4E00, 0x6000), 100)))
    texts = [f"{prose(seed, 200)} {part}" for seed, part in enumerate((shared, shared[:99], shared))]
    [finding] = scan(save("a.jsonl", texts), "--duplicates").findings["a.jsonl"]
    assert (finding["line"], finding["words"]) == (3, 50)


@pytest.mark.parametrize("length", [300, 20_000])
def test_near_duplicates_are_held_to_their_similarity(scan, save, prose, length):
    text = prose(0, length)
    save("a.jsonl", [{"id": "first", "text": text}, changed(text, 100), changed(text, 30), prose(1, length)])
    [finding] = scan("a.jsonl", "--duplicates").findings["a.jsonl"]
    assert (finding["line"], finding["source"]["record"]) == (2, "first")
    assert finding["source"]["similarity"] == pytest.approx(95 / 105, abs=0.02)
    assert [one["line"] for one in scan("a.jsonl", "--duplicates", "--similarity", 0.65).findings["a.jsonl"]] == [2, 3]


def test_short_records_are_duplicates_only_of_their_equals(scan, save):
    result = scan(save("a.jsonl", ["Yes.", "No.", "", "", "?!", "?!", "Yes please", "yes"]), "--duplicates")
    assert [(one["line"], one["source"]["line"]) for one in result.findings["a.jsonl"]] == [(8, 1)]


def test_every_letter_of_an_endless_word_counts(scan, save):
    ending = "".join(random.Random(0).choices("acgt", k=500))
    result = scan(save("a.jsonl", [f"gat{ending}", f"tag{ending}", f"gat{ending}"]), "--duplicates")
    assert [(one["line"], one["source"]["line"]) for one in result.findings["a.jsonl"]] == [(3, 1)]


def test_a_shared_licence_makes_no_duplicate(scan, save):
    for name, code in (("a", "import os"), ("b", "from sys import argv"), ("c", PLAIN), ("d", ESSAY)):
        save(f"in/{name}.py", f"{APACHE}\n{code}\n")
    assert scan("in", "--duplicates").kinds == {}


def test_tables_under_one_licence_differ_by_their_figures(scan, save):
    for seed in range(2):
        save(
            f"in/{seed}.txt", APACHE + PLAIN[:90] + " " + " ".join(map(str, random.Random(seed).sample(range(999), 99)))
        )
    assert scan("in", "--duplicates").kinds == {}


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=9), min_size=1, max_size=5))
def test_repeats_are_those_of_a_plain_search(scan, save, prose, shrink, layouts):
    shrink()
    texts = [[word for seed in seeds for word in prose(seed, 4 + 2 * seed).split()] for seeds in layouts]
    texts = [[f"own{letter}", *text] for letter, text in zip("abcde", texts, strict=False)]
    result = scan(save("a.jsonl", [" ".join(text) for text in texts]), "--duplicates", "--repeat-words", 10)
    findings = result.findings.get("a.jsonl", [])
    near = {finding["line"] for finding in findings if finding["kind"] == "near_duplicate"}
    firsts, expected = {}, set()
    for line, text in enumerate(texts, 1):
        for at in range(len(text) - 9) if line not in near else ():
            first_line, first = firsts.setdefault(tuple(text[at : at + 10]), (line, at))
            if first_line != line or at >= first + 10:
                expected |= {(line, word) for word in range(at, at + 10)}
    repeats = [finding for finding in findings if finding["kind"] == "repeat"]
    assert {(one["line"], (at + 2) // 7) for one in repeats for at in range(one["start"], one["end"], 7)} == expected


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from([0, 1, 2**63, 2**64 - 1]) | st.integers(0, 2**64 - 1), max_size=80),
    st.sampled_from([4, 100]),
)
def test_a_pile_sorts_stably_in_bounded_chunks(tmp_path, monkeypatch, keys, most):
    monkeypatch.setattr(sorting, "MOST_RECORDS", most)
    records, dtype = [(key, at) for at, key in enumerate(keys)], np.dtype([("key", "u8"), ("at", "u4")])
    pile = sorting.Pile(tmp_path / "pile", dtype)
    pile.add(np.array(records, dtype))
    chunks = list(pile.sorted())
    assert [record for chunk in chunks for record in chunk.tolist()] == sorted(records)
    assert max(map(len, chunks), default=0) <= most
    assert not list(Path(tmp_path).iterdir())
