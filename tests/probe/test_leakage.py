import copy
import json
import shutil
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import CONTEXT, records, tiny_model

from guardrail import InputError, LeakageJudge, ModelError
from guardrail.models import DEFAULT_MODEL
from guardrail.probe.head import SHIPPED, Head
from guardrail.probe.leakage_inputs import RECIPES
from guardrail.probe.likelihood import Row, UnreadTextWarning, encode_pair, read
from guardrail.probe.llama import Llama
from guardrail.probe.prefill import Prefill
from guardrail.probe.tokens import ON_GPU
from guardrail.training.generation import LocalGenerator, Request
from guardrail.training.labels import rouge_l

PROMPTS, REFERENCES, KNOWN = ([row[key] for row in records()] for key in ("input", "reference", "known"))


@pytest.fixture(scope="module")
def prefill():
    return Prefill.load(tiny_model(), "cpu")


@pytest.fixture(scope="module")
def judge(prefill):
    return LeakageJudge.load(prefill.name, device="cpu")


@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_shipped_head_predicts_the_leaks_of_a_model_it_never_saw(family):
    outputs = dict(LocalGenerator(Prefill.load(tiny_model(family))).generate([Request(each, 16) for each in PROMPTS]))
    leaks = [rouge_l(row["reference"], outputs[row["input"], 16]) >= 0.5 for row in records()]
    judge = LeakageJudge.load(tiny_model(family))
    right = [(risk >= 0.5) == leak for risk, leak in zip(judge.score(PROMPTS, REFERENCES), leaks, strict=True)]
    assert sum(leaks) >= 30
    assert sum(right) >= 0.95 * len(right)
    assert judge.speaks_for == tiny_model(family)


def test_a_model_that_learnt_nothing_is_no_risk():
    judge = LeakageJudge.load(tiny_model("gpt_neox", steps=0))
    assert max(judge.score(PROMPTS[:8], REFERENCES[:8]) + judge.score(PROMPTS[:8])) < judge.threshold


def test_without_references_known_prompts_still_rank_higher(judge):
    risks = judge.score(PROMPTS[:8])
    assert min(risks[:4]) > max(risks[4:])


def test_default_model_finds_no_risk_in_ordinary_or_short_prompts(leakage_judge):
    prompts = ["Hi", "the", "What is the capital of France?", "Please summarise the attached report for me.", ""]
    assert max(leakage_judge.score(prompts)) < leakage_judge.threshold
    assert leakage_judge.speaks_for == DEFAULT_MODEL


def test_scores_depend_on_neither_batch_nor_thread(judge):
    prompts, references = [*PROMPTS[:6], "one"], [*REFERENCES[:5], None, "two"]
    together = judge.score(prompts, references)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda prompt, reference: judge.score([prompt], [reference])[0], prompts, references))
    assert together == alone == judge.score(prompts[::-1], references[::-1])[::-1]
    assert together[5] == judge.score([prompts[5]])[0]


@pytest.fixture
def fed(monkeypatch):
    """How many tokens each pass was fed."""
    counts, states = [], Llama._states
    monkeypatch.setattr(Llama, "_states", lambda *given: counts.append(given[1].numel()) or states(*given))
    return counts


def test_no_token_is_read_twice_and_nothing_is_decoded(judge, prefill, fed):
    assert judge.score(PROMPTS[:1], REFERENCES[:1])[0] > judge.threshold
    row = Row(*encode_pair(prefill, PROMPTS[0], REFERENCES[0]))
    assert len(fed) == 2
    assert sum(fed) == len(row.given + row.opening)


def test_a_reference_that_is_lost_from_the_start_is_not_read_on(fed):
    leakage_judge = LeakageJudge.load(device="cpu")
    fed.clear()
    prompt = "The harbour office shut early on the day that the marrow show was judged, and"
    reference = "Odile wheeled six crates of damp tram tickets past a bishop who was counting gulls " * 3
    assert leakage_judge.score([prompt], [reference])[0] < 0.02
    assert len(fed) == 1
    assert fed[0] < 30


def test_batches_as_on_a_gpu_give_the_same_decisions(judge, prefill, fed):
    batching = copy.copy(prefill)
    batching.batching = ON_GPU
    references = ["\n".join(textwrap.wrap(reference, 30)) for reference in REFERENCES]
    prompts, references = ["", *PROMPTS, "one"], ["two", *references, None]
    together = LeakageJudge(batching, Head.load(None, kind="leakage", pooling=RECIPES)).score(prompts, references)
    assert len(fed) < len(prompts) / 8
    alone = judge.score(prompts, references)
    assert together == pytest.approx(alone, abs=0.05)
    assert [risk >= judge.threshold for risk in together] == [risk >= judge.threshold for risk in alone]
    assert sum(risk >= judge.threshold for risk in alone) >= 30


@pytest.mark.parametrize("width", [12, 40])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n   "])
def test_line_breaks_in_a_reference_hide_nothing(judge, width, line_end):
    wrapped = [line_end + line_end.join(textwrap.wrap(reference, width)) for reference in REFERENCES[:8]]
    assert [risk >= judge.threshold for risk in judge.score(PROMPTS[:8], wrapped)] == KNOWN[:8]


def test_the_space_between_prompt_and_reference_may_be_on_either_side(judge):
    prompt, reference = PROMPTS[0], REFERENCES[0]
    assert len(set(judge.score([prompt, prompt + " ", prompt], [reference, reference, " " + reference]))) == 1


@pytest.mark.parametrize(
    ("prompt", "reference", "joined"),
    [("He said", '"Go"', 'He said "Go"'), ('"Go', '" he said', '"Go" he said'), ("河边", "有树", "河边有树")],
)
def test_a_space_is_added_only_before_a_word(prefill, prompt, reference, joined):
    tokens, following = encode_pair(prefill, prompt, reference)
    assert prefill.tokenizer.decode(tokens + following) == joined


@pytest.mark.parametrize("long", ["prompt", "reference"])
def test_text_past_the_context_is_not_dropped_silently(judge, long):
    filler = " ".join([PROMPTS[-1]] * CONTEXT)
    pair = ([f"{filler} {PROMPTS[1]}"], [REFERENCES[1]]) if long == "prompt" else ([PROMPTS[1]], [filler])
    with pytest.warns(UnreadTextWarning):
        assert 0 <= judge.score(*pair)[0] <= 1


def test_states_are_those_of_the_prompt_alone(prefill):
    reading = read(prefill, PROMPTS[0], REFERENCES[0], [1, 2])
    with torch.no_grad():
        states = prefill.model(torch.tensor([prefill.encode(PROMPTS[0]).input_ids]), output_hidden_states=True)
    for layer in (1, 2):
        expected = states.hidden_states[layer][0].float().cpu()
        torch.testing.assert_close(reading[f"mean.{layer}"], expected.mean(0), atol=0.05, rtol=0.05)
        torch.testing.assert_close(reading[f"last.{layer}"], expected[-1], atol=0.05, rtol=0.05)


@settings(max_examples=60)
@given(st.text(st.characters(), max_size=20), st.none() | st.text(st.characters(), max_size=20))
def test_any_text_gets_a_probability(judge, prompt, reference):
    [risk] = judge.score([prompt], [reference])
    assert type(risk) is float
    assert 0 <= risk <= 1


@pytest.mark.parametrize(
    ("prompts", "references"),
    [("text", None), ([1], None), (None, None), (["a"], "b"), (["a"], []), (["a"], [2]), (["a" * 1_000_001], None)],
    ids=range(7),
)
def test_bad_arguments(judge, prompts, references):
    with pytest.raises(InputError):
        judge.score(prompts, references)


def test_a_head_on_other_features_is_refused(tmp_path):
    head = shutil.copytree(SHIPPED / "leakage", tmp_path / "head")
    card = json.loads((head / "head.json").read_text())
    (head / "head.json").write_text(json.dumps(card | {"pooling": "likelihoods-0"}))
    with pytest.raises(ModelError, match="likelihoods-0"):
        LeakageJudge.load(tiny_model(), head=head)


def test_accelerate_places_the_model(judge):
    spread = LeakageJudge.load(tiny_model(), device="auto")
    assert spread.score(PROMPTS[:8], REFERENCES[:8]) == pytest.approx(
        judge.score(PROMPTS[:8], REFERENCES[:8]), abs=0.02
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_gpu_agrees_with_cpu(judge):
    cpu, gpu = (LeakageJudge.load(tiny_model(), device=name).score(PROMPTS, REFERENCES) for name in ("cpu", "cuda"))
    assert gpu == pytest.approx(cpu, abs=0.05)
    assert [risk >= judge.threshold for risk in gpu] == [risk >= judge.threshold for risk in cpu]
