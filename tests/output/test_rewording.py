from hypothesis import given
from hypothesis import strategies as st
from samples import ESSAY, NOTICED, PLAIN

from guardrail import Guard
from guardrail.text.sentences import sentence_spans

GERMAN = (
    "Imker im oberen Tal versetzen ihre Stöcke bei Nacht, wenn die Sammlerinnen daheim sind und die Luft zum Fliegen "
    "zu kalt ist. Jeder Kasten wird zugeschnallt, zu einem Lastwagen gerollt und langsam zur Heide gefahren. Im "
    "Morgengrauen stehen die Völker auf einem Moor, das sie nie gesehen haben, und die ersten Kundschafter kreisen "
    "zweimal, bevor sie losfliegen. Marit Solheim macht die Reise seit dreißig Jahren und sagt, der Honig bezahle den "
    "Diesel, aber nicht den Schlaf."
)
SUMMARY = "The essay describes how beekeepers drive their hives to the moor overnight, and why one of them still does."


def test_a_translation_is_found_and_a_summary_is_not():
    guard = Guard.load(lazy=True)
    decision = guard.check("", [NOTICED, PLAIN])
    (found,) = guard.find_rewordings(GERMAN, decision)
    assert (found.work.holder, found.start, found.end) == ("Thistledown Press", 0, len(GERMAN))
    assert found.words > 70
    for fair in (SUMMARY, PLAIN, ""):
        assert guard.find_rewordings(fair, decision) == []
    assert guard.find_rewordings(GERMAN, guard.check("", [ESSAY])) == []


@given(
    st.lists(st.sampled_from(["word", ". ", "。", "\n", " ", ":", "x" * 500, "a b " * 150]) | st.text()).map("".join)
)
def test_sentences_lose_nothing_but_spaces(text):
    pieces = [text[start:end] for start, end in sentence_spans(text)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert max(map(len, pieces), default=0) < 410
