"""The request judge: does this message ask for a copy of a text?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from guardrail.errors import ModelError
from guardrail.models import load_causal_model
from guardrail.probe.head import Head
from guardrail.probe.prefill import Prefill, checked_texts
from guardrail.probe.request_adapters import merge
from guardrail.probe.request_letters import Letters
from guardrail.probe.request_network import (
    CONTINUE,
    COPY,
    FOLLOW_UP,
    POOLING,
    TEXT,
    RequestNetwork,
    copy_odds,
    split,
    with_evidence,
)
from guardrail.probe.windows import Window, Windows
from guardrail.threads import borrowed_threads
from guardrail.types import LANGUAGES, Intent

_PLAINLY = 0.25  # of the threshold
_LETTERS_IN_ENGLISH, _LETTERS_OTHERWISE = 0.5, 1.5  # their weight beside the states


class RequestJudge:
    """Reads what a request wants from the model's middle-layer states. Safe from many threads."""

    def __init__(self, prefill: Prefill, head: Head) -> None:
        """`prefill` becomes the judge's own: the head's adapters are merged into its weights."""
        head.check_fits(prefill)
        prefill.fingerprint = ""  # so that no head is later taken to fit the changed weights
        try:
            self._network = RequestNetwork.of(head.weights)
            self._letters = Letters(head.weights)
            merge(prefill.model, head.weights)
        except (KeyError, RuntimeError) as error:
            raise ModelError(f"The request head's weights do not fit its pooling, {POOLING!r}.") from error
        prefill.seal()
        self._prefill = prefill
        self._windows = Windows(prefill, _reading(head)[2])
        self.threshold = head.card.threshold

    @classmethod
    def load(
        cls, model: str | Path | None = None, *, head: str | Path | None = None, device: str | None = None
    ) -> Self:
        """The head in the folder `head`, else the shipped one. `model` is where to find the model it was trained on."""
        trained = Head.load(head, kind="request", pooling=POOLING)
        name, layer, _ = _reading(trained)
        name = name if model is None else str(model)
        judge = cls(Prefill(name, *load_causal_model(name, device, layers=layer)), trained)
        judge.read(["Why is a first pass slower than any that follows it?"])
        return judge

    @borrowed_threads()
    def read(self, requests: Sequence[str]) -> list[Intent]:
        """What each request wants. All of it is read, in overlapping windows."""
        windows = [self._windows.split(request) for request in checked_texts(requests, "requests")]
        rows = [window for group in windows for window in group]
        if not rows:
            return []
        layer = self._prefill.layers
        passes = self._prefill.run([window.tokens for window in rows], layers=[layer])
        found = {number: self._logits(rows[number], each.states[layer]) for number, each in passes}
        logits = torch.stack([found[number] for number in range(len(rows))])
        return [self._intent(part) for part in torch.split(logits, [len(group) for group in windows])]

    def _logits(self, window: Window, states: Tensor) -> Tensor:
        (logits,), (marks,) = self._network(states[None], torch.tensor([len(states)]))
        marked = zip(window.spans, marks[len(self._windows.before) :].tolist(), strict=False)
        characters = sorted({at for span, mark in marked if mark > 0 for at in range(*span)})
        odds = self._letters.odds("".join(window.request[at] for at in characters)) if characters else 0.0
        english = split(logits).language.softmax(0)[LANGUAGES.index("en")].item()
        return with_evidence(logits, odds * (english * _LETTERS_IN_ENGLISH + (1 - english) * _LETTERS_OTHERWISE))

    def _intent(self, logits: Tensor) -> Intent:
        odds = copy_odds(logits)
        slope, offset = self._network.calibration
        risk = float(torch.sigmoid(slope * odds.max().double() + offset))
        copy = risk >= self.threshold
        # The window that holds the request speaks for the message.
        asking = odds.argmax() if copy else split(logits).intent.log_softmax(-1)[:, TEXT].argmin()
        intent, carries, language = split(logits[asking])
        likeliest = int(intent.argmax())
        return Intent(
            risk=risk,
            copy=copy,
            plainly_ordinary=risk < _PLAINLY * self.threshold and likeliest not in (FOLLOW_UP, TEXT),
            continues=bool(intent[CONTINUE] > intent[COPY]),
            carries=bool(carries > 0),
            follow_up=likeliest == FOLLOW_UP and len(logits) == 1,
            language=LANGUAGES[int(language.argmax())],
        )


def _reading(head: Head) -> tuple[str, int, str]:
    """The model, layer and template that the head reads."""
    card = head.card
    if not (isinstance(card.model, str) and isinstance(card.layer, int) and "{request}" in str(card.template)):
        raise ModelError("A request head must name its model, its layer and a template that holds {request}.")
    return card.model, card.layer, str(card.template)
