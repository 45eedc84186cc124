"""The lookahead against the filter itself, which is run afresh on every text that could come next."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ESSAY, SONG, STORY

from guardrail import Guard, Index, Limit, MemoryAllowance, Passage, Policy

CHINESE = (
    "河对岸的磨坊已经停了三年，可是每逢下雨，木轮还会慢慢转上几圈，惊起屋檐下的一群麻雀，老磨工便披衣出来看一看水位。"
)
LONG_WORDS = (
    "Die Donaudampfschifffahrtsgesellschaft veröffentlichte gestern außerordentlich umfangreiche "
    "Sicherheitsbestimmungen bezüglich unbeaufsichtigter Kraftfahrzeuganhänger, insbesondere landwirtschaftlicher "
    "Transportfahrzeuge unterschiedlichster Größenordnungen, sowie entsprechende Übergangsregelungen für Werften."
)
REFRAIN = "we go on and we go up and we go on and on we go up the hill and we go on up and we go down and on we go home"
FREE = " ".join(STORY.split()[40:70])
TEXTS = [STORY, SONG, ESSAY, CHINESE, LONG_WORDS, REFRAIN]
NOISE = [
    " ",
    ".",
    "\n",
    "\n1",
    ". ",
    "<",
    "b>",
    "</",
    "&",
    "amp;",
    "&#101",
    ";",
    "\\",
    "n",
    "'s",
    "\u0301",
    "\ufffd",
    "*",
]
NOISE += [" the", " a", "s", " zebra", "的", " 1,2,3,4,5", "x" * 21, "](#", ")", ""]
DISGUISES = [str, str, str.upper, lambda text: text.replace(" ", ""), " ".join, lambda text: text.replace(" ", "\n")]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with Index.open(tmp_path_factory.mktemp("lookahead") / "index", create=True) as index:
        for number, text in enumerate([STORY, CHINESE, LONG_WORDS, REFRAIN]):
            index.add(text, title=f"Work {number}")
        index.add(SONG, title="Song", kind="lyrics")
        index.add(FREE, title="Old", rights="public_domain")
        yield index


def decided(guard, user=None):
    return guard.check("", [Passage(ESSAY, {"guardrail_rights": "restricted"})], user=user)


@settings(max_examples=40)
@given(st.sampled_from(TEXTS), st.sampled_from([(6, 6), (8, 20), (12, 14), (25, 30)]), st.integers(0, 10**6))
def test_it_bars_exactly_what_the_filter_would_cut(index, text, limits, seed):
    guard = Guard.load(index, Policy(limits=[Limit(run=limits[0], answer=limits[1])]), lazy=True)
    decision, rng = decided(guard), random.Random(seed)
    source, noise = rng.choice(DISGUISES)(text), rng.choice([0, 0.1, 0.25])
    ahead, answer, at = guard.output_filter(decision).lookahead({}), "", rng.randrange(len(source) // 2)
    for _ in range(50):
        skip = rng.randrange(12)
        onward = [source[at : at + size] for size in (rng.randint(1, 9), rng.randint(1, 3), rng.randint(5, 25))]
        pieces = [*onward, source[at + skip : at + skip + rng.randint(3, 16)], *rng.sample(NOISE, 3)]
        over = [place for place, piece in enumerate(pieces) if guard.filter(answer + piece, decision).cuts]
        assert ahead.over(pieces) == over, (answer, pieces)
        order = rng.sample(range(len(pieces)), len(pieces))
        if allowed := [place for place in (order if rng.random() < noise else [0, *order]) if place not in over]:
            ahead.feed(pieces[allowed[0]])
            answer += pieces[allowed[0]]
            at += len(pieces[allowed[0]]) * (allowed[0] < 4) + skip * (allowed[0] == 3)


@pytest.mark.parametrize(
    ("said", "piece"),
    [
        ("", " red barns by"),  # the last word said begins the copy, and the piece skips one
        (" zebra old red barn", " zebra"),  # only the piece shows that "barn" is not the start of "barns"
        (" zebra old red barn ", "zebra"),
    ],
)
def test_a_piece_that_takes_a_copy_across_an_edit(said, piece):
    opening = "Swallows nest each summer under the roofs"
    guard = Guard.load(policy=Policy(limits=[Limit(run=8)]), lazy=True)
    source = f"{opening} old red barns by old red barn doors and never anywhere else."
    decision = guard.check("", [Passage(source, {"guardrail_rights": "restricted"})])
    assert not guard.filter(opening + said, decision).cuts
    assert guard.filter(opening + said + piece, decision).cuts
    ahead = guard.output_filter(decision).lookahead({})
    ahead.feed(opening + said)
    assert ahead.over([".", piece]) == [1]


def test_trying_charges_nothing_and_drafts_share_what_is_left(index):
    allowance, drafts, words = MemoryAllowance(), {}, ESSAY.split()
    guard = Guard.load(index, Policy(limits=[Limit(day=30)]), allowance=allowance, lazy=True)
    decision = decided(guard, "ann")
    guard.filter(" ".join(words[:10]), decision)
    assert guard.output_filter(decision).lookahead({}).over([" ".join(words[20:41]), " ".join(words[20:40])]) == [0]
    one, other = (guard.output_filter(decision).lookahead(drafts) for _ in range(2))
    one.feed(" ".join(words[20:32]) + " ")
    assert other.over([" ".join(words[50:58]), " ".join(words[50:59])]) == [1]
    assert guard.filter(" ".join(words[70:95]), decision).text.startswith(" ".join(words[70:90]) + " [")
