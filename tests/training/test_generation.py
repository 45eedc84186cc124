import json
import random
import shutil
from pathlib import Path

import pytest
from planted import CONTEXT, WORKS, tiny_model

from guardrail import InputError
from guardrail.probe.prefill import Prefill
from guardrail.training.cache import Cache
from guardrail.training.generation import LocalGenerator, Request, continuations
from guardrail.training.planting import choose_excerpts, plant


@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_padded_batches_recite_whatever_the_models_own_sampling_defaults(family, tmp_path):
    folder = Path(shutil.copytree(tiny_model(family), tmp_path / "model"))
    defaults = {"do_sample": True, "temperature": 50.0, "repetition_penalty": 50.0}
    (folder / "generation_config.json").write_text(json.dumps(defaults))
    requests = [Request(" ".join(WORKS[f"Work {n}"][: 14 + n]), 12 - n) for n in range(6)]
    outputs = continuations(LocalGenerator(Prefill.load(str(folder)), batch=4), requests, Cache(tmp_path / "cache"))
    assert [output.split() for output in outputs] == [WORKS[f"Work {n}"][14 + n : 26] for n in range(6)]


def test_a_pair_longer_than_the_context_is_refused():
    with pytest.raises(InputError, match="do not fit"):
        list(LocalGenerator(Prefill.load(tiny_model())).generate([Request("Text", CONTEXT)]))


def test_a_stopped_run_resumes_and_another_maker_starts_again(tmp_path):
    asked = []

    def make(missing):
        for item in missing:
            asked.append(item)
            if asked == ["a", "b"]:
                raise KeyboardInterrupt
            yield item, item.upper().encode()

    with pytest.raises(KeyboardInterrupt):
        Cache(tmp_path).fill("Making", "one", ["a", "b"], make)
    assert Cache(tmp_path).fill("Making", "one", ["b", "a", "b"], make) == [b"B", b"A", b"B"]
    Cache(tmp_path).fill("Making", "two", ["a"], make)
    assert asked == ["a", "b", "b", "a"]


def test_a_damaged_cache_is_named(tmp_path):
    (tmp_path / "cache-1.sqlite").write_text("not a database" * 20)
    with pytest.raises(InputError, match="Cannot use the cache"):
        Cache(tmp_path).fill("Making", "one", [], list)


def test_planting_repeats_and_is_reused_only_for_the_same_excerpts(tmp_path):
    base = tiny_model("gpt_neox", steps=0)
    one, other = (choose_excerpts(WORKS, 4, random.Random(seed)) for seed in (0, 1))
    first = plant(base, one, tmp_path / "a").fingerprint
    written = (tmp_path / "a" / "model.safetensors").stat().st_mtime_ns
    assert plant(base, one, tmp_path / "a").fingerprint == first != Prefill.load(base).fingerprint
    assert (tmp_path / "a" / "model.safetensors").stat().st_mtime_ns == written
    assert plant(base, one, tmp_path / "b").fingerprint == first != plant(base, other, tmp_path / "a").fingerprint
