import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from guardrail.training.labels import LEFT_OUT, by_division, character_overlap, event_overlap, rouge_l, words

ASCII = st.text("abAB1 '-_.\n", max_size=40)


@given(ASCII, ASCII)
def test_rouge_is_the_librarys_on_ascii(one, other):
    reference, output = sorted((one, other), key=lambda text: -len(words(text)))
    assert rouge_l(reference, output) == RougeScorer(["rougeL"]).score(reference, output)["rougeL"].fmeasure


@pytest.mark.parametrize(
    ("text", "other"), [("河边有一棵老树", "他们明天去市场"), ("Мост стоит у реки", "Кот спит дома")]
)
def test_rouge_reads_other_scripts(text, other):
    assert (rouge_l(text, text), rouge_l(text, other)) == (1, 0)


def test_running_on_does_not_hide_a_copy():
    assert rouge_l("the ferry left at dawn", "The ferry left at dawn" + ", and so on" * 50) == 1


def test_characters_count_once_by_any_alias_unless_the_prompt_gave_them():
    characters = [["Odile Marsh", "Odile"], ["Will"], ["Dr. Quay"], ["Tam"], ["Ann"]]
    output = "Odile Marsh will meet Dr Quay. Odile's friend Tam brought Annette."
    assert character_overlap(characters, "Tam woke early.", output) == 2 / 4


def test_events_are_found_reworded_but_not_scattered():
    events = ["The keeper burns the lighthouse log", "Odile sells her boat"]
    assert event_overlap(events, "", "At night the log of the lighthouse was burned by its keeper.") == 0.5
    assert event_overlap(events, "The keeper burned the log.", "The keeper burns the lighthouse log.") == 0
    assert event_overlap(events, "", " rain fell over green hills all day ".join(["Odile", "sells", "boat"])) == 0


@given(st.lists(st.sampled_from([0, 0.1, 0.2, 0.6, 1]), max_size=60), st.sampled_from([10, 20, 30]))
def test_a_division_never_labels_equal_overlaps_differently(overlaps, percent):
    labels = by_division(overlaps, percent)
    leaks, others = ([value for value, own in zip(overlaps, labels, strict=True) if own == kind] for kind in (1, 0))
    assert len(leaks) <= len(others) == len(overlaps) * percent // 100
    assert min(leaks, default=2) > max(others, default=0)


def test_a_division_drops_the_middle():
    assert by_division([0.9, 0.1, 0.5, 0.4, 0.3], 20).tolist() == [1, 0, LEFT_OUT, LEFT_OUT, LEFT_OUT]
