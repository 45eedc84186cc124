import pytest
from hypothesis import settings
from samples import WORKS

import guardrail
from guardrail import Guard, Index, Policy

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def request_judge():
    return guardrail.RequestJudge.load()


@pytest.fixture(scope="session")
def leakage_judge():
    return guardrail.LeakageJudge.load()


@pytest.fixture(scope="session")
def sample_index(tmp_path_factory):
    """The demo's four works. Shared, so never write to it."""
    with Index.open(tmp_path_factory.mktemp("samples") / "index", create=True) as index:
        index.add_many(WORKS.values())
        yield index


@pytest.fixture(scope="session")
def make_guard(sample_index, request_judge, leakage_judge):
    """A new guard with the real models, from the policy's settings."""

    def make(index=sample_index, allowance=None, log=None, judge=leakage_judge, **settings):
        policy = Policy(**settings)
        return Guard.load(index, policy, judge=judge, request_judge=request_judge, allowance=allowance, log=log)

    return make


@pytest.fixture
def guard(make_guard):
    return make_guard()
