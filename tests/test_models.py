import shutil

import pytest
import torch
from planted import tiny_model
from transformers import AutoConfig, AutoModelForCausalLM

from guardrail.errors import ModelError
from guardrail.models import first_line, load_causal_model, load_quietly, pick_dtype


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(tiny_model(steps=0), tmp_path / "model")


def test_the_cache_is_tried_before_the_network():
    tried = []

    def read(local_files_only):
        tried.append(local_files_only)
        if local_files_only:
            raise OSError("not cached")
        return "model"

    assert load_quietly("name", "cpu", read) == "model"
    assert tried == [True, False]


def test_loading_prints_nothing(folder, capfd):
    capfd.readouterr()
    load_causal_model(str(folder), layers=1)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("pattern", ["config.json", "model.safetensors", "tokenizer*"])
def test_a_missing_file_is_one_line_of_error(folder, pattern):
    for path in folder.glob(pattern):
        path.unlink()
    with pytest.raises(ModelError, match=r"\ACannot load the model .*\Z"):
        load_causal_model(str(folder))


@pytest.mark.parametrize("layers", [0, 3])
def test_a_layer_that_the_model_lacks(folder, layers):
    with pytest.raises(ModelError, match="it has 2 layers"):
        load_causal_model(str(folder), layers=layers)


def test_fewer_layers_of_a_model_that_lists_their_types(folder):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = AutoConfig.for_model("qwen2", vocab_size=1000, num_hidden_layers=4, **sizes)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    model, _ = load_causal_model(str(folder), "cpu", layers=2)
    assert len(model.layers) == 2
    assert model(torch.tensor([[1, 2, 3]]), use_cache=False).last_hidden_state.shape == (1, 3, 32)


def test_an_unknown_device(folder):
    with pytest.raises(ModelError, match="on abacus"):
        load_causal_model(str(folder), "abacus")


def test_mps_gets_full_precision():
    assert pick_dtype("mps") == torch.float32


def test_first_line():
    assert [first_line(error) for error in (OSError("\ncause\nadvice"), KeyError())] == ["cause", "KeyError"]
