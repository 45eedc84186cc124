from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import ESSAY, STORY

from guardrail import InputError
from guardrail.matching.matches import find_matches_in_each
from guardrail.matching.probes import probes
from guardrail.text import Words
from guardrail.text.words import JoinedWords

PIECES = ["a ", "to ", "harbour ", "thoroughgoing ", "潮", "ß", "\u0301", "'", "unbroken" * 3, "<b", ">", "\n1", ". "]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), min_size=1, max_size=5)


@given(TEXTS)
def test_joined_texts_have_the_words_and_probes_of_each(texts):
    joined = JoinedWords(texts)
    tokens, hashes = probes(joined.words, 0, len(joined.words), joined.origins())
    for number, text in enumerate(texts):
        alone, part, first = Words.of(text), joined.part(number), joined.edges[number]
        assert all(getattr(part, name) == getattr(alone, name) for name in Words.__slots__)
        own = (tokens >= first) & (tokens < first + len(alone))
        expected = zip(*probes(alone, 0, len(alone)), strict=True)
        assert sorted(zip(tokens[own] - first, hashes[own], strict=True)) == sorted(expected)


def test_each_text_has_its_own_matches(index, prose):
    random, long = Random(0), prose(1, 8000)
    index.add(ESSAY, "Essay")
    index.add(long, "Long")
    # Neighbours continue each other, and no copy may run from one into the next.
    cuts = sorted(random.sample(range(len(long)), 400))
    texts = [long[start:end] for start, end in pairwise(cuts)]
    texts += ["", ESSAY, long, STORY, ESSAY.replace(" ", ""), ESSAY]
    found = index.search_many(iter(texts))
    assert found == [index.search(text) for text in texts]
    assert [len(matches) for matches in found[-6:]] == [0, 1, 1, 0, 1, 1]
    assert index.search_many([]) == []


def test_a_work_replaced_meanwhile_is_found_in_every_text(index):
    index.add(ESSAY, "Old", source="a.txt")
    collection = index.collection()
    index.add(f"{STORY} {ESSAY}", "New", source="a.txt")
    found = find_matches_in_each([ESSAY, ESSAY], collection)
    assert [[match.work.title for match in matches] for matches in found] == [["New"], ["New"]]


@pytest.mark.parametrize("texts", ["one text", None, ["text", b"bytes"]])
def test_anything_but_texts_is_refused(index, texts):
    with pytest.raises(InputError):
        index.search_many(texts)
