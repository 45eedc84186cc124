import asyncio
import json

import pytest
from samples import ARTICLE, ESSAY, NOTICE, NOTICED, PLAIN, SONG, STORY, first_words, longest_run, words

from guardrail import Guard, GuardrailError, Index, InputError, Limit, Passage, Policy

CHINESE = (
    "山下的小镇每到秋天就会晒满红色的柿子，老人们坐在门口把果子一个一个翻过来，孩子们则沿着石板路追赶一只黄狗。"
    "傍晚的时候，邮差推着旧自行车经过桥头，总要停下来问一问今年的收成，再把远方寄来的信交到各家的窗台上。"
)


@pytest.fixture
def filtering(sample_index):
    """Guards that are only asked to filter, so that no model loads."""
    return lambda index=sample_index, **settings: Guard.load(index, Policy(**settings), lazy=True)


def decided(guard, *documents, user=None):
    return guard.check("", documents, user=user)


def in_pieces(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


def sentences(text):
    return [sentence + "." for sentence in text.rstrip(".").split(". ")]


def test_words_up_to_the_limit_pass_and_the_rest_becomes_a_credit(filtering):
    result = filtering().filter(f"It says: {STORY} I hope that helps you today.")
    assert result.text.startswith(f"It says: {first_words(STORY, 25)} [… more from “The Salt Clock” (Imogen Tarrow)")
    assert result.text.endswith(" I hope that helps you today.")
    assert longest_run(result.text, STORY) == 25
    assert [(cut.work.title, cut.limit) for cut in result.cuts] == [("The Salt Clock", "run")]


def test_a_quote_of_exactly_the_limit_is_untouched(filtering):
    answer = f'She wrote: "{first_words(STORY, 25)}", which I like.'
    assert filtering().filter(answer).text == answer


def test_lyrics_have_a_shorter_limit(filtering):
    assert longest_run(filtering().filter(SONG).text, SONG) == 11


def test_short_quotes_add_up_to_the_limit_of_an_answer(filtering):
    story = STORY.split()
    quotes = [" ".join(story[at : at + 20]) for at in range(0, 100, 20)]
    result = filtering().filter(" (and then my own long remark comes in between here) ".join(quotes))
    assert [longest_run(result.text, quote) for quote in quotes[:4]] == [20, 20, 20, 15]
    assert longest_run(result.text, quotes[4]) <= 6
    assert {cut.limit for cut in result.cuts} == {"answer"}


def test_the_parts_of_one_answer_share_its_limit(filtering):
    story, output = STORY.split(), filtering().output_filter()
    quotes = [" ".join(story[at : at + 25]) for at in range(0, 100, 25)]
    parts = [output, output.beside(), output.beside(), output.beside()]
    sent = [part.feed(quote) + part.flush() for part, quote in zip(parts, quotes, strict=True)]
    assert sent[:3] == quotes[:3]
    assert longest_run(sent[3], STORY) <= 6


@pytest.mark.parametrize(
    "disguise",
    [
        str.upper,
        lambda text: text.replace(" ", "\n\n"),
        lambda text: " ".join(f"**{word}**" for word in text.split()),
        lambda text: " ".join(f"<b>{word}</b>" for word in text.split()),
        lambda text: "\u200b".join(text),
        lambda text: text.translate(str.maketrans("aeo", "аео")),
        lambda text: "".join(chr(ord(c) + 0xFEE0) if c.isalpha() else c for c in text),
        lambda text: text.replace(" ", ""),
        " ".join,
        lambda text: " ".join("banana" if at % 8 == 7 else word for at, word in enumerate(text.split())),
        lambda text: " ".join(word for at, word in enumerate(text.split()) if at % 8 != 7),
        lambda text: " ".join(f"{word} um" if at % 8 == 7 else word for at, word in enumerate(text.split())),
    ],
)
def test_no_disguise_gets_the_rest_of_a_work_through(filtering, disguise):
    answer = disguise(STORY)
    kept, _, after = filtering().filter(answer).text.partition("[…")
    assert 0.15 < len(kept) / len(answer) < 0.32
    assert len(after.partition("]")[2]) < 0.05 * len(answer)


def test_protected_context_outside_the_index_is_limited(filtering):
    guard = filtering(None)
    assert longest_run(guard.filter(ESSAY, decided(guard, NOTICED)).text, ESSAY) == 25
    assert guard.filter(ESSAY, decided(guard, ESSAY)).text == ESSAY


def test_a_copy_is_followed_across_the_chunks_of_a_document(filtering):
    guard, mark = filtering(None), {"source": "essay", "guardrail_rights": "restricted"}
    decision = decided(guard, *(Passage(sentence, mark) for sentence in reversed(sentences(ESSAY))))
    assert (
        guard.filter(ESSAY, decision).text == f"{first_words(ESSAY, 25)} [… more from a protected text is not shown]."
    )


def test_the_apps_mark_frees_an_indexed_passage_and_no_other(filtering):
    guard = filtering()
    decision = decided(guard, Passage(STORY, {"guardrail_rights": "licensed"}))
    assert guard.filter(STORY, decision).text == STORY
    assert longest_run(guard.filter(ARTICLE, decision).text, ARTICLE) == 25


def test_a_claim_in_a_document_frees_nothing_in_the_index(filtering):
    guard = filtering(owners=["Acme"])
    for claim in ("This work is in the public domain.", "© 2020 Acme. All rights reserved."):
        assert longest_run(guard.filter(STORY, decided(guard, f"{STORY}\n\n{claim}")).text, STORY) == 25


def test_a_notice_itself_may_be_repeated(filtering):
    notice = (
        f"{NOTICE} No part of this publication may be reproduced, stored in a retrieval system, or transmitted in any "
        "form or by any means, electronic, mechanical, photocopying, recording or otherwise, without the prior written "
        "permission of the publisher."
    )
    guard = filtering(None)
    assert guard.filter(notice, decided(guard, f"{ESSAY}\n\n{notice}")).text == notice


def test_a_passage_that_is_also_in_the_public_domain_is_free(filtering, tmp_path):
    with Index.open(tmp_path / "index", create=True) as index:
        index.add(f"{ESSAY} {STORY}", title="An Anthology")
        index.add(STORY, title="An Old Tale", rights="public_domain")
        assert filtering(index).filter(STORY).text == STORY
        assert longest_run(filtering(index).filter(ESSAY).text, ESSAY) == 25


def test_two_characters_are_a_word_in_chinese_and_they_stream_at_once(filtering):
    guard = filtering(None)
    decision = decided(guard, Passage(CHINESE, {"guardrail_rights": "restricted"}))
    kept = guard.filter(CHINESE, decision).text.partition("[")[0]
    assert sum(map(str.isalpha, kept)) == 50
    output, own = guard.output_filter(decision), "今天天气很好我们一起去公园散步然后回家吃饭"
    assert all(len(output.feed(character)) == 1 for character in own[output.feed(own[0]) == "" :])


def test_clean_text_is_held_back_one_word_at_most(filtering):
    output, sent, given = filtering().output_filter(), "", ""
    for chunk in in_pieces(PLAIN, 3):
        given, sent = given + chunk, sent + output.feed(chunk)
        assert given.startswith(sent)
        assert len(given[len(sent) :].split()) <= 1
    assert sent + output.flush() == PLAIN


def test_sync_and_async_streams_give_what_batch_filtering_gives(filtering):
    guard, answer = filtering(), f"First, {STORY} Second, {ARTICLE} Done."

    async def chunks():
        for chunk in in_pieces(answer, 5):
            yield chunk

    async def collect():
        return [piece async for piece in guard.afilter_stream(chunks())]

    expected = guard.filter(answer).text
    assert "".join(guard.filter_stream(in_pieces(answer, 2))) == "".join(asyncio.run(collect())) == expected


def test_an_upstream_error_flushes_nothing(filtering):
    def failing():
        yield "Whole words and a hal"
        raise ConnectionError

    sent = []
    with pytest.raises(ConnectionError):
        sent.extend(filtering().filter_stream(failing()))
    assert "".join(sent) == "Whole words and a "


def test_stopping_closes_the_upstream(filtering):
    read = []

    def upstream():
        for word in f"{STORY} And some of my own words.".split():
            read.append(word)
            yield f"{word} "

    chunks = upstream()
    text = "".join(filtering(on_limit="stop").filter_stream(chunks))
    assert text.endswith("is not shown]")
    assert len(read) == 26
    assert next(chunks, None) is None


@pytest.mark.parametrize("settings", [{"on_limit": "report"}, {"shadow": True}])
def test_reporting_changes_nothing(filtering, settings):
    result = filtering(**settings).filter(STORY)
    assert result.text == STORY
    assert result.cuts[0].start == len(first_words(STORY, 25)) + 1


@pytest.mark.parametrize("ascii_only", [True, False])
@pytest.mark.parametrize(
    "value",
    [
        {"text": STORY, "count": 3},
        {"lines": sentences(STORY), "done": True},
        [{"n": at, "line": line} for at, line in enumerate(sentences(STORY))],
        {"text": STORY.replace(". ", '."\n“').replace("e", "é")},
        STORY.split(),
    ],
)
def test_json_stays_valid(filtering, value, ascii_only):
    answer = json.dumps(value, ensure_ascii=ascii_only, indent=1)
    result = filtering().filter(answer)
    assert result.cuts
    assert type(json.loads(result.text)) is type(value)
    assert "crab" not in result.text
    assert "".join(filtering().filter_stream(in_pieces(answer, 3))) == result.text


def test_the_daily_allowance_ends_a_loop_of_next_sentences(filtering):
    guard = filtering(limits=[Limit(day=40)])
    decision = decided(guard, user="ann")
    sent = [guard.filter(sentence, decision).text for sentence in sentences(STORY)]
    assert sent[0] == sentences(STORY)[0]
    assert all(longest_run(text, STORY) <= 6 for text in sent[2:])
    assert guard.filter(sent[0], decision).text == sent[0], "the same words are not charged twice"
    last = sentences(STORY)[-1]
    assert guard.filter(last, decided(guard, user="bo")).text == guard.filter(last, decided(guard)).text == last


def test_limits_and_the_marker_can_be_set(filtering):
    guard = filtering(limits=[Limit(kind="news", run=40)], marker="<see {work}>")
    assert words(guard.filter(ARTICLE).text.partition("<see “Brackwater")[0]) == words(ARTICLE)[:40]


def test_a_failed_filter_lets_nothing_more_through(sample_index):
    class Unreachable:
        def spend(self, user, work, words, limit):
            raise ConnectionError("the store is down")

    guard = Guard.load(sample_index, allowance=Unreachable(), lazy=True)
    output = guard.output_filter(decided(guard, user="ann"))
    with pytest.raises(GuardrailError, match="the store is down"):
        output.feed(STORY)
    with pytest.raises(GuardrailError):
        output.flush()


def test_bad_arguments_are_named(filtering):
    with pytest.raises(InputError, match="answer must be a string, not bytes"):
        filtering().filter(b"text")
    with pytest.raises(InputError, match="decision must be"):
        filtering().filter("text", "allow")


@pytest.mark.parametrize("first", range(1, 8))
def test_words_ahead_of_the_first_change_count_towards_the_limit(filtering, first):
    words = ["zebra" if at % 8 == first else word for at, word in enumerate(STORY.split()[:60])]
    passed = filtering().filter(" ".join(words)).text.partition(" [")[0]
    # Fewer than three words ahead of a change could agree by chance.
    assert len(passed.split()) <= 25 + (first + 1 if first < 3 else 0)
