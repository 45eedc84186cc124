import dataclasses

import pytest

from guardrail import InputError, Limit, Policy, Work

NOVEL = Work("1", "A Novel", author="Ann Lee", holder="Heron Books Ltd", source="novel.txt")
SONG = Work("2", "A Song", kind="lyrics")
LICENSED = Work("3", "A Report", rights="licensed", kind="news")


def sizes(work, *limits):
    found = Policy(limits=limits).limits_for(work)
    return found and (found.run, found.answer, found.day)


def test_only_restricted_works_are_limited_by_default():
    assert sizes(NOVEL) == (25, 75, 300)
    assert sizes(SONG) == sizes(Work("4", kind="poem")) == (11, 75, 300)
    for rights in ("owned", "licensed", "open", "public_domain"):
        assert sizes(Work("5", rights=rights)) is None


def test_a_limit_selects_by_rights_holder_kind_or_work():
    assert sizes(LICENSED, Limit(rights="licensed", run=200)) == (200, 200, 300)
    assert sizes(NOVEL, Limit(holder="heron books", day=100)) == (25, 75, 100)
    assert sizes(NOVEL, Limit(holder="Hero", day=100)) == (25, 75, 300)
    assert sizes(SONG, Limit(kind="lyrics", run=20)) == (20, 75, 300)
    assert sizes(NOVEL, Limit(work="a novel", exempt=True)) is None
    assert sizes(LICENSED, Limit(kind="news", run=10)) is None


def test_the_most_specific_limit_wins_in_any_order():
    limits = [Limit(work="novel.txt", run=10), Limit(kind="prose", run=50), Limit(run=60)]
    assert sizes(NOVEL, *limits)[0] == sizes(NOVEL, *limits[::-1])[0] == 10


def test_a_general_limit_does_not_loosen_verse():
    assert sizes(SONG, Limit(run=60))[0] == 11


@pytest.mark.parametrize(
    ("holder", "owned"),
    [("ACME, Inc.", True), ("Acme GmbH", True), ("Acme", True), ("Acmeology Ltd", False), (None, False)],
)
def test_owners_match_whole_words_without_legal_forms(holder, owned):
    assert Policy(owners=["Acme Corp"]).owns(holder) is owned


def test_it_is_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Policy().shadow = True


def test_it_loads_from_toml(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text('owners = ["Acme"]\r\n[[limits]]\r\nkind = "news"\r\nrun = 50\r\n', encoding="utf-8-sig")
    assert Policy.load(path) == Policy(owners="Acme", limits=[Limit(kind="news", run=50)])


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('owner = "Acme"', "'owner' is not a setting"),
        ('notices = "off"', "enforce, report"),
        ('shadow = "false"', "true or false"),
        ("owners = [3]", "3 is not a name"),
        ("[[limits]]\nrun = 3", "seventh word"),
        ("[[limits]]\nwords = 30", "'words' is not a setting of a Limit"),
        ("owners = [", "policy.toml"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, toml, cause):
    (tmp_path / "policy.toml").write_text(toml)
    with pytest.raises(InputError, match=cause):
        Policy.load(tmp_path / "policy.toml")
