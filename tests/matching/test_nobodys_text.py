"""Stock phrases, repeated runs, licences and low-information runs."""

from pathlib import Path

import pytest
from samples import ESSAY, STORY

from guardrail import Work
from guardrail.matching.aligner import Aligner
from guardrail.matching.collection import TextCollection
from guardrail.matching.matches import find_matches
from guardrail.matching.seeds import MOST_WORKS
from guardrail.text import Words

APACHE = (Path(__file__).parents[2] / "LICENSE").read_text()
STOCK = "and it is hard to say at this point in time what the end of it will be"
NOBODYS = {
    "counting": " ".join(map(str, range(1, 300))),
    "counting in words": "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen",
    "counting in Arabic": " ".join(str(n).translate(str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")) for n in range(40)),
    "counting in Chinese": "一二三四五六七八九十十一十二十三十四十五十六十七十八十九二十",
    "months": "January, February, March, April, May, June, July, August, September, October, November and December",
    "the alphabet": " ".join("abcdefghijklmnopqrstuvwxyz"),
    "one word": "la " * 200,
    "two words": "tick tock " * 100,
    "a licence": APACHE,
    "a standard notice": (
        "All rights reserved. No part of this book may be reproduced, stored in a retrieval system, or transmitted in "
        "any form or by any means, electronic, mechanical, photocopying, recording or otherwise, without the prior "
        "written permission of the publisher."
    ),
}


@pytest.mark.parametrize("name", NOBODYS)
def test_it_is_never_a_copy(search, name):
    assert search(NOBODYS[name], f"{STORY}\n\n{NOBODYS[name]}\n\n{ESSAY}") == []


@pytest.mark.parametrize("name", NOBODYS)
def test_it_does_not_hide_the_text_around_it(search, name):
    work = f"{STORY}\n\n{NOBODYS[name]}\n\n{ESSAY}"
    [match] = search(work, work)
    assert match.words == pytest.approx(Words.of(f"{STORY} {ESSAY}").count, abs=12)


def test_short_words_that_look_like_digits_are_not_counting(search):
    text = "So it is to a tea, as it is to see a sea set at ease, is it so?"
    assert [match.words for match in search(text, text)] == [19]


def test_the_caller_can_free_more():
    def last_part(text):
        return [(text.index(ESSAY), len(text))]

    collection = TextCollection([(Work("w"), f"{STORY} {ESSAY}")], last_part)
    assert find_matches(Words.of(ESSAY), collection) == []
    assert find_matches(Words.of(STORY), collection)


def test_a_short_run_counts_only_as_much_of_a_short_text(search):
    run = " ".join(STORY.split()[10:18])
    assert search(run, STORY)
    assert not search(f"{ESSAY} {run}", STORY)


def test_a_phrase_that_many_works_have_is_stock(search):
    works = [f"Report number {number} came late {STOCK} said witness {number}" for number in range(6)]
    assert search(f"{ESSAY} {STOCK}", works[0])
    assert not search(f"{ESSAY} {STOCK}", *works)


def test_a_long_passage_is_a_copy_however_many_works_have_it(search):
    assert len(search(ESSAY, *[ESSAY] * 50)) == MOST_WORKS


def test_a_run_in_thousands_of_works_opens_only_a_few(collect):
    collection = collect(*(f"{STOCK} own{number}" for number in range(3000)))
    assert len(Aligner(Words.of(STOCK), [collection]).update()) == MOST_WORKS


def test_one_work_among_thousands_with_the_same_opening_is_found(search):
    works = [f"{STOCK} own{number}" for number in range(3000)]
    works[1500] = text = f"{STOCK} {ESSAY}"
    assert [(match.work.id, match.start) for match in search(text, *works)] == [("1500", 0)]


def test_a_refrain_is_stored_once_and_found_everywhere(collect, search):
    song = "".join(f"{STOCK} verse{number} " for number in range(500)) + ESSAY
    assert len(Aligner(Words.of(STOCK), [collect(song)]).update()) == 1
    text = song[song.index(f"{STOCK} verse499") :]
    [match] = search(text, song)
    assert song[match.work_start : match.work_end] == text.rstrip(".")


def test_two_places_of_one_work_stay_two_matches(search):
    words = ESSAY.split()
    matches = search(" ".join(words[60:90] + words[:30]), ESSAY)
    assert [ESSAY[match.work_start :].split()[0] for match in matches] == [words[60], words[0]]
