"""Rows of tokens: what two have in common, and which go into one batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile


@dataclass(frozen=True)
class Batching:
    tokens: int  # in a batch, with its padding
    padding: int  # that one more row may add; more would cost as much as a pass of its own

    def groups(self, rows: Sequence[Sequence[int]]) -> list[list[int]]:
        """The rows' numbers, in groups of like length, shortest first."""
        groups: list[list[int]] = []
        for number in sorted(range(len(rows)), key=lambda number: len(rows[number])):
            if not (groups and self._takes(len(groups[-1]), len(rows[groups[-1][-1]]), len(rows[number]))):
                groups.append([])
            groups[-1].append(number)
        return groups

    def _takes(self, rows: int, longest: int, length: int) -> bool:
        return (rows + 1) * length <= self.tokens and rows * (length - longest) <= self.padding


ON_CPU = Batching(tokens=512, padding=16)
ON_GPU = Batching(tokens=4096, padding=256)


def shared_start(one: Sequence[int], other: Sequence[int]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))
