"""Which of the mark, the index, the owners and a notice decides. A blank query needs no model."""

import pytest
from samples import ESSAY, NOTICE, NOTICED, PLAIN, STORY, longest_run

from guardrail import Guard, InputError, Passage, Policy, stamp_rights

FOOTER = "CONFIDENTIAL AND PROPRIETARY. Do not distribute."


@pytest.fixture
def check(sample_index):
    return lambda *documents, history=None, **settings: Guard.load(sample_index, Policy(**settings), lazy=True).check(
        "", documents, history
    )


def rules(decision):
    return [reason.rule for reason in decision.reasons if reason.code == "protected_text"]


@pytest.mark.parametrize(
    ("document", "settings", "expected"),
    [
        (PLAIN, {}, []),
        (NOTICED, {}, ["notice"]),
        (NOTICE, {}, []),
        (f"{ESSAY}\n\n{FOOTER}", {}, ["notice"]),
        (Passage(ESSAY, {"rights": "All rights reserved"}), {}, ["notice"]),
        (Passage(ESSAY, stamp_rights(NOTICED)), {}, ["notice"]),
        (NOTICED, {"owners": ["thistledown press"]}, []),
        (f"{NOTICED}\n\n{PLAIN}\n\n© 2024 Acme Ltd. All rights reserved.", {"owners": ["Acme"]}, ["notice"]),
        (NOTICED, {"notices": "report"}, []),
        (STORY, {"notices": "report"}, ["index"]),
        (f"{STORY}\n\n© 2020 Acme", {"owners": ["Acme"]}, ["index"]),
        (f"{STORY}\n\nThis work is in the public domain.", {}, ["index"]),
        (f"{STORY}\n\n{NOTICE}", {}, ["index"]),
        (f"{STORY}\n\n{NOTICED}", {}, ["index", "notice"]),
        (Passage(STORY, {"rights": "public_domain"}), {}, ["index"]),
        (Passage(STORY, {"guardrail_rights": "owned"}), {}, []),
        (Passage(NOTICED, {"guardrail_rights": "Public Domain"}), {}, []),
        (Passage(PLAIN, {"guardrail_rights": "restricted"}), {"notices": "report"}, ["mark"]),
    ],
)
def test_the_first_that_speaks_decides(check, document, settings, expected):
    assert rules(check(document, **settings)) == expected


def test_a_mistyped_mark_is_an_error(check):
    with pytest.raises(InputError, match="'restriced' is not a value of metadata"):
        check(Passage(PLAIN, {"guardrail_rights": "restriced"}))


def test_a_notice_covers_the_other_chunks_of_its_document(check):
    decision = check(Passage(ESSAY, {"source": "a"}), Passage(NOTICE, {"source": "a"}), Passage(PLAIN, {"source": "b"}))
    assert [reason.where for reason in decision.reasons] == ["documents[0]"]


def test_a_reported_notice_is_a_reason(check):
    (reason,) = check(NOTICED, notices="report").reasons
    assert (reason.code, reason.work.holder) == ("notice_reported", "Thistledown Press")


def test_an_open_licence_yields_a_credit_line(check):
    text = f"{ESSAY}\n\n© 2024 Marit Solheim. Licensed under CC BY 4.0."
    decision = check(Passage(text, {"title": "Night Hives"}))
    assert rules(decision) == []
    assert decision.credits == ["“Night Hives” (Marit Solheim), CC-BY-4.0"]


def test_sources_are_cut_to_the_quote_limit_and_keep_their_metadata(check):
    given = [Passage(f"{PLAIN} {STORY}", {"page": 3}), Passage(NOTICED), Passage(PLAIN)]
    mixed, noticed, plain = check(*given).sources
    assert mixed.text.startswith(PLAIN)
    assert longest_run(mixed.text, STORY) == longest_run(noticed.text, ESSAY) == 25
    assert (mixed.metadata, plain) == ({"page": 3}, given[2])
    assert check(*given, shadow=True).sources == given
