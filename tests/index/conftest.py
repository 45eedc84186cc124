from random import Random

import pytest

from guardrail import Index


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def index(folder):
    with Index.open(folder, create=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def prose():
    """Invented words, the same for the same seed."""

    def invent(seed, count=60):
        random = Random(seed)
        return " ".join("".join(random.choices("abcdefgikmnoprstu", k=random.randint(3, 7))) for _ in range(count))

    return invent


@pytest.fixture(scope="session")
def found():
    return lambda index, text, **options: [match.work.title for match in index.search(text, **options)]
