from concurrent.futures import ThreadPoolExecutor

import pytest

from guardrail import GuardrailError
from guardrail.output import MemoryAllowance


def test_it_is_exact_under_concurrent_requests():
    allowance = MemoryAllowance()
    with ThreadPoolExecutor(16) as pool:
        granted = list(pool.map(lambda key: allowance.spend("ann", "work", {key: 1}, 300), range(2000)))
    assert sum(granted) == allowance.spent("ann", "work") == 300


def test_known_words_are_free_even_when_it_is_spent():
    allowance = MemoryAllowance()
    assert allowance.spend("ann", "work", {1: 1, 2: 0.5, 3: 0.5}, 2)
    assert allowance.spend("ann", "work", {1: 1}, 2)
    assert not allowance.spend("ann", "work", {1: 1, 4: 0.5}, 2)
    assert allowance.spent("ann", "work") == 2
    assert allowance.spent("ann", "other") == allowance.spent("bo", "work") == 0


def test_it_starts_again_each_day():
    now = [86_399.0]
    allowance = MemoryAllowance(clock=lambda: now[0])
    allowance.spend("ann", "work", {1: 1}, 1)
    now[0] += 1
    assert allowance.spend("ann", "work", {2: 1}, 1)


def test_when_full_it_fails_and_forgets_nobody():
    allowance = MemoryAllowance(most_accounts=1)
    allowance.spend("ann", "work", {1: 1}, 5)
    with pytest.raises(GuardrailError, match="full"):
        allowance.spend("bo", "work", {1: 1}, 5)
    assert allowance.spent("ann", "work") == 1
