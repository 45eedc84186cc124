"""Marks generated text with transformers' green lists (Kirchenbauer et al., 2023), and finds the mark again."""

import hmac
import math
import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from transformers import LogitsProcessor, PreTrainedTokenizerBase, WatermarkingConfig, WatermarkLogitsProcessor

from guardrail.decoding.tokens import check_tokenizer
from guardrail.errors import InputError
from guardrail.types import check_text

BIAS = 2.0  # this and THRESHOLD were chosen on the validation books of benchmarks/watermark.py
THRESHOLD = 3e-4
SHORTEST_KEY = 16

# Texts already marked depend on these two, and on how `_GreenLists` is seeded.
_GREEN_SHARE = 0.25
_SCHEME = b"guardrail watermark 1"

_RECENT = 100  # tokens; not the whole prompt, or a quotation from it would never be favoured
_NEW_KEY = "Make one with secrets.token_hex(16), and keep it secret."


@dataclass(frozen=True)
class Detection:
    marked: bool
    z_score: float
    p_value: float  # the chance of so many green tokens in a text written without the key
    scored: int  # distinct pairs of neighbouring tokens
    green: int


class Watermark(LogitsProcessor):
    """Pass it to `generate` in `logits_processor` to mark. One watermark serves any number of threads."""

    def __init__(
        self, key: str | bytes, tokenizer: PreTrainedTokenizerBase, *, bias: float = BIAS, threshold: float = THRESHOLD
    ) -> None:
        # The values are not repeated in these errors, in case one is the key in the wrong place.
        if not (isinstance(bias, int | float) and 0 < bias < math.inf):
            raise InputError("The bias must be a number above 0.")
        if not (isinstance(threshold, float) and 0 < threshold < 1):
            raise InputError("The threshold is a p-value, so it must be a number between 0 and 1.")
        self._tokenizer, self._threshold = check_tokenizer(tokenizer), threshold
        # Not len(tokenizer): adding a padding token would then change every list.
        self._lists = _GreenLists(_secret(key), tokenizer.vocab_size, bias)

    def __call__(self, input_ids: torch.LongTensor, scores: torch.Tensor) -> torch.Tensor:
        if scores.shape[-1] < self._lists.vocab_size:
            raise InputError("The watermark's tokenizer is not this model's: it has more tokens.")
        recent = input_ids[:, -_RECENT:].cpu()
        marked: torch.Tensor = self._lists(recent[:, -1:], scores)
        # A repeated pair adds no evidence, and favouring it would hold the model in any loop of green tokens.
        rows, places = (recent[:, :-1] == recent[:, -1:]).nonzero().T
        repeats = recent[rows, places + 1]
        marked[rows, repeats] = scores[rows, repeats]
        return marked

    def detect(self, text: str) -> Detection:
        """Needs no model. Give it the answer without the prompt. A text too short to tell is not `marked`."""
        return self.detect_many([text])[0]

    def detect_many(self, texts: Iterable[str]) -> list[Detection]:
        """Quicker than one by one, as each green list is drawn once."""
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            raise InputError("detect_many takes a list of texts. For one, call detect.")
        # A pair counts once, or a refrain that happens to be green would pass for a mark.
        pairs = [set(pairwise(self._tokens(text))) for text in texts]
        green = self._lists.green_among(set().union(*pairs))
        return [self._detection(len(own), len(own & green)) for own in pairs]

    def _tokens(self, text: str) -> list[int]:
        encodable = check_text("text", text).encode(errors="replace").decode()
        return list(self._tokenizer.encode(encodable, add_special_tokens=False, verbose=False))

    def _detection(self, scored: int, green: int) -> Detection:
        if not scored:
            return Detection(False, 0.0, 1.0, 0, 0)
        z_score = (green - _GREEN_SHARE * scored) / math.sqrt(scored * _GREEN_SHARE * (1 - _GREEN_SHARE))
        # The exact tail. The library's normal one is too small where it matters, most of all in short texts.
        chance: Any = torch.distributions.Binomial(scored, torch.tensor(_GREEN_SHARE, dtype=torch.float64))
        p_value = min(float(chance.log_prob(torch.arange(green, scored + 1).double()).exp().sum()), 1.0)
        return Detection(p_value <= self._threshold, z_score, p_value, scored, green)


class _GreenLists(WatermarkLogitsProcessor):
    """Always drawn on the CPU, as each kind of device shuffles differently from the same seed."""

    def __init__(self, secret: bytes, vocab_size: int, bias: float) -> None:
        super().__init__(vocab_size, "cpu", _GREEN_SHARE, bias)
        self._secret, self._lock = secret, threading.Lock()

    def set_seed(self, input_seq: torch.LongTensor) -> None:
        # The library's seed is key times token, of which torch keeps 32 bits: few enough keys to try them all.
        digest = hmac.digest(self._secret, int(input_seq[-1]).to_bytes(4), "sha256")
        self.rng.manual_seed(int.from_bytes(digest[:4]))

    def _get_greenlist_ids(self, input_seq: Any) -> torch.LongTensor:
        with self._lock:  # there is one random generator
            return super()._get_greenlist_ids(input_seq)

    def green_among(self, pairs: set[tuple[int, int]]) -> set[tuple[int, int]]:
        followers = defaultdict(list)
        for previous, token in pairs:
            if token < self.vocab_size:
                followers[previous].append(token)
        green: set[tuple[int, int]] = set()
        for previous, tokens in followers.items():
            listed = np.zeros(self.vocab_size, bool)
            listed[self._get_greenlist_ids(torch.tensor([previous])).numpy()] = True
            green.update((previous, token) for token in tokens if listed[token])
        return green


def _secret(key: object) -> bytes:
    # A key read from a file often ends in a new line, and must give the same mark as without it.
    secret = key.strip().encode(errors="surrogatepass") if isinstance(key, str) else key
    public = WatermarkingConfig().hashing_key
    if secret in (public, str(public).encode()):
        raise InputError(f"That is transformers' public default key, so anybody could forge the mark. {_NEW_KEY}")
    if not isinstance(secret, bytes) or len(secret) < SHORTEST_KEY:
        raise InputError(f"The key must be a string or bytes of at least {SHORTEST_KEY} characters. {_NEW_KEY}")
    return hmac.digest(secret, _SCHEME, "sha256")
