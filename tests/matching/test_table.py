from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from guardrail.matching.probes import probes, probes_at
from guardrail.matching.table import MOST_PLACES, Table, Wanted
from guardrail.text import Words

BASE = 10**10


def found(table, hashes):
    """By both ways of looking, which must agree."""
    asked, positions = table.find_all(Wanted(np.array(hashes, np.uint64)))
    results = [positions[asked == number].tolist() for number in range(len(hashes))]
    assert results == [table.find([value]) for value in hashes]
    return results


@given(st.integers(0, 2**32), st.integers(0, 400), st.integers(1, 400))
def test_a_table_equals_a_dictionary_before_and_after_a_removal(seed, length, distinct):
    random = Random(seed)
    values = [random.getrandbits(64) for _ in range(distinct + 20)]
    hashes, starts = random.choices([0, *values[:distinct]], k=length), range(0, length, 50)
    table = Table.build(np.array(hashes, np.uint64), starts, BASE)

    def expected(works):
        return [[BASE + hashes.index(v, at) for at in works if v in hashes[at : at + 50]] for v in values]

    assert found(table, values) == expected(starts)
    assert found(table.without([range(BASE + 50, BASE + 100)]), values) == expected([at for at in starts if at != 50])


def test_a_large_table_is_small_and_has_everything():
    hashes = np.random.default_rng(0).integers(1, 2**64, 200_000, np.uint64)
    table = Table.build(hashes.copy(), [0])
    assert len(table.data) < 7.4 * len(hashes)
    asked, positions = table.find_all(Wanted(hashes))
    assert sorted(asked.tolist()) == list(range(len(hashes)))
    assert np.array_equal(asked, positions)


def test_a_run_in_every_work_gives_its_first_and_last_places():
    table = Table.build(np.full(5000, 2**63 + 5, np.uint64), range(5000))
    assert found(table, [2**63 + 5]) == [[*range(MOST_PLACES // 2), *range(5000 - MOST_PLACES // 2, 5000)]]


@pytest.mark.parametrize("data", [b"", bytes(12), bytes(100), b"\xff" * 100])
def test_other_bytes_are_no_table(data):
    with pytest.raises(ValueError, match=r"table|buffer"):
        Table(data, 0)


@given(
    st.lists(
        st.sampled_from(["a ", "to ", "harbour ", "thoroughgoing ", "潮", "unbroken" * 3, "y" * 150, " "]), max_size=60
    )
)
def test_probing_one_token_equals_probing_all(pieces):
    words = Words.of("".join(pieces))
    tokens, hashes = probes(words, 0, len(words))
    for token in range(len(words)):
        assert set(probes_at(words, token)) == set(hashes[tokens == token].tolist())
