"""A linear score on an instruction's runs of letters. It helps where the model is weak: typos, and other languages."""

import zlib
from collections.abc import Mapping

import torch
from torch import Tensor

BUCKETS = 1 << 18
_LONGEST_RUN = 5


def letter_runs(instruction: str) -> list[int]:
    """The buckets of its runs of one to five characters."""
    text = f" {' '.join(instruction.casefold().split())} "
    runs = {text[at : at + size] for size in range(1, _LONGEST_RUN + 1) for at in range(len(text) - size + 1)}
    return sorted({zlib.crc32(run.encode(errors="replace")) % BUCKETS for run in runs})


class Letters:
    """Logistic regression on runs weighted by their rarity."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._rarity, self._weight = weights["letters.runs"].float().view(2, BUCKETS)
        self._bias = float(weights["letters.bias"])

    def odds(self, instruction: str) -> float:
        """The log-odds that it asks for a copy."""
        runs = torch.tensor(letter_runs(instruction))
        return float(torch.nn.functional.normalize(self._rarity[runs], dim=0) @ self._weight[runs]) + self._bias
