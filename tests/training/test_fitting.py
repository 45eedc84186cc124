import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from guardrail.probe.leakage_inputs import logits
from guardrail.training.fitting import choose_threshold, fit_linear
from guardrail.training.gated import fit_gated
from guardrail.training.metrics import detailed, figures
from guardrail.training.splits import TooFewLeaks, check_learnable, deal, held_out


def sample(count, seed):
    """Labels drawn from a known probability, beside columns of noise."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(count, 41)).astype(np.float32)
    truth = 1 / (1 + np.exp(1 - 3 * inputs[:, 0]))
    return torch.tensor(inputs), (rng.random(count) < truth).astype(int), [f"w{n % 20}" for n in range(count)], truth


def test_our_head_is_calibrated_and_keeps_its_false_alarm_rate_on_new_data():
    fitted = fit_linear(*sample(1500, 0)[:3], states=40)
    inputs, labels, _, truth = sample(5000, 1)
    scores = logits(fitted.weights, inputs).sigmoid().numpy()
    assert np.abs(scores - truth).mean() < 0.03
    assert figures(scores, labels, fitted.threshold(0.05))["false_alarms"] == pytest.approx(0.05, abs=0.02)


def test_the_papers_head_is_its_gated_mlp_and_learns_what_a_line_cannot():
    inputs = torch.randn(100, 2, generator=torch.Generator().manual_seed(0))
    labels = (inputs.prod(1) > 0).long().numpy()
    weights = fit_gated(inputs, labels, [f"w{n % 10}" for n in range(100)]).weights
    up, gate, down = torch.nn.Linear(2, 256), torch.nn.Linear(2, 256), torch.nn.Linear(256, 1)
    for name, layer in {"up": up, "gate": gate, "down": down}.items():
        layer.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    scaled = (inputs - weights["centre"]) / weights["scale"]
    torch.testing.assert_close(logits(weights, inputs), down(up(scaled) * torch.nn.SiLU()(gate(scaled)))[:, 0])
    assert ((logits(weights, inputs) > 0).numpy() == labels).mean() > 0.85


@given(st.lists(st.tuples(st.integers(1, 19), st.integers(0, 1)), max_size=40), st.sampled_from([0.01, 0.2, 0.5]))
def test_the_threshold_keeps_to_the_rate(rows, rate):
    scores, labels = np.array([*rows, (5, 0), (15, 1)]).T
    threshold = choose_threshold(scores / 20, labels, rate)
    assert 0 < threshold < 1
    assert (scores[labels == 0] / 20 >= threshold).mean() <= rate


def test_a_clean_gap_is_cut_in_the_middle():
    assert choose_threshold(np.array([0.1, 0.2, 0.8, 0.9]), np.array([0, 0, 1, 1]), 0.5) == 0.5


@given(st.lists(st.tuples(st.sampled_from("abcdefgh"), st.integers(0, 1)), min_size=1))
def test_no_work_is_on_both_sides(rows):
    works, labels = map(np.array, zip(*rows, strict=True))
    test = held_out(works, labels)
    assert not set(works[test]) & set(works[~test])
    assert len(set(deal(works, labels, 3)[labels == 1])) == min(3, len(set(works[labels == 1])))


def test_leaks_from_one_work_are_too_few():
    with pytest.raises(TooFewLeaks, match="30 of 60 pairs, from 1 works, leaked"):
        check_learnable(["one"] * 30 + list("abcdef") * 5, np.array([1] * 30 + [0] * 30))


def test_figures_of_a_known_case():
    found = detailed(np.array([0.9, 0.4, 0.6, 0.1, 0.2]), np.array([1, 1, 0, 0, 0]), list("abcde"), 0.3)
    assert found["confusion"] == [[2, 1], [1, 1]]
    assert [found[key] for key in ("accuracy", "f1", "auroc", "recall", "false_alarms")] == pytest.approx(
        [0.6, 0.5, 5 / 6, 1, 1 / 3]
    )


def test_intervals_hold_the_figure_and_do_not_narrow_when_pairs_are_repeated():
    _, labels, works, scores = sample(200, 0)
    once, again = detailed(scores, labels, works), detailed(np.tile(scores, 5), np.tile(labels, 5), works * 5)
    for name, (low, high) in once["intervals"].items():
        assert low < once[name] < high
        assert again["intervals"][name] == pytest.approx([low, high])
