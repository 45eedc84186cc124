"""One pass over a prompt and its teacher-forced reference: how surely the model predicts them, and its states."""

import warnings
from collections.abc import Sequence
from itertools import takewhile

import regex
import torch
from torch import Tensor
from torch.nn.functional import pad

from guardrail.errors import InputError
from guardrail.probe.prefill import Prefill, finite, token_likelihoods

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


class UnreadTextWarning(UserWarning):
    """The start of a long prompt, or the end of a long reference, was not read."""


def read(
    prefill: Prefill, prompt: str, reference: str, layers: Sequence[int] = (), *, likelihoods: bool = True
) -> Reading:
    """The reference may be empty. The row is not padded, so no padding reaches a pooled state."""
    check_layers(prefill, layers)
    given, following = encode_pair(prefill, prompt, reference if likelihoods else "")
    reading, lead = _pass(prefill, given, following, layers, likelihoods)
    # The model may have learnt the work with other line breaks, which would look like misses. If it still has the
    # thread where the layouts part, the reference is read on one line too, and the layout it knows better counts.
    if following and (flat := one_line(reference)) != reference:
        flat_given, flat_following = encode_pair(prefill, prompt, flat)
        same = _shared(following, flat_following)
        if flat_following and same < len(lead) and (lead[:same] < 0).sum() <= _MISSES_THAT_KEEP_THE_THREAD:
            other, _ = _pass(prefill, flat_given, flat_following, (), True)
            if other["reference"][_MARGIN] > reading["reference"][_MARGIN]:
                reading["reference"] = other["reference"]
    return reading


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
    cut = _shared(alone, joined)
    following = joined[cut : cut + min(REFERENCE_TOKENS, prefill.context // 2)]
    room = min(PROMPT_TOKENS, prefill.context - len(following))
    if cut > room or cut + len(following) < len(joined):
        limits = f"the last {PROMPT_TOKENS:,} tokens of a prompt and the first {REFERENCE_TOKENS} of a reference"
        message = f"Some text was not read. The judge reads {limits}, within a context of {prefill.context:,}."
        warnings.warn(message, UnreadTextWarning, stacklevel=1)
    # The first token has no likelihood, so a shorter prompt is padded until it has one to score.
    padding = [prefill.tokenizer.eos_token_id or 0] * (2 - cut)
    return (padding + joined[:cut])[-room:], following


def _pass(
    prefill: Prefill, given: list[int], following: list[int], layers: Sequence[int], likelihoods: bool
) -> tuple[Reading, Tensor]:
    """The reading, and by how much each token of the reference leads its best rival."""
    scored = min(len(given) - 1, _SCORED_PROMPT_TOKENS)
    opening = following[: int(_OPENING * len(following)) + 1]
    count = scored + len(opening)
    reading, lead = {}, torch.zeros(0)
    with prefill.running():
        tokens = torch.tensor([given + opening], device=prefill.model.device)
        options = {"use_cache": False, "output_hidden_states": bool(layers)}
        if likelihoods:
            output = prefill.model(tokens, logits_to_keep=count + 1, **options)
            likelihood, lead = token_likelihoods(output.logits[0, -count - 1 : -1], tokens[0, -count:])
            reading["prompt"] = _prompt_features(-likelihood[:scored], lead[:scored])
            if following:
                pieces = prefill.tokenizer.decode([[token] for token in following])
                reading["reference"] = _reference_features(-likelihood[scored:], lead[scored:], pieces)
        else:
            output = prefill.model.base_model(tokens, **options)
        for layer in layers:
            states = finite(output.hidden_states[layer][0, : len(given)]).float().cpu()
            reading |= {f"mean.{layer}": states.mean(0), f"last.{layer}": states[-1].clone()}
    return reading, lead[scored:]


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


def _shared(one: list[int], other: list[int]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))
