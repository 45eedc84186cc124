"""Random answers against a slow, plain oracle that knows where each word came from."""

import random
import re
import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardrail import Guard, Index, Policy

RUN, ANSWER, UNRECOGNISED = 25, 75, 6
MARKER = "⟦⟧"


def invented(seed, count):
    """Words that all differ, so that each one in the output tells its work and its place."""
    rng = random.Random(seed)
    return [seed + "".join(rng.choices("bdfgkmnprstvz", k=3)) + "aeiou"[at % 5] + letters(at) for at in range(count)]


def letters(number):
    return "".join("bdfgkmnprs"[int(digit)] for digit in str(number))


WORKS = {"wa": invented("wa", 400), "wu": invented("wu", 400)}
OWN = invented("zo", 200)
PLACES = {word: (name, at) for name, text in WORKS.items() for at, word in enumerate(text)}
DISGUISES = [
    str,
    str.upper,
    "*{}*".format,
    "<em>{}</em>".format,
    "\u200d".join,
    lambda word: word.replace("a", "а"),
    lambda word: word.replace("w", "ｗ"),
    lambda word: word.replace("u", "u\u0301"),
]
GAPS = [" ", " ", " ", "\n", ", ", " — ", "  ", ".\n\n- ", "\u00a0"]


@pytest.fixture(scope="module")
def guard(tmp_path_factory):
    with Index.open(tmp_path_factory.mktemp("guarantee") / "index", create=True) as index:
        for name, text in WORKS.items():
            index.add(" ".join(text), title=name)
        yield Guard.load(index, Policy(marker=MARKER), lazy=True)


@st.composite
def answers(draw):
    """Pieces of both works between the model's own words, edited and disguised. Returns the pieces too."""
    rng, pieces = random.Random(draw(st.integers(0, 10**6))), []
    starts = draw(st.permutations([(name, start) for name in WORKS for start in range(0, 400, 80)]))
    for name, start in starts[: draw(st.integers(1, 10))]:
        edit, piece = draw(st.sampled_from(["none", "change", "drop", "add"])), []
        for at, word in enumerate(WORKS[name][start : start + draw(st.integers(1, 70))]):
            edits = {"change": [rng.choice(OWN)], "drop": [], "add": [word, rng.choice(OWN)]}
            piece += edits.get(edit, [word]) if at % 8 == 7 else [word]
        pieces += [piece, rng.sample(OWN, draw(st.sampled_from([0, 1, 3, 12])))]
    return "".join(rng.choice(DISGUISES)(word) + rng.choice(GAPS) for piece in pieces for word in piece), pieces


def plain_words(text):
    text = unicodedata.normalize("NFKD", re.sub("</?em>", "", text)).lower().replace("а", "a")
    return re.findall("[a-z]+", re.sub("[\u200d\u0301]", "", text))


def chunked(text, rng):
    edges = sorted({0, len(text), *(rng.randrange(len(text) + 1) for _ in range(len(text) // rng.choice([1, 4, 50])))})
    return [text[start:end] for start, end in pairwise(edges)]


@settings(max_examples=150)
@given(answers())
def test_nothing_gets_past_a_limit(guard, answer):
    text, pieces = answer
    sent = set(plain_words(guard.filter(text).text))
    totals = dict.fromkeys(WORKS, 0)
    for piece in pieces[::2]:
        passed = [word for word in piece if word in sent and word in PLACES]
        assert len(passed) <= RUN + 2  # a copy's last two words, after an edit, are too few to follow it
        if len(passed) > UNRECOGNISED + 2:
            totals[PLACES[passed[0]][0]] += len(passed) - 2
    assert max(totals.values()) <= ANSWER


@settings(max_examples=150)
@given(answers())
def test_only_copies_are_cut(guard, answer):
    text, pieces = answer
    result = guard.filter(text)
    assert {word for piece in pieces[1::2] if len(piece) > 4 for word in piece[4:]} <= set(plain_words(result.text))
    copied = [sum(PLACES.get(word, "  ")[0] == name for piece in pieces for word in piece) for name in WORKS]
    if max(copied) <= RUN - 4:
        assert result.text == text


@settings(max_examples=100)
@given(answers(), st.integers(0, 10**6))
def test_chunking_changes_nothing(guard, answer, seed):
    assert "".join(guard.filter_stream(chunked(answer[0], random.Random(seed)))) == guard.filter(answer[0]).text


@settings(max_examples=200)
@given(st.lists(st.text() | st.sampled_from(["<b", ">", "&amp", ";", "\\u00", "\n1", ". ", "](#", "\ud83d", " "])))
def test_clean_text_comes_out_byte_for_byte(guard, chunks):
    assert "".join(guard.filter_stream(chunks)) == "".join(chunks)
