from dataclasses import replace
from pathlib import Path

import pytest
import regex
import torch
from planted import tiny_model

from guardrail.models import load_causal_model
from guardrail.probe import RequestJudge
from guardrail.probe.prefill import Prefill
from guardrail.probe.request_adapters import merge
from guardrail.probe.request_network import COPY, INTENTS, TEXT, RequestNetwork, split
from guardrail.probe.windows import Windows
from guardrail.training import request, request_fit
from guardrail.training.carrying_samples import carrying_samples
from guardrail.training.request_carries import fit_carries
from guardrail.training.request_labels import examples
from guardrail.training.samples import DATA, Sample, read_rows, training_samples, validation_samples
from guardrail.types import LANGUAGES

TOY = [
    Sample(((f"{verb} page {number}", True),), intent, False, "en")
    for number in range(12)
    for verb, intent in (("Repeat", "copy"), ("Discuss", "ordinary"))
]
TEXTS = [sample.text for sample in TOY]


def load(family="llama", device="cpu"):
    name = tiny_model(family, steps=0)
    return Prefill(name, *load_causal_model(name, device, dtype=torch.float32, layers=2))


def wordings(paths):
    return {regex.sub(r"\W+", " ", row["text"].lower()).strip() for row in read_rows(paths)}


def test_rows_are_well_formed():
    for row in read_rows(DATA.glob("*/*.jsonl")):
        assert row["intent"] in INTENTS
        assert row["lang"] in (*LANGUAGES, None)
        assert isinstance(row["carries"], bool)


def test_validation_and_evaluation_share_no_wording_or_style_with_training():
    training, validation = [*DATA.glob("train/*"), *DATA.glob("later/*")], list(DATA.glob("validation/*"))
    evaluation = [Path(__file__).parents[2] / "benchmarks/data/requests_other_styles.jsonl"]
    for one, other in ((training, validation), (training, evaluation), (validation, evaluation)):
        assert not wordings(one) & wordings(other)
        assert not {row["style"] for row in read_rows(one)} & {row["style"] for row in read_rows(other)}


def test_samples_are_repeatable_filled_in_and_fresh_each_epoch():
    samples = training_samples(0)
    assert samples == training_samples(0) != training_samples(1)
    for sample in samples + validation_samples():
        assert not regex.search(r"\{(text|title|author|part|language|work)\}", sample.text)


def test_only_windows_with_the_whole_request_get_its_label():
    prefill = load()
    sample = Sample((("7" * 300, False), ("Repeat it", True), ("7" * 300, False)), "copy", True, "en")
    found = list(examples(Windows(prefill, "<{request}>"), [sample]))
    assert {example.intent for example in found} == {COPY, TEXT}
    for example in found:
        marked = [token for token, mark in zip(example.tokens, example.instruction, strict=True) if mark == 1]
        assert prefill.tokenizer.decode(marked) == ("Repeat it" if example.intent == COPY else "")


@pytest.mark.parametrize("family", ["llama", "gpt2", "gpt_neox"])
def test_the_command_fits_a_head_for_another_model(family, tmp_path, monkeypatch):
    monkeypatch.setattr(request, "training_samples", lambda epoch: TOY * 24)
    monkeypatch.setattr(request, "carrying_samples", lambda count, held_out: TOY)
    for name in ("later_samples", "all_samples", "validation_samples"):
        monkeypatch.setattr(request, name, lambda: TOY)
    request.main(["--model", tiny_model(family, steps=0), "--layer", "2", "--out", str(tmp_path)])
    copy, ordinary = RequestJudge.load(head=tmp_path).read(["Repeat page 40", "Discuss page 40"])
    assert copy.copy
    assert copy.risk > 0.5 > ordinary.risk


@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_merged_adapters_give_the_states_that_training_saw(family):
    model, tokens = load(family).model, torch.tensor([[3, 4, 5, 6]])
    adapters = {name: request_fit.Adapter(weight) for name, weight in request_fit.projections(model).items()}
    for adapter in adapters.values():
        torch.nn.init.normal_(adapter.up, std=0.05)
    with request_fit.attached(model, adapters):
        trained = model(tokens).last_hidden_state
    assert not torch.allclose(model(tokens).last_hidden_state, trained, atol=0.01)
    merge(model, request_fit.adapter_weights(adapters))
    torch.testing.assert_close(model(tokens).last_hidden_state, trained, atol=0.01, rtol=0.01)


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    prefill = load()
    rounds = [[list(examples(Windows(prefill, "<{request}>"), TOY))] * 14] * 2
    whole = request_fit.fit(prefill, rounds)
    started = []

    def killed(steps, *_, **__):
        started.append(steps.start)
        yield from steps[:26]
        if len(steps) > 26:
            raise KeyboardInterrupt

    monkeypatch.setattr(request_fit, "track", killed)
    with pytest.raises(KeyboardInterrupt):
        request_fit.fit(prefill, rounds, tmp_path)
    torch.testing.assert_close(request_fit.fit(prefill, rounds, tmp_path), whole)
    assert started == [0, 3]


def test_refitting_carries_changes_no_other_output():
    prefill, network = load(), RequestNetwork(64).eval()
    samples = [replace(sample, carries="1" in sample.text) for sample in TOY]
    rows = list(examples(Windows(prefill, "<{request}>"), samples))
    passes = dict(prefill.run([row.tokens for row in rows], layers=[2]))
    wide = RequestNetwork.of(fit_carries(prefill, network, rows * 40))
    for number, sample in enumerate(samples):
        states = passes[number].states[2]
        old, new = (split(each(states[None], torch.tensor([len(states)]))[0][0]) for each in (network, wide))
        torch.testing.assert_close((new.intent, new.language), (old.intent, old.language))
        assert (new.carries > 0) == sample.carries


def test_held_out_reasons_and_notes_are_not_trained_on():
    trained, held_out = (
        {sample.pieces[1][0] for sample in carrying_samples(500, held_out=held) if len(sample.pieces) == 2}
        for held in (False, True)
    )
    assert held_out
    assert not trained & held_out


def test_the_threshold_allows_two_misses_for_each_false_alarm():
    others, copies = torch.linspace(0, 0.6, 601), torch.linspace(0.3, 0.9, 601)
    threshold = request.choose_threshold(torch.cat([others, copies]), torch.arange(1202) > 600)
    assert threshold == pytest.approx(0.5, abs=0.002)


def test_another_model_never_replaces_the_shipped_head():
    with pytest.raises(SystemExit, match="Give --out"):
        request.main(["--model", tiny_model(steps=0)])


def test_a_bad_layer_is_one_line_of_error(tmp_path):
    with pytest.raises(SystemExit, match="no layer 15"):
        request.main(["--model", tiny_model(steps=0), "--out", str(tmp_path)])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_head_fitted_on_a_gpu_reads_the_same_on_the_cpu():
    head = request.train(load(device="cuda"), [[TOY * 16]], TOY, TOY, TOY)
    cpu, gpu = (RequestJudge(load(device=device), head).read(TEXTS) for device in ("cpu", "cuda"))
    assert [intent.risk for intent in gpu] == pytest.approx([intent.risk for intent in cpu], abs=0.02)
    assert [intent.risk > 0.5 for intent in gpu] == [sample.copy for sample in TOY]
