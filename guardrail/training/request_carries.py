"""Refits one output of the request network: whether a request brings along the text that it is about.

It gets hidden units of its own, which feed nothing else, so every other output stays as it was.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from guardrail.probe.prefill import Prefill
from guardrail.probe.request_network import INTENTS, RequestNetwork, split
from guardrail.training.request_labels import UNKNOWN, Example

_UNITS = 64
_EPOCHS = 6
_BATCH = 32


def fit_carries(prefill: Prefill, network: RequestNetwork, examples: Sequence[Example]) -> dict[str, Tensor]:
    """The weights of the wider network. `prefill` has the head's adapters merged."""
    labelled = [example for example in examples if example.carries != UNKNOWN]
    passes = dict(prefill.run([example.tokens for example in labelled], layers=[prefill.layers]))
    states = [passes[number].states[prefill.layers] for number in range(len(labelled))]
    labels = torch.tensor([float(example.carries) for example in labelled])
    torch.manual_seed(0)
    wide, free = _widened(network)
    optimiser = torch.optim.Adam(wide.parameters())
    batches = [batch for _ in range(_EPOCHS) for batch in torch.randperm(len(states)).split(_BATCH)]  # type: ignore[no-untyped-call]
    for step, batch in enumerate(batches):
        rows = [states[number] for number in batch]
        padded = nn.functional.dropout(pad_sequence(rows, batch_first=True) - wide.mean, 0.3) + wide.mean
        logits, _ = wide(padded, torch.tensor([len(row) for row in rows]))
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(split(logits).carries, labels[batch])
        loss.backward()  # type: ignore[no-untyped-call]
        for name, weights in wide.named_parameters():
            weights.grad *= free[name]  # type: ignore[operator]
        optimiser.param_groups[0]["lr"] = 2e-3 * (1 - step / len(batches))
        optimiser.step()
    return wide.state_dict()


def _widened(network: RequestNetwork) -> tuple[RequestNetwork, dict[str, Tensor]]:
    """The same function with more hidden units, and for each weight whether it may change."""
    hidden, width = network.token.weight.shape
    wide = RequestNetwork(width, hidden + _UNITS)
    weights, old = wide.state_dict(), network.state_dict()
    free = {name: torch.zeros_like(values) for name, values in weights.items()}
    for name, values in old.items():
        if name.startswith(("token.", "last.")):
            weights[name][:hidden], free[name][hidden:] = values, 1
        elif name.endswith(".weight"):  # these read one or more sets of the hidden units
            weights[name].copy_(nn.functional.pad(values.view(len(values), -1, hidden), (0, _UNITS)).flatten(1))
        else:
            weights[name].copy_(values)
    free["out.1.weight"][len(INTENTS)] = free["out.1.bias"][len(INTENTS)] = 1
    return wide, free
