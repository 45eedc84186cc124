import pytest
import torch
from planted import tiny_model

from guardrail.errors import ModelError
from guardrail.models import load_causal_model
from guardrail.probe.prefill import Prefill

ROWS = [[5, 6, 7, 8, 9], [10, 11], [12] * 200]


def load(family="llama", device="cpu", dtype=torch.float32, **options):
    return Prefill(family, *load_causal_model(tiny_model(family, steps=0), device, dtype=dtype, **options))


@pytest.mark.parametrize("family", ["llama", "gpt2", "gpt_neox"])
def test_a_model_with_fewer_layers_gives_the_same_states_in_any_batch(family):
    whole, short = load(family), load(family, layers=1)
    assert sum(map(torch.numel, short.model.parameters())) < sum(map(torch.numel, whole.model.parameters()))
    for number, states in short.states(ROWS, 1):
        ((_, alone),) = whole.states([ROWS[number]], 1)
        torch.testing.assert_close(states, alone, atol=1e-4, rtol=1e-4)


def test_the_fingerprint_follows_the_weights_and_not_the_precision():
    assert load().fingerprint == load(dtype=torch.bfloat16).fingerprint != load("gpt2").fingerprint


def test_states_that_are_not_finite_are_an_error():
    prefill = load()
    prefill.model.get_input_embeddings().weight.data[6] = torch.nan
    with pytest.raises(ModelError, match="not finite"):
        list(prefill.states(ROWS, 2))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_gpu_states_agree_with_the_cpu():
    cpu, gpu = (dict(load(device=device, layers=1).states(ROWS, 1)) for device in ("cpu", "cuda"))
    torch.testing.assert_close(gpu, cpu, atol=1e-2, rtol=1e-2)
