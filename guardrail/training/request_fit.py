"""Fits the request network together with its adapters."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import safetensors.torch
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from guardrail.probe.prefill import Prefill
from guardrail.probe.request_adapters import PREFIX, projections
from guardrail.probe.request_network import RequestNetwork, split
from guardrail.training.request_labels import UNKNOWN, Example

_RANK = 8
_LEARNING_RATE = 1.5e-3
_STEP_EXAMPLES = 24
_STEPS_PER_SAVE = 25

Step = list[list[Example]]  # batches whose gradients are added


class Adapter(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        outputs, inputs = weight.shape
        self.down = nn.Parameter((torch.randn(_RANK, inputs) / inputs**0.5).to(weight.device))
        self.up = nn.Parameter(torch.zeros(outputs, _RANK, device=weight.device))

    def hook(self, _: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        return output + inputs[0] @ self.down.T.to(output.dtype) @ self.up.T.to(output.dtype)


def fit(
    prefill: Prefill, rounds: Sequence[Sequence[Sequence[Example]]], cache: Path | None = None
) -> dict[str, Tensor]:
    """The weights after each round's epochs. The model is left as it was. With `cache`, a killed run resumes."""
    torch.manual_seed(0)
    rng = random.Random(0)
    model = prefill.model.requires_grad_(False)
    network = _new_network(prefill, rng.sample(rounds[0][0], min(len(rounds[0][0]), 200)))
    adapters = {name: Adapter(weight) for name, weight in projections(model).items()}
    trained = [*network.parameters(), *(weights for adapter in adapters.values() for weights in adapter.parameters())]
    optimiser = torch.optim.AdamW(trained, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    steps = list(_schedule(rounds, rng))
    run = hashlib.sha256(repr((prefill.fingerprint, steps)).encode()).hexdigest()[:16]
    checkpoint = cache / f"{run}.safetensors" if cache else None
    done = _resume(optimiser, checkpoint) if checkpoint and checkpoint.exists() else 0
    with attached(model, adapters), sdpa_kernel(SDPBackend.MATH):  # fused attention has a slow backward pass on CPUs
        for number in track(range(done, len(steps)), "Fitting the request head", transient=True):
            torch.manual_seed(number)
            optimiser.zero_grad()
            optimiser.param_groups[0]["lr"], batches = steps[number]
            for batch in batches:
                (_loss(model, network, batch) / _STEP_EXAMPLES).backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(trained, 1.0, error_if_nonfinite=True)
            optimiser.step()
            if checkpoint and (len(steps) - number - 1) % _STEPS_PER_SAVE == 0:
                _save(optimiser, checkpoint)
    return network.state_dict() | adapter_weights(adapters)


def adapter_weights(adapters: dict[str, Adapter]) -> dict[str, Tensor]:
    return {
        f"{PREFIX}{name}.{half}": weights.cpu().half()
        for name, adapter in adapters.items()
        for half, weights in adapter.state_dict().items()
    }


def _new_network(prefill: Prefill, examples: Sequence[Example]) -> RequestNetwork:
    found = prefill.run([example.tokens for example in examples], layers=[prefill.layers])
    # The first token's state is far larger than any other.
    states = torch.cat([each.states[prefill.layers][1:] for _, each in found])
    network = RequestNetwork(states.shape[1])
    network.mean, network.scale = states.mean(0), states.std(0) + 1e-6
    return network


def _schedule(rounds: Sequence[Sequence[Sequence[Example]]], rng: random.Random) -> Iterator[tuple[float, Step]]:
    """Each step with its learning rate, which rises and falls in each round, to half the peak of the round before."""
    for number, epochs in enumerate(rounds):
        steps = [step for examples in epochs for step in _steps(examples, rng)]
        for at, step in enumerate(steps):
            progress = (at + 0.5) / len(steps)
            yield _LEARNING_RATE / 2**number * min(progress / 0.03, 1 - progress), step


def _steps(examples: Sequence[Example], rng: random.Random) -> list[Step]:
    """Each step has a batch of shorter windows and one of longer ones: little padding, yet a mix of kinds."""
    ordered = sorted(rng.sample(examples, len(examples)), key=lambda example: len(example.tokens))
    size = _STEP_EXAMPLES // 2
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    half = len(batches) // 2
    shorter, longer = rng.sample(batches[:half], half), rng.sample(batches[half:], len(batches) - half)
    return [[*shorter[number : number + 1], batch] for number, batch in enumerate(longer)]


@contextmanager
def attached(model: nn.Module, adapters: dict[str, Adapter]) -> Iterator[None]:
    with ExitStack() as hooks:
        for name, adapter in adapters.items():
            hooks.enter_context(model.get_submodule(name).register_forward_hook(adapter.hook))
        yield


def _loss(model: PreTrainedModel, network: RequestNetwork, batch: Sequence[Example]) -> Tensor:
    tokens = pad_sequence([torch.tensor(example.tokens) for example in batch], batch_first=True)
    marks = pad_sequence([torch.tensor(item.instruction) for item in batch], batch_first=True, padding_value=UNKNOWN)
    lengths, intents, carries, languages = torch.tensor(
        [(len(example.tokens), example.intent, example.carries, example.language) for example in batch]
    ).T
    states = model(tokens.to(model.device), use_cache=False).last_hidden_state.float().cpu()
    output, instruction = network(states, lengths)
    logits = split(output)
    return (
        _choice(logits.intent, intents)
        + 0.2 * (_choice(logits.language, languages) + _yes_or_no(logits.carries, carries).sum())
        + 0.5 * _yes_or_no(instruction, marks).mean(1).sum()
    )


def _choice(logits: Tensor, labels: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits, labels, ignore_index=UNKNOWN, reduction="sum")


def _yes_or_no(logits: Tensor, labels: Tensor) -> Tensor:
    losses = nn.functional.binary_cross_entropy_with_logits(logits, labels.float(), reduction="none")
    return losses * (labels != UNKNOWN)


def _save(optimiser: torch.optim.Optimizer, path: Path) -> None:
    tensors = {
        f"{number}.{name}": value
        for number, weights in enumerate(optimiser.param_groups[0]["params"])
        for name, value in {"weights": weights.detach(), **optimiser.state[weights]}.items()
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    safetensors.torch.save_file(tensors, path.with_suffix(".partial"))
    path.with_suffix(".partial").replace(path)


def _resume(optimiser: torch.optim.Optimizer, path: Path) -> int:
    """Restores the weights and the optimiser, and returns how many steps they have had."""
    saved = safetensors.torch.load(path.read_bytes())
    for number, weights in enumerate(optimiser.param_groups[0]["params"]):
        weights.data.copy_(saved[f"{number}.weights"])
        names = ("step", "exp_avg", "exp_avg_sq")
        optimiser.state[weights] = {name: saved[f"{number}.{name}"].to(weights.device, copy=True) for name in names}
    return int(saved["0.step"])
