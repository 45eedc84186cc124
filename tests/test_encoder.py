import numpy as np
import pytest

from guardrail import ModelError
from guardrail.encoder import load_encoder

NAME = "sentence-transformers/all-MiniLM-L6-v2"


def test_texts_of_like_meaning_get_close_vectors():
    vectors = load_encoder(NAME).encode(["The ferry was late.", "The boat was delayed.", "Whisk three eggs."])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3


def test_any_text_has_a_vector():
    encoder = load_encoder(NAME)
    assert np.isfinite(encoder.encode(["", "\ud800", "word " * 5000])).all()
    assert encoder.encode([]).shape == (0, 384)


def test_a_model_is_loaded_once():
    assert load_encoder(NAME) is load_encoder(NAME)


def test_a_folder_is_named_in_full(tmp_path, monkeypatch):
    load_encoder(NAME)._model.save(str(tmp_path / "mine"), create_model_card=False)
    monkeypatch.chdir(tmp_path)
    assert load_encoder("mine").name == str(tmp_path / "mine")


def test_a_folder_without_a_model_is_a_clear_error(tmp_path):
    with pytest.raises(ModelError, match=tmp_path.name):
        load_encoder(str(tmp_path))
