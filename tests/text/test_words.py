import sys
import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardrail.text import Words, WordStream, markup
from guardrail.text.letters import GAP, LETTER, MARK, UNSPACED, fold
from guardrail.text.split import LONGEST_WORD

PIECES = [
    *(
        "tide",
        "Mole",
        "a",
        "12",
        "ß",
        "İ",
        "ﬁ",
        "é",
        "\u0301",
        "море",
        "潮",
        "が",
        "น้ำ",
        "한글",
        "𝐀",
        "\ud800",
        "x" * 21,
    ),
    *(" ", " ", "\n", ". ", "-", "'", "*", "\u200b", "\0", "🙂", ")", ";", '"', "\\", "<", ">", "&", "]", "n", "u"),
    *("<b>", "</p>", '<a href="x">', "&amp;", "&#233;", "&#x4e2d;", "&tide;", "\\n", "\\n3. ", "\\u00e9", "\n4) "),
    *("\\ud835", "\\udc00", "](https://a.b)", "](#"),
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=120).map("".join)


def table(words):
    weights = [after - before for before, after in pairwise(words.halves)]
    return list(zip(words.tokens(), weights, words.starts, words.stops, strict=True))


def plainly(text):
    """The tokens, one character at a time."""
    runs, joins, attaches = [], False, False
    for at, char in enumerate(markup.mask(text)):
        kind, letters = fold(char)
        if kind in (LETTER, UNSPACED):
            if not (kind == LETTER and joins):
                runs.append((kind, []))
            runs[-1][1].append([letters, at, at + 1])
        elif kind == MARK and attaches:
            runs[-1][1][-1][2] = at + 1
        joins = kind == LETTER or (joins and kind not in (GAP, UNSPACED))
        attaches = kind in (LETTER, UNSPACED) or (attaches and kind == MARK)
    tokens = []
    for kind, chars in runs:
        letters = b"".join(char[0] for char in chars)
        if len(letters) > LONGEST_WORD:
            tokens += [(char[0], 2 * (char is chars[-1]), *char[1:]) for char in chars]
        else:
            tokens.append((letters, 2 if kind == LETTER else 1, chars[0][1], chars[-1][2]))
    return tokens


def letters(text):
    return bytes(Words.of(text).letters)


@settings(max_examples=400)
@given(texts, st.booleans())
def test_tokens_and_offsets_equal_a_plain_reading(text, long):
    text += " padding" * 30 * long  # long texts take another path
    assert table(Words.of(text)) == plainly(text)


@settings(max_examples=400)
@given(texts, st.lists(st.integers(0, 500), max_size=30), st.booleans())
def test_chunking_changes_nothing(text, cuts, by_character):
    stream = WordStream(words := Words())
    for start, stop in pairwise(range(len(text) + 1) if by_character else [0, *sorted(cuts), None]):
        stream.feed(text[start:stop])
    stream.flush()
    assert (table(words), words.size) == (table(Words.of(text)), len(text))


def test_a_long_text_is_read_like_its_parts():
    part = "Le café <b>n'</b>ouvre qu&#39;à\n7. 潮水が "
    assert Words.of(part * 5000).tokens() == Words.of(part).tokens() * 5000


def test_no_character_changes_under_case_or_unicode_form():
    differing = []
    for char in map(chr, range(min(sys.maxunicode, 0x30000))):
        forms = {unicodedata.normalize("NFKD", char), char.upper(), char.lower()} - {char}
        own = forms and fold(char)[1]
        differing += [char for form in forms if b"".join(fold(part)[1] for part in form)[:4] != own]
    assert differing == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“Don't,” she said.", ["Don't", "she", "said"]),
        ("a well-known <i>ca</i>fé", ["a", "well", "known", "ca</i>fé"]),
        ("cafe\u0301! so\xadfa", ["cafe\u0301", "so\xadfa"]),
        ("caf&eacute; &amp; tea\\n2. cake", ["caf&eacute;", "tea", "cake"]),
        ("灯塔，ok。", ["灯", "塔", "ok"]),
        ("see [this](https://example.org/page)", ["see", "this"]),
        ("<the> </tide> &rose; <a slow one>", ["the", "tide", "rose", "a", "slow", "one"]),
    ],
)
def test_offsets_point_into_the_original(text, expected):
    assert [text[start:stop] for _, _, start, stop in table(Words.of(text))] == expected


@pytest.mark.parametrize(
    "disguised",
    ["ⓣⓘⓓⓔ", "🆃🅸🅳🅴", "ᴛɪᴅᴇ", "ＴＩＤＥ", "𝓽𝓲𝓭𝓮", "тіԁе", "ꓔꓲꓓꓰ", "ᎢIᎠᎬ", "71d3", "ţïđē", "ti\U000e0080\u3164de"],
)
def test_look_alikes_fold_to_plain_letters(disguised):
    assert Words.of(disguised).tokens() == Words.of("tide").tokens()


def test_radicals_that_pdfs_put_for_characters_fold_to_them():
    assert letters("\u2f00\u2f08\u2f54") == letters("一人水")


def test_ideographs_newer_than_this_python_are_still_words():
    assert Words.of("\U00031350\U0002ebf0\U00033000\U00033001").count == 2


@pytest.mark.parametrize(("text", "count"), [("", 0), (" …!", 0), ("one two", 2), ("灯塔守望", 2), ("x" * 500, 1)])
def test_counting(text, count):
    assert Words.of(text).count == count
