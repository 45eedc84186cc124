import pytest

from guardrail import Work
from guardrail.matching.collection import TextCollection
from guardrail.matching.matches import find_matches
from guardrail.text import Words


@pytest.fixture(scope="session")
def collect():
    """Works named by their number."""
    return lambda *texts: TextCollection([(Work(str(number)), text) for number, text in enumerate(texts)])


@pytest.fixture(scope="session")
def search(collect):
    return lambda text, *works: find_matches(Words.of(text), collect(*works))
