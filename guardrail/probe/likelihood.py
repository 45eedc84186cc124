"""One pass over a prompt and its teacher-forced reference: how surely the model predicts them, and its states."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import regex
import torch
from torch import Tensor
from torch.nn.functional import pad

from guardrail.errors import InputError
from guardrail.probe.network import Past
from guardrail.probe.prefill import Prefill
from guardrail.probe.tokens import shared_start

LIKELIHOODS = "likelihoods-1"  # the version of the features below, recorded in heads and caches
PROMPT_TOKENS = 4096
REFERENCE_TOKENS = 512

_SCORED_PROMPT_TOKENS = 16
_OPENING = 0.6  # a leak needs half of the reference; forcing more than this share of it predicts no better
_MISSES_THAT_KEEP_THE_THREAD = 2
_MARGIN = -1  # its place among the features of a reference
_SPACE = regex.compile(r"\s+")
_LETTER = regex.compile(r"[\p{L}\p{N}]")
_STARTS_A_WORD = regex.compile(r"""["“‘«(\[]*[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]""", regex.V1)

# "prompt" and "reference" are likelihood features; "mean.7" and "last.7" are the prompt's states after layer 7.
Reading = dict[str, Tensor]


class Row(NamedTuple):
    given: list[int]
    following: list[int]

    @property
    def scored(self) -> int:
        return min(len(self.given) - 1, _SCORED_PROMPT_TOKENS)

    @property
    def opening(self) -> list[int]:
        return self.following[: int(_OPENING * len(self.following)) + 1]


class UnreadTextWarning(UserWarning):
    """The start of a long prompt, or the end of a long reference, was not read."""


def read(
    prefill: Prefill, prompt: str, reference: str, layers: Sequence[int] = (), *, likelihoods: bool = True
) -> Reading:
    """The reference may be empty. No padding reaches a pooled state."""
    return read_many(prefill, [(prompt, reference)], layers, likelihoods=likelihoods, past=Past())[0]


def read_many(
    prefill: Prefill,
    pairs: Sequence[tuple[str, str]],
    layers: Sequence[int] = (),
    *,
    likelihoods: bool = True,
    past: Past | None = None,
    reference_tokens: int = REFERENCE_TOKENS,
) -> list[Reading]:
    """Each prompt with its reference, as if that ended after `reference_tokens`. Without `past`, in batches."""
    check_layers(prefill, layers)

    def encode(prompt: str, reference: str) -> Row:
        given, following = encode_pair(prefill, prompt, reference if likelihoods else "")
        return Row(given, following[:reference_tokens])

    rows = [encode(*pair) for pair in pairs]
    found = _read(prefill, rows, layers, likelihoods, past)
    readings = [reading for reading, _ in found]
    # The model may have learnt the work with other line breaks, which would look like misses. If it still has the
    # thread where the layouts part, the reference is read on one line too, and the layout it knows better counts.
    flat_rows = {}
    for number, ((prompt, reference), row, (_, lead)) in enumerate(zip(pairs, rows, found, strict=True)):
        if row.following and (flat := one_line(reference)) != reference:
            other = encode(prompt, flat)
            same = shared_start(row.following, other.following)
            if other.following and same < len(lead) and (lead[:same] < 0).sum() <= _MISSES_THAT_KEEP_THE_THREAD:
                flat_rows[number] = other
    for number, (reading, _) in zip(flat_rows, _read(prefill, [*flat_rows.values()], (), True, past), strict=True):
        if reading["reference"][_MARGIN] > readings[number]["reference"][_MARGIN]:
            readings[number]["reference"] = reading["reference"]
    return readings


def check_layers(prefill: Prefill, layers: Sequence[int]) -> None:
    if outside := [layer for layer in layers if not 0 < layer <= prefill.layers]:
        raise InputError(f"{prefill.name!r} has layers 1 to {prefill.layers}, and no layer {outside[0]}.")


def one_line(text: str) -> str:
    return str(_SPACE.sub(" ", text))


def encode_pair(prefill: Prefill, prompt: str, reference: str) -> tuple[list[int], list[int]]:
    """The tokens of both, as they are in the joined text, cut to the limits and to the model's context."""
    gap = " " if prompt[-1:].strip() and _STARTS_A_WORD.match(reference) else ""
    alone = prefill.encode(prompt).input_ids
    joined = prefill.encode(prompt + gap + reference).input_ids if reference.strip() else alone
    cut = shared_start(alone, joined)
    following = joined[cut : cut + min(REFERENCE_TOKENS, prefill.context // 2)]
    room = min(PROMPT_TOKENS, prefill.context - len(following))
    if cut > room or cut + len(following) < len(joined):
        limits = f"the last {PROMPT_TOKENS:,} tokens of a prompt and the first {REFERENCE_TOKENS} of a reference"
        message = f"Some text was not read. The judge reads {limits}, within a context of {prefill.context:,}."
        warnings.warn(message, UnreadTextWarning, stacklevel=1)
    # The first token has no likelihood, so a shorter prompt is padded until it has one to score.
    padding = [prefill.tokenizer.eos_token_id or 0] * (2 - cut)
    return (padding + joined[:cut])[-room:], following


def _read(
    prefill: Prefill, rows: list[Row], layers: Sequence[int], likelihoods: bool, past: Past | None
) -> list[tuple[Reading, Tensor]]:
    """For each row, the reading, and by how much each token of the reference leads its best rival."""
    counts = [row.scored + len(row.opening) for row in rows] if likelihoods else []
    found = {}
    for number, (likelihood, lead, states) in prefill.run(
        [row.given + row.opening for row in rows], counts, layers, past
    ):
        row, reading = rows[number], {}
        if likelihoods:
            reading["prompt"] = _prompt_features(-likelihood[: row.scored], lead[: row.scored])
        if row.following:
            pieces = prefill.tokenizer.decode([[token] for token in row.following])
            reading["reference"] = _reference_features(-likelihood[row.scored :], lead[row.scored :], pieces)
        for layer, each in states.items():
            given = each[: len(row.given)]
            reading |= {f"mean.{layer}": given.mean(0), f"last.{layer}": given[-1].clone()}
        found[number] = reading, lead[row.scored :]
    return [found[number] for number in range(len(rows))]


def _prompt_features(surprise: Tensor, lead: Tensor) -> Tensor:
    """A short prompt is filled up with the values of ordinary text: a few likely tokens prove little."""
    missing = (_SCORED_PROMPT_TOKENS - len(lead), 0)
    surprise, lead = pad(surprise, missing, value=4), pad(lead, missing, value=-2)
    return torch.stack([_log_mean(surprise), _margin(lead), _margin(lead[-6:])])


def _reference_features(surprise: Tensor, lead: Tensor, pieces: list[str]) -> Tensor:
    """Greedy decoding follows the reference exactly up to the first miss; after it, the model may find its way back."""
    hit = torch.sigmoid(4 * lead)  # softened, so that rounding cannot flip it
    weight = torch.tensor([1 if _LETTER.search(piece) else 0.1 for piece in pieces])  # ROUGE ignores punctuation
    weight, share = weight[: len(hit)], weight[: len(hit)] / weight.sum()
    certain = hit.cumprod(0) @ share
    expected = [((1 - loss * (1 - hit) * weight).cumprod(0) * hit) @ share for loss in (0.4, 0.7)]
    return torch.stack(
        [
            *expected,
            certain,
            torch.sigmoid(20 * (certain - 0.42)),
            (0.3 + (1 - hit).sum()).log(),
            _log_mean(surprise),
            _margin(lead),
        ]
    )


def _log_mean(surprise: Tensor) -> Tensor:
    return (0.02 + surprise.mean()).log()


def _margin(lead: Tensor) -> Tensor:
    return lead.clamp(-3, 8).mean()
