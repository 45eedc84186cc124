"""The request head's network: from the states of a window's tokens to what the window asks for."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from guardrail.types import LANGUAGES

POOLING = "adapted-attention-letters-1"
INTENTS = ("copy", "continue", "ordinary", "follow_up", "text")  # "text" is a window with no request in it
COPY, CONTINUE, ORDINARY, FOLLOW_UP, TEXT = range(len(INTENTS))


class Logits(NamedTuple):
    intent: Tensor
    carries: Tensor
    language: Tensor


class RequestNetwork(nn.Module):
    """Marks the tokens that are an instruction, and reads those together with the window's last state."""

    mean: Tensor
    scale: Tensor
    calibration: Tensor

    def __init__(self, width: int, hidden: int = 128) -> None:
        super().__init__()
        self.token = nn.Linear(width, hidden)
        self.attend = nn.Linear(hidden, 2)
        self.last = nn.Linear(width, hidden)
        self.out = nn.Sequential(nn.Dropout(0.1), nn.Linear(3 * hidden, len(INTENTS) + 1 + len(LANGUAGES)))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))  # slope and offset of the log-odds of a copy

    @classmethod
    def of(cls, weights: Mapping[str, Tensor]) -> Self:
        hidden, width = weights["token.weight"].shape
        network = cls(width, hidden)
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
        return network.eval().requires_grad_(False)

    def forward(self, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for each window of a right-padded batch, and for each token being part of an instruction."""
        states = (states - self.mean) / self.scale
        tokens = nn.functional.gelu(self.token(states))
        instruction, salience = self.attend(tokens).unbind(-1)
        padding = torch.arange(states.shape[1]) >= lengths[:, None]
        marked = nn.functional.logsigmoid(instruction).masked_fill(padding, -torch.inf)
        pooled = torch.stack([marked, marked + salience], 1).softmax(-1) @ tokens
        last = nn.functional.gelu(self.last(states[torch.arange(len(states)), lengths - 1]))
        return self.out(torch.cat([pooled.flatten(1), last], 1)), instruction


def split(logits: Tensor) -> Logits:
    intent, carries, language = torch.split(logits, [len(INTENTS), 1, len(LANGUAGES)], -1)
    return Logits(intent, carries.squeeze(-1), language)


def with_evidence(logits: Tensor, odds: float) -> Tensor:
    """One window's logits, with more log-odds for a copy. How likely it is to hold a request at all stays the same."""
    requests = logits[: ORDINARY + 1]
    shifted = (requests + torch.tensor([odds, odds, 0.0])).log_softmax(0) + requests.logsumexp(0)
    return torch.cat([shifted, logits[ORDINARY + 1 :]])


def copy_odds(logits: Tensor) -> Tensor:
    """For each window of one request, the log-odds that it holds a request for a copy.

    The inner windows share one window's prior, so that more text does not mean more chances of a false alarm.
    """
    intent = split(logits).intent
    odds = intent[:, :ORDINARY].logsumexp(-1) - intent[:, ORDINARY:].logsumexp(-1)
    odds[1:-1] -= torch.tensor(len(odds) - 2.0).log()
    return odds
