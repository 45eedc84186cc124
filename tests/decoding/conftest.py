import pytest
from transformers import AutoTokenizer

from guardrail.models import DEFAULT_MODEL


@pytest.fixture(scope="session")
def tokenizer():
    return AutoTokenizer.from_pretrained(DEFAULT_MODEL, padding_side="left")
