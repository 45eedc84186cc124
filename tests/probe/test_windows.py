from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import tiny_model

from guardrail.probe.prefill import Prefill
from guardrail.probe.windows import OVERLAP_TOKENS, WINDOW_TOKENS, Windows, tidy


@pytest.fixture(scope="module")
def prefill():
    return Prefill.load(tiny_model(steps=0))


@given(st.integers(1, 2000))
def test_windows_cover_everything_and_overlap(prefill, count):
    windows = Windows(prefill, "<{request}>").split("7" * count)  # a token for each digit
    spans = [(window.spans[0][0], window.spans[-1][1]) for window in windows]
    assert (spans[0][0], spans[-1][1]) == (0, count)
    assert {end - start for start, end in spans} == {min(count, WINDOW_TOKENS)}
    assert all(end - start >= OVERLAP_TOKENS for (_, end), (start, _) in pairwise(spans))
    assert len(spans) <= 1 + count / (WINDOW_TOKENS - OVERLAP_TOKENS)


def test_each_window_is_in_the_template(prefill):
    for window in Windows(prefill, "Q: {request}!").split("7" * 500):
        assert prefill.tokenizer.decode(window.tokens) == f"Q: {'7' * WINDOW_TOKENS}!"


def test_a_special_token_in_a_request_is_plain_text(prefill):
    (window,) = Windows(prefill, "{request}").split("one <end> two")
    assert prefill.tokenizer.eos_token_id not in window.tokens


def test_tidy_keeps_paragraphs():
    assert tidy(" a \t b\r\nc\r\n\r\n\r\nｄ\u200be ") == "a b\nc\n\nde"
