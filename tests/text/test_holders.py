import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardrail.text.holders import holder_key, names_holder, same_holder


@pytest.mark.parametrize(
    ("holder", "name"),
    [
        ("ACME, Inc.", "Acme"),
        ("Acme", "Acme Ltd"),
        ("Acme,Inc.", "acme llc"),
        ("The Acme Widget Company", "Acme"),
        ("Acme Inc. and its affiliates", "Acme Corp."),
        ("Nordlicht GmbH & Co. KG", "Nordlicht AG"),
        ("Éditions du Phare S.A.", "Editions du Phare SARL"),
        ("Voss & Sons", "Voss and Sons"),
        ("O’Hara Media", "O'Hara"),
        ("Acme® (Europe)", "Acme"),
        ("ＡＣＭＥ", "Acme"),
        ("SAS Widgets Inc.", "SAS"),
        ("株式会社みなと出版", "みなと出版"),
        ("星河科技有限公司", "星河科技"),
    ],
)
def test_a_name_is_found(holder, name):
    assert names_holder(holder, name)


@pytest.mark.parametrize(
    ("holder", "name"),
    [
        ("Acmeville Press", "Acme"),
        ("Anti-Acme League", "Acme"),
        ("Acme", "Acme Widgets"),
        ("Globex Foods", "AB Foods"),
        ("Globex Brands", "Limited Brands"),
        ("Globex Inc. and others", "Inc."),
        ("Globex SA", "SA"),
        ("Globex", ""),
        ("", "Acme"),
    ],
)
def test_another_name_is_not(holder, name):
    assert not names_holder(holder, name)


@settings(derandomize=True, deadline=None)
@given(
    st.from_regex(r"[A-Z][a-z]{12}( [A-Z][a-z]{12})?", fullmatch=True), st.sampled_from([", Inc.", " GmbH", " S.L."])
)
def test_case_and_suffix_do_not_count(name, suffix):
    assert holder_key(name)
    assert same_holder(name, name.upper() + suffix)
