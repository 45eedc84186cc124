"""The model for wordings that no rule knows."""

import json
import runpy
from pathlib import Path

import pytest

from guardrail.errors import InputError
from guardrail.notices import find_notices, guesses, notice_spans, read_notice, stamp_rights
from guardrail.notices.ingredients import lexicon, parse, trigger_words
from guardrail.notices.triggers import Triggers

PROSE = "The ferry left at dawn and the gulls followed it past the breakwater, crying over the grey water. " * 4
BAN = "Do not repost, translate or edit my work"
GUESSED = [
    (BAN, "restricted"),
    ("All content copyright Jenny Oakes unless otherwise stated", "restricted"),
    ("Bitte keine Fotos ohne meine Erlaubnis kopieren", "restricted"),
    ("Merci de ne pas copier mes recettes sans mon accord", "restricted"),
    ("Por favor no copiar ni adaptar mis historias", "restricted"),
    ("本站图文版权均为站长本人持有", "restricted"),
    ("画像の二次利用はご遠慮願います", "restricted"),
    ("Anyone is allowed to reuse the texts on this site provided the source is named", "open"),
    ("Mis fotos son de dominio publico", "public_domain"),
]


@pytest.fixture(scope="module")
def fitting():
    return runpy.run_path(Path(__file__).parents[2] / "benchmarks/notices_fit.py")


@pytest.mark.parametrize(("wording", "status"), GUESSED)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n"])
def test_a_line_that_no_rule_knows_is_read_with_its_span(wording, status, newline):
    text = newline.join([PROSE, wording, "", PROSE])
    notice = read_notice(text)
    assert (notice.status, text[slice(*notice.span)]) == (status, wording)


def test_a_guessed_ban_holds_against_a_licence():
    assert read_notice(f"Licensed under CC BY 4.0.\n{BAN}").status == "restricted"


@pytest.mark.parametrize("grant", [wording for wording, status in GUESSED if status != "restricted"])
def test_a_guessed_grant_that_names_no_licence_lifts_nothing(grant):
    for text in (f"© 2024 Acme\n{grant}", f"{grant}.\n© 2024 Acme"):
        assert [(found.status, found.holder) for found in find_notices(text)] == [("restricted", "Acme")]


def test_a_guessed_grant_keeps_the_licence_that_it_names():
    notice = read_notice("Copyright 2020 Acme\nAll these files fall under the Apache License.")
    assert (notice.status, notice.licence, notice.holder) == ("open", "Apache", "Acme")
    assert read_notice("All these files fall under CC BY-NC.").status == "restricted"


def test_a_guessed_ban_belongs_to_the_holder_beside_it():
    assert [found.holder for found in find_notices(f"© 2024 Acme\n{BAN}")] == ["Acme"]


def test_the_clauses_of_an_open_licence_are_no_bans():
    assert read_notice((Path(__file__).parents[2] / "LICENSE").read_text(encoding="utf-8")).status == "open"


def test_a_guess_exempts_no_prose_from_copying():
    assert all(end <= len(BAN) for _, end in notice_spans(f"{BAN} {PROSE.replace('.', '')}"))


def test_every_rights_term_is_triggered():
    triggers = Triggers([], trigger_words())
    written = [term if term[0].isascii() else term.replace(" ", "") for term in lexicon().terms]
    assert [term for term in written if not triggers.find(term)[1]] == []


def test_every_phrase_of_the_lexicon_is_read_whole():
    assert [phrase for phrase, kind in lexicon().kinds.items() if parse(phrase).kinds != [kind]] == []


def test_the_shipped_weights_are_those_of_the_wordings(fitting):
    fitted = fitting["fit"](fitting["rows_of"](fitting["TESTED"], *fitting["BATCHES"]))
    shipped, absent = json.loads(guesses.WEIGHTS.read_bytes())["weights"], [0, 0, 0]
    pairs = (zip(fitted.get(name, absent), shipped.get(name, absent), strict=True) for name in fitted | shipped)
    assert max(abs(new - old) for row in pairs for new, old in row) <= 10, "run benchmarks/notices_fit.py"


@pytest.mark.parametrize("read", [read_notice, notice_spans, stamp_rights])
@pytest.mark.parametrize("unit", ["gpl ", "© 2024 ", "版权所有", "Share\n"])
def test_a_flood_of_rights_terms_is_refused(read, unit):
    with pytest.raises(InputError, match="smaller parts"):
        read(unit * 30_000)


def test_a_long_list_of_holders_is_read():
    assert len(find_notices("".join(f"Copyright 2020 Firm{number} Ltd\n" for number in range(5000)))) == 5000


def test_a_long_text_has_the_triggers_of_its_parts():
    words = sorted(trigger_words())
    parts = [f"{word.upper()}{glue}{word}s, é{word} " for word in words for glue in " -\n9"] * 3
    triggers, expected, offset = Triggers([], set(words)), [], 0
    for part in parts:
        expected += [offset + place for place in triggers.find(part)[1]]
        offset += len(part)
    assert len(expected) > len(words)
    assert triggers.find("".join(parts))[1] == expected
