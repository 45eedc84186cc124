import pytest
from llama_index.core import MockEmbedding, Settings

from .parts import Scripted


@pytest.fixture(autouse=True)
def local_defaults(monkeypatch):
    """LlamaIndex falls back on a hosted provider wherever no model is given."""
    monkeypatch.setattr(Settings, "_llm", Scripted("At night."))
    monkeypatch.setattr(Settings, "_embed_model", MockEmbedding(embed_dim=4))
