"""Fits the request network, calibrates it and chooses its threshold."""

import random
from collections.abc import Sequence

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from guardrail.probe.request_network import RequestNetwork, copy_odds, split
from guardrail.training.request_states import UNKNOWN, Example

_BATCH = 32


def fit(examples: Sequence[Example], *, hidden: int = 128, members: int = 2, epochs: int = 6) -> RequestNetwork:
    torch.manual_seed(0)
    rng = random.Random(0)
    known = sorted((example for example in examples if example.intent != UNKNOWN), key=lambda item: len(item.states))
    tokens = torch.cat([example.states[1:] for example in known[:: 1 + len(known) // 2000]]).float()
    network = RequestNetwork(tokens.shape[1], hidden, members)
    network.mean, network.scale = tokens.mean(0), tokens.std(0) + 1e-6
    batches = [known[start : start + _BATCH] for start in range(0, len(known), _BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=epochs * len(batches), pct_start=0.1)
    for _ in range(epochs):
        for batch in rng.sample(batches, len(batches)):
            optimiser.zero_grad()
            _loss(network, batch).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
    return network.eval().requires_grad_(False)


def _loss(network: RequestNetwork, batch: Sequence[Example]) -> Tensor:
    states = network.standardise(pad_sequence([example.states for example in batch], batch_first=True))
    marks = pad_sequence([example.instruction for example in batch], batch_first=True, padding_value=UNKNOWN)
    lengths, intents, carries, languages = torch.tensor(
        [(len(example.states), example.intent, example.carries, example.language) for example in batch]
    ).T
    losses = []
    for member in network.members:
        output, instruction = member(states * (torch.rand(len(batch), 1, states.shape[2]) > 0.2) / 0.8, lengths)
        logits = split(output)
        losses.append(
            _choice(logits.intent, intents)
            + 0.3 * (_choice(logits.language, languages) + _yes_or_no(logits.carries, carries))
            + _yes_or_no(instruction, marks)
        )
    return torch.stack(losses).sum()


def _choice(logits: Tensor, labels: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits, labels, ignore_index=UNKNOWN, reduction="sum") / len(labels)


def _yes_or_no(logits: Tensor, labels: Tensor) -> Tensor:
    losses = nn.functional.binary_cross_entropy_with_logits(logits, labels.float(), reduction="none")
    return (losses * (labels != UNKNOWN)).mean()


def odds_of(network: RequestNetwork, samples: Sequence[Sequence[Example]]) -> Tensor:
    """The uncalibrated log-odds that each sample asks for a copy."""
    return torch.stack([copy_odds(torch.stack([network(item.states) for item in group])).max() for group in samples])


def calibrate(network: RequestNetwork, odds: Tensor, copies: Tensor) -> Tensor:
    """Sets the network's calibration, for equal numbers of both kinds, and returns the calibrated risks."""
    line = LogisticRegression(class_weight="balanced").fit(odds[:, None].numpy(), copies.numpy())
    network.calibration = torch.tensor([float(line.coef_[0, 0]), float(line.intercept_[0])])
    return torch.sigmoid(odds * network.calibration[0] + network.calibration[1])
