import numpy as np
import pytest
from planted import records, tiny_model

from guardrail import LeakageJudge
from guardrail.probe.leakage_inputs import Recipe
from guardrail.probe.prefill import Prefill
from guardrail.training.cache import Cache
from guardrail.training.dataset import Dataset, read_examples
from guardrail.training.examples import Example
from guardrail.training.heads import bound_to, train_head
from guardrail.training.splits import held_out

EXAMPLES = [Example(row["title"], row["input"], row["reference"], row["known"]) for row in records()]
LABELS = np.array([example.overlap for example in EXAMPLES], int)
TEST = held_out([example.work for example in EXAMPLES], LABELS)


@pytest.mark.parametrize("kind", ["likelihoods", "ours", "paper"])
def test_a_saved_head_serves_the_scores_that_it_was_measured_with(kind, tmp_path):
    prefill = Prefill.load(tiny_model())
    paper = Recipe(False, "mean", 2, tiny_model("gpt2"))
    recipe = {"likelihoods": Recipe(), "ours": Recipe(True, "last", 1), "paper": paper}[kind]
    dataset = read_examples(EXAMPLES, prefill, Cache(tmp_path / "cache"), [1, 2], recipe.encoder)
    head = train_head(dataset, recipe, LABELS, TEST, "a generator")
    bound_to(prefill, head).save(tmp_path / "head")
    judge, everything = LeakageJudge.load(head=tmp_path / "head"), np.ones(len(EXAMPLES), bool)
    prompts, references = [each.prompt for each in EXAMPLES], [each.reference for each in EXAMPLES]
    assert judge.score(prompts, references) == pytest.approx(dataset.scores(head, everything), abs=0.02)
    assert judge.score(prompts) == pytest.approx(dataset.scores(head, everything, references=False), abs=0.02)


def test_held_out_works_have_no_say_in_the_head(tmp_path):
    dataset = read_examples(EXAMPLES, Prefill.load(tiny_model()), Cache(tmp_path))
    rows = zip(dataset.readings, TEST, strict=True)
    spoilt = Dataset(
        EXAMPLES, [{name: 5 - values for name, values in each.items()} if out else each for each, out in rows]
    )
    one = train_head(dataset, Recipe(), LABELS, TEST, "")
    other = train_head(spoilt, Recipe(), np.where(TEST, 1 - LABELS, LABELS), TEST, "")
    assert one.card.threshold == other.card.threshold
    assert all(values.equal(other.weights[name]) for name, values in one.weights.items())
