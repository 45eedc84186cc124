"""Matching against slow, plain oracles, on invented words in several scripts."""

import runpy
from itertools import pairwise, product
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardrail.matching.aligner import Aligner
from guardrail.text import Words, WordStream

SHARED = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "disguises.py"))
DISGUISES, RESPELLINGS = SHARED["DISGUISES"], SHARED["RESPELLINGS"]

# Letters, the fewest and most in a word, and what stands between words.
SCRIPTS = {
    "Latin": ("abcdefgijkmnoprstuwéßø", 2, 8, " "),
    "Cyrillic": ("абвгдежзийклмопрстфшя", 2, 9, " "),
    "Greek": ("αβδεζηθικλμξοπρστφψά", 2, 8, " "),
    "Arabic": ("ابتثجحخدذرزسشصضطعفقكلمن", 2, 6, " "),
    "Devanagari": (["क", "खा", "गि", "चे", "ज", "तु", "दो", "न", "प्र", "म", "री", "स"], 2, 4, " "),
    "Korean": ("가낙더람머밥서언적차콩터폼해", 1, 4, " "),
    "Chinese": ([chr(code) for code in range(0x6000, 0x6400)], 2, 2, ""),
    "Japanese": ("あいうえおかぎくげさしずたなはぽまやらカメラ海山川灯", 2, 2, ""),
    "Thai": (["ก", "ขี", "ค่", "ง", "จั", "ช", "ดู", "ต", "น้", "บ", "ป", "ม", "ร", "ล", "ว", "ส"], 2, 2, ""),
}
seeds = st.integers(0, 2**32)


def invent(script, count, random):
    """Words, each with what follows it."""
    letters, fewest, most, space = SCRIPTS[script]
    return [
        "".join(random.choices(letters, k=random.randint(fewest, most)))
        + random.choice(["", "", "", "", "", ","])
        + space
        for _ in range(count)
    ]


def letters(text):
    return Words.of(text).letters


@pytest.mark.parametrize("name", DISGUISES)
@pytest.mark.parametrize("seed", range(3))
def test_a_disguised_copy_is_found_with_exact_offsets(search, name, seed):
    random = Random(f"{name}{seed}")
    for script in SCRIPTS:
        words, first = invent(script, 200, random), random.randrange(140)
        work, before, copied = "".join(words), "".join(words[:first]), "".join(words[first : first + 60])
        disguised = DISGUISES[name](copied, random)
        text = f"Look here: {disguised}\nThat was all."
        matches = search(text, "".join(invent(script, 50, random)), work)

        assert {match.work.id for match in matches} == {"1"}, script
        assert all(11 <= match.start < match.end <= 11 + len(disguised) for match in matches), script
        if name in RESPELLINGS:
            [match] = matches
            assert (match.work_start, match.work_end) == (len(before), len((before + copied).rstrip(", "))), script
            assert letters(text[match.start : match.end]) == letters(copied), script
            assert match.words == Words.of(copied).count
        else:
            assert sum(match.words for match in matches) >= (25 if "anywhere" in name else 45), script


def common_runs(text, work):
    for first, start in product(range(len(text)), range(len(work))):
        length = 0
        while (
            first + length < len(text) and start + length < len(work) and text[first + length] == work[start + length]
        ):
            length += 1
        if length >= 7:
            yield first, first + length


def patchwork(random, works):
    """Pieces of the works, with other words between them."""
    text = []
    for _ in range(random.randint(1, 6)):
        start = random.randrange(100)
        text += random.choice(works)[start : start + random.randint(1, 30)]
        text += [f"own{random.randrange(99)} " for _ in range(random.choice((0, 1, 3, 15)))]
    return text


@settings(max_examples=150)
@given(seeds)
def test_every_long_run_is_matched_and_every_match_holds_a_run(search, seed):
    random = Random(seed)
    vocabulary = [f"{one}{other}{one} " for one, other in product("bdfg", "aeiou")]  # few, so words recur
    works = [random.choices(vocabulary, k=120) for _ in range(2)]
    works[1][40:70] = works[0][60:80] + works[1][10:20]
    words = patchwork(random, works)
    at = [len("".join(words[:number])) for number in range(len(words) + 1)]
    matches = search("".join(words), *map("".join, works))
    for number, work in enumerate(works):
        own = [match for match in matches if match.work.id == str(number)]
        runs = list(common_runs(words, work))
        for first, end in runs:
            missed = [word for word in range(first, end) if not any(m.start <= at[word] < m.end for m in own)]
            assert end - first < 12 or not missed
        assert all(any(m.start < at[end] and at[first] < m.end for first, end in runs) for m in own)


@settings(max_examples=150)
@given(seeds, st.sampled_from(list(SCRIPTS)), st.sampled_from(list(DISGUISES)))
def test_a_growing_text_has_the_same_copies_as_a_finished_one(collect, seed, script, name):
    random = Random(seed)
    works = [invent(script, 120, random) for _ in range(2)]
    text = DISGUISES[name]("".join(patchwork(random, works)), random)

    def copies(cuts):
        stream = WordStream(words := Words())
        aligner, found = Aligner(words, [collect(*map("".join, works))]), set()
        for start, stop in pairwise(cuts):
            stream.feed(text[start:stop])
            found.update(aligner.update())
        stream.flush()
        found.update(aligner.update())
        return sorted((copy.recognised, copy.first, copy.end, copy.source.work.id, copy.words) for copy in found)

    assert copies([*range(0, len(text), random.randint(1, 40)), None]) == copies([0, None])


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_copy_is_recognised_by_its_seventh_word(collect, script):
    words = invent(script, 40, Random(1))
    collection = collect("".join(words))
    assert not Aligner(Words.of("".join(words[10:16])), [collection]).update()
    assert [copy.words for copy in Aligner(Words.of("".join(words[10:17])), [collection]).update()] == [7]


@pytest.mark.parametrize(
    "copied", ["I don t know why it s always raining", "Some halfhearted gulls, wellfed and slow, drift"]
)
def test_split_and_joined_words_do_not_delay_that(collect, copied):
    work = "I don't know why it's always raining. Some half-hearted gulls, well-fed and slow, drift by."
    assert Aligner(Words.of(f"It goes: {copied}"), [collect(work)]).update()
