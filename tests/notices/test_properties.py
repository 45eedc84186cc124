"""What holds for every wording in wordings.txt (model-written and model-labelled), and for any text at all."""

import html
import unicodedata
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardrail.notices import find_notices, notice_spans, read_notice, stamp_rights

PROSE = "The ferry left at dawn and the gulls followed it past the breakwater, crying over the grey water. "
SECTIONS = Path(__file__).with_name("wordings.txt").read_text(encoding="utf-8").split("## ")[1:]
WORDINGS = [
    (line.replace("\\n", "\n"), status) for status, *lines in map(str.splitlines, SECTIONS) for line in lines if line
]
NOTICES = [(text, status) for text, status in WORDINGS if status != "none"]
FRAGMENTS = sorted({word for text, _ in WORDINGS for word in text.split()} | {"\n", "\n\n", "İ", "\ud800", "\0", "ﬃ"})

seeded = settings(derandomize=True, deadline=None, max_examples=300)
jumbles = st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from([text for text, _ in NOTICES]) | st.text(), max_size=20)


@pytest.mark.parametrize(("text", "status"), WORDINGS)
def test_a_wording_reads_the_same_wherever_and_however_it_is_saved(text, status):
    forms = [
        text,
        f"{PROSE * 9}\n\n{text}\n\n{PROSE * 9}",
        f"\ufeff{text}\n".replace("\n", "\r\n"),
        unicodedata.normalize("NFD", text),
        text.replace(" ", "\xa0"),
    ]
    assert [read_notice(form).status for form in forms] == [status] * len(forms)


@seeded
@given(st.sampled_from(NOTICES), st.integers(0, 40), st.integers(0, 40))
def test_the_span_stays_inside_the_notice(wording, before, after):
    notice, opening = wording[0], "ﬁne &amp; <b>well</b>. " * before + "\n\n"
    text = f"{opening}{notice}\n\n{PROSE * after}"
    for start, end in [read_notice(text).span, *notice_spans(text)]:
        assert len(opening) <= start < end <= len(opening) + len(notice)


@seeded
@given(jumbles.map(" ".join))
def test_any_text_gives_ordered_spans_and_a_stamp_that_keeps_its_status(text):
    assert all(0 <= found.span[0] < found.span[1] <= len(text) for found in find_notices(text))
    assert all(first < second for first, second in pairwise(edge for span in notice_spans(text) for edge in span))
    assert read_notice(PROSE, stamp_rights(text)).status == read_notice(text).status


@seeded
@given(jumbles.map(" ".join), st.sampled_from(["rights", "license", "copyright"]))
def test_any_rights_value_is_read(value, key):
    assert read_notice(PROSE, {key: value}).span is None


@seeded
@given(st.sampled_from(WORDINGS), st.booleans())
def test_no_other_paragraph_lifts_a_ban(other, first):
    ban = "© 2024 Acme. No part of this book may be reproduced."
    assert read_notice("\n\n".join([other[0], ban] if first else [ban, other[0]])).status == "restricted"


@pytest.mark.parametrize(
    "line",
    [
        "Copyright &copy; 2022 Möwen &amp; Sohn",
        "Copyright Â© 2022 Möwen & Sohn",
        "Copy\xadright ２０２２ Mo\u0308wen & Sohn",
        'Copyright <span class="year">2022</span> <a href="/">Möwen & Sohn',
        "Copy-\nright 2022 Möwen & Sohn",
    ],
)
def test_markup_changes_neither_holder_nor_span(line):
    text = f"{html.escape('<a> & b')}\n{line}\n{PROSE}"
    notice = read_notice(text)
    assert (notice.holder, notice.year, text[slice(*notice.span)]) == ("Möwen & Sohn", 2022, line)


@pytest.mark.parametrize("place", [0, 10_000, 20_000])
def test_a_notice_is_found_anywhere_in_two_megabytes(place):
    text = f"{PROSE * place}\n© 2024 Acme\n{PROSE * (20_000 - place)}"
    assert text[slice(*read_notice(text).span)] == "© 2024 Acme"


@pytest.mark.parametrize("unit", ["© ", "(c) ", "copy.", "gpl ", "this file is ", "未经不得载", "<a ", "&#", "(", "\n"])
def test_repeats_do_not_hide_a_notice(unit):
    assert read_notice(f"{unit * 2000}\n\nAll rights reserved.\n\n{unit * 2000}").status == "restricted"
