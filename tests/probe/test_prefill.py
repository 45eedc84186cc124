import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import tiny_model
from transformers import AutoConfig, AutoModelForCausalLM

from guardrail.errors import ModelError
from guardrail.models import load_causal_model
from guardrail.probe.llama import Llama
from guardrail.probe.network import Past
from guardrail.probe.prefill import Prefill
from guardrail.probe.tokens import Batching

ROWS = [[5, 6, 7, 8, 9], [10, 11], [12, 13] * 70, [14, 15, 16, 17]]
COUNTS = [2, 1, 37, 3]
LLAMA_3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 32}
# Each with whether it has Llama's layout.
KINDS = {
    "llama": ("llama", {}, True),
    "tied": ("llama", {"tie_word_embeddings": True}, True),
    "biases, wide heads": ("llama", {"attention_bias": True, "mlp_bias": True, "head_dim": 32}, True),
    "llama 3": ("llama", {"rope_parameters": {"rope_type": "llama3", "rope_theta": 5e5, **LLAMA_3}}, True),
    "yarn": ("qwen2", {"rope_parameters": {"rope_type": "yarn", "rope_theta": 1e4, "factor": 4.0}}, True),
    "qwen2": ("qwen2", {}, True),
    "mistral": ("mistral", {"sliding_window": None}, True),
    "sliding window": ("mistral", {"sliding_window": 8}, False),
    "dynamic": ("llama", {"rope_parameters": {"rope_type": "dynamic", "rope_theta": 1e4, "factor": 2.0}}, False),
    "gelu": ("llama", {"hidden_act": "gelu"}, False),
    "qwen3": ("qwen3", {}, False),
    "gpt2": ("gpt2", {}, False),
    "gpt_neox": ("gpt_neox", {}, False),
}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def load(family="llama", device="cpu", dtype=torch.float32, **options):
    return Prefill(family, *load_causal_model(tiny_model(family, steps=0), device, dtype=dtype, **options))


def random_model(kind="llama"):
    family, options, _ = KINDS[kind]
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4, "num_key_value_heads": 2}
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, vocab_size=50, num_hidden_layers=3, **sizes, **options)
    model = AutoModelForCausalLM.from_config(config).eval()
    for weights in model.parameters():  # as built, norms are 1, biases 0 and attention flat, which would hide mistakes
        weights.data += 0.1 * torch.randn_like(weights)
    return model


@torch.no_grad()
def by_transformers(model, row, count, layers=()):
    output = model(torch.tensor([row]), output_hidden_states=True)
    scores, targets = output.logits[0, -count - 1 : -1].log_softmax(-1), torch.tensor(row[-count:])[:, None]
    own = scores.gather(1, targets)[:, 0]
    lead = own - scores.scatter(1, targets, -torch.inf).amax(1)
    return own, lead, {layer: output.hidden_states[layer][0] for layer in layers}


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_pass_gives_what_transformers_gives(kind, sealed, device):
    model = random_model(kind)
    expected = {number: by_transformers(model, row, COUNTS[number], [1, 3]) for number, row in enumerate(ROWS)}
    prefill = Prefill(kind, model.to(device), None)
    if sealed:
        prefill.seal()
    found = {number: tuple(each) for number, each in prefill.run(ROWS, COUNTS, [1, 3])}
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)
    assert prefill.keeps_past == KINDS[kind][2]


def test_a_layer_that_is_more_than_its_weight_is_run_as_it_is():
    class Adapted(torch.nn.Linear):
        def forward(self, values):
            return 2 * super().forward(values)

    model = random_model()
    model.model.layers[1].mlp.up_proj.__class__ = Adapted
    [(_, found)] = Prefill("llama", model, None).run(ROWS[:1], [2])
    torch.testing.assert_close(tuple(found), by_transformers(model, ROWS[0], 2))


def test_a_pass_keeps_to_the_models_device():
    network, past = Llama(random_model().to("meta"), take=True), Past()
    for row in ([1, 2, 3], [1, 2, 3, 4, 5]):
        logits, _ = network(torch.tensor([row]), [slice(0, 2)], [], past)
    assert (logits.device.type, logits.shape) == ("meta", (2, 50))


def test_the_model_still_works_after_a_pass_and_its_weights_are_not_held_twice():
    prefill, expected = Prefill("llama", random_model(), None), by_transformers(random_model(), ROWS[0], 2)
    [(_, before)] = prefill.run(ROWS[:1], [2])
    torch.testing.assert_close(by_transformers(prefill.model, ROWS[0], 2), expected)
    prefill.model.model.layers[0].self_attn.v_proj.weight.data.zero_()
    [(_, after)] = prefill.run(ROWS[:1], [2])
    assert not torch.allclose(before.likelihood, after.likelihood)


@pytest.fixture(scope="module")
def sealed_and_stock():
    prefill = Prefill("llama", random_model(), None)
    prefill.seal()
    return prefill, random_model()


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 12), st.lists(st.integers(1, 3), max_size=9)), min_size=1, max_size=4))
def test_a_past_changes_no_result(sealed_and_stock, changes):
    (prefill, model), past, row = sealed_and_stock, Past(), [4, 5]
    for kept, added in changes:
        row = row[: 2 + kept] + added
        [(_, found)] = prefill.run([row], [len(row) - 1], past=past)
        torch.testing.assert_close(tuple(found), by_transformers(model, row, len(row) - 1), atol=1e-3, rtol=1e-3)


@given(st.lists(st.integers(1, 120), max_size=30))
def test_every_row_is_in_one_batch_within_the_limits(lengths):
    groups = Batching(tokens=100, padding=6).groups([[0] * length for length in lengths])
    assert sorted(number for group in groups for number in group) == list(range(len(lengths)))
    for sizes in ([lengths[number] for number in group] for group in groups if len(group) > 1):
        assert len(sizes) * max(sizes) <= 100
        assert len(sizes) * max(sizes) - sum(sizes) <= 6 * (len(sizes) - 1)


@pytest.mark.parametrize("family", ["llama", "gpt2", "gpt_neox"])
def test_a_model_with_fewer_layers_gives_the_states_that_training_sees(family):
    short = load(family, layers=1)
    assert sum(map(torch.numel, short.model.parameters())) < sum(map(torch.numel, load(family).model.parameters()))
    for number, found in short.run(ROWS, layers=[1]):
        expected = short.model(torch.tensor([ROWS[number]])).last_hidden_state[0]
        torch.testing.assert_close(found.states[1], expected, atol=1e-4, rtol=1e-4)


def test_the_fingerprint_follows_the_weights_and_not_the_precision():
    assert load().fingerprint == load(dtype=torch.bfloat16).fingerprint != load("gpt2").fingerprint


@pytest.mark.parametrize("asked", [{"layers": [2]}, {"counts": COUNTS}])
def test_values_that_are_not_finite_are_an_error(asked):
    prefill = load()
    prefill.model.get_input_embeddings().weight.data[6] = torch.nan
    with pytest.raises(ModelError, match="not finite"):
        list(prefill.run(ROWS, **asked))


def test_a_batch_that_does_not_fit_is_split_and_a_row_that_does_not_is_an_error(monkeypatch):
    prefill, rows, states = load(), [[number] * 10 for number in range(7)], Llama._states
    expected = dict(prefill.run(rows, [3] * 7))

    def cramped(self, tokens, *others):
        if tokens.numel() > 20:
            raise torch.OutOfMemoryError
        return states(self, tokens, *others)

    monkeypatch.setattr(Llama, "_states", cramped)
    with pytest.raises(ModelError, match="ran out of memory on cpu"):
        list(prefill.run([[1] * 21], [3]))
    torch.testing.assert_close(dict(prefill.run(rows, [3] * 7)), expected)


@needs_gpu
def test_a_full_gpu_is_a_clear_error_and_the_next_pass_works():
    prefill = Prefill("llama", random_model().cuda(), None)
    expected = dict(prefill.run(ROWS, COUNTS))
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(torch.cuda.memory_reserved() / torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(ModelError, match="ran out of memory on cuda"):
            list(prefill.run([[1] * 2_000_000], [3]))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    torch.testing.assert_close(dict(prefill.run(ROWS, COUNTS)), expected)
