"""Looks a text up in a collection's fingerprints. A seed is a token and the position of a run that may end alike."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from guardrail.matching.collection import Collection
from guardrail.matching.probes import probes, probes_at
from guardrail.matching.table import Wanted
from guardrail.text.split import Ints
from guardrail.text.words import JoinedWords, Words

MOST_WORKS = 8  # followed from one run, for each value of rights

# In order of token and position. Neighbours on one diagonal (position less token), as along an exact copy, share a row.
Seeds = list[tuple[int, list[int]]]

_FEW = 8  # tokens; above this NumPy is quicker


def seeds_between(text: Words, first: int, end: int, collections: Sequence[Collection]) -> list[Seeds]:
    """Those of tokens `first:end`, in each collection."""
    if end - first > _FEW:
        tokens, hashes = probes(text, first, end)
        wanted = Wanted(hashes)
        return [_by_diagonal(*_look_up(collection, tokens, wanted)) for collection in collections]
    seeds: list[Seeds] = [[] for _ in collections]
    for token in range(first, end):
        values = probes_at(text, token)
        for found, collection in zip(seeds, collections, strict=True):
            if positions := {position for table in collection.tables for position in table.find(values)}:
                chosen = sorted(positions)
                if len(chosen) > MOST_WORKS:
                    chosen = np.array(chosen)[_chosen(collection, np.array(chosen))].tolist()
                found += [(position - token, [token]) for position in chosen]
    return seeds


def seeds_of_each(joined: JoinedWords, collection: Collection) -> list[Seeds]:
    """Of each of the texts, with NumPy's fixed cost paid once."""
    tokens, hashes = probes(joined.words, 0, len(joined.words), joined.origins())
    tokens, positions = _look_up(collection, tokens, Wanted(hashes))
    edges = tokens.searchsorted(joined.edges).tolist()
    return [
        _by_diagonal(tokens[first:end] - origin, positions[first:end]) if first < end else []
        for origin, (first, end) in zip(joined.edges, pairwise(edges), strict=False)
    ]


def _look_up(collection: Collection, tokens: Ints, wanted: Wanted) -> tuple[Ints, Ints]:
    found = [table.find_all(wanted) for table in collection.tables]
    if not any(len(asked) for asked, _ in found):
        return tokens[:0], tokens[:0]
    asked, positions = map(np.concatenate, zip(*found, strict=True))
    tokens = tokens.take(asked)
    order = np.lexsort((positions, tokens))
    tokens, positions = tokens.take(order), positions.take(order)
    fresh = np.ones(len(tokens), bool)
    fresh[1:] = (tokens[1:] != tokens[:-1]) | (positions[1:] != positions[:-1])
    tokens, positions = tokens[fresh], positions[fresh]
    kept = np.ones(len(tokens), bool)
    for token in set(tokens[MOST_WORKS:][tokens[MOST_WORKS:] == tokens[:-MOST_WORKS]].tolist()):
        crowd = slice(*tokens.searchsorted([token, token + 1]))
        kept[crowd] = _chosen(collection, positions[crowd])
    return tokens[kept], positions[kept]


def _chosen(collection: Collection, positions: Ints) -> NDArray[np.bool_]:
    """A few places of a run that many works have. Each value of rights is heard, as it may decide the outcome."""
    rights, chosen = collection.rights_at(positions), np.zeros(len(positions), bool)
    for value in np.bincount(rights).nonzero()[0]:
        chosen[(rights == value).nonzero()[0][:MOST_WORKS]] = True
    return chosen


def _by_diagonal(tokens: Ints, positions: Ints) -> Seeds:
    if not len(tokens):
        return []
    diagonals, listed = positions - tokens, tokens.tolist()
    edges = [0, *((diagonals[1:] != diagonals[:-1]).nonzero()[0] + 1).tolist(), len(listed)]
    return [(diagonals.item(first), listed[first:end]) for first, end in pairwise(edges)]
