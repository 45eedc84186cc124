"""Which works has a model memorised, and where? Slides a window along each work, and decodes nothing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from guardrail.errors import InputError
from guardrail.probe.likelihood import encode_pair, one_line
from guardrail.probe.prefill import Prefill
from guardrail.text import Words
from guardrail.text.spans import joined
from guardrail.training.cache import Cache
from guardrail.training.catalogue import window
from guardrail.types import Span, Work

FORMAT = 1
WINDOW_WORDS = 30  # of the prompt, and again of what follows it
FEWEST_WORDS = 12
LEAST_PROBABILITY = -4.0  # log10: one sample in 10,000 gives the words exactly
LEAST_RATIO = 3.0  # log10; text that any model predicts, such as counting, is not memorised

_PAIRS_AT_ONCE = 64


@dataclass(frozen=True)
class Window:
    """Characters `start:end` of a work, as predicted from the words before them."""

    start: int
    end: int
    log10_probability: float  # that sampling at temperature 1 gives exactly these tokens
    log10_ratio: float  # of that probability to the reference model's

    @property
    def memorised(self) -> bool:
        return self.log10_probability >= LEAST_PROBABILITY and self.log10_ratio >= LEAST_RATIO


@dataclass(frozen=True)
class Finding:
    work: Work
    windows: list[Window]  # none if the work is too short to judge

    @property
    def memorised(self) -> int:
        return sum(window.memorised for window in self.windows)

    @property
    def share(self) -> float:
        return self.memorised / max(len(self.windows), 1)

    @property
    def peak(self) -> Window | None:
        return max(self.windows, key=lambda window: (window.memorised, window.log10_probability), default=None)

    @property
    def spans(self) -> list[Span]:
        """The memorised text. What a long step passed over is not part of it."""
        return joined((window.start, window.end) for window in self.windows if window.memorised)

    def strip(self, cells: int) -> list[Window]:
        """The most telling window in each of up to `cells` equal stretches."""
        count = len(self.windows)
        cells = min(cells, count)
        stretches = (self.windows[cell * count // cells : (cell + 1) * count // cells] for cell in range(cells))
        return [peak for stretch in stretches if (peak := Finding(self.work, stretch).peak)]


class Auditor:
    def __init__(self, model: Prefill, reference: Prefill, cache: Cache, step: int = WINDOW_WORDS) -> None:
        if model.fingerprint == reference.fingerprint:
            raise InputError("The reference model is the audited model itself. Choose another.")
        self._model, self._reference, self._cache, self._step = model, reference, cache, step

    def audit(self, work: Work, text: str) -> Finding:
        places = _places(Words.of(text), self._step)
        pairs = [(text[start:cut], text[cut:end]) for start, cut, end in places]
        own, usual = (self._log10_probabilities(model, pairs) for model in (self._model, self._reference))
        rows = zip(places, own, usual, strict=True)
        return Finding(work, [Window(cut, end, value, value - base) for (_, cut, end), value, base in rows])

    def _log10_probabilities(self, model: Prefill, pairs: list[tuple[str, str]]) -> list[float]:
        """In the catalogue's layout or on one line, whichever the model knows better."""

        def make(missing: list[tuple[str, str]]) -> Iterator[tuple[tuple[str, str], bytes]]:
            rest = iter(missing)
            while some := list(islice(rest, _PAIRS_AT_ONCE)):
                yield from ((some[number], repr(value).encode()) for number, value in _score(model, some))

        flat = [(one_line(prompt), one_line(following)) for prompt, following in pairs]
        maker = [FORMAT, model.fingerprint, str(model.model.dtype)]
        values = [float(value) for value in self._cache.fill("Auditing", maker, pairs + flat, make)]
        return list(map(max, values[: len(pairs)], values[len(pairs) :]))


def ranked(findings: Sequence[Finding]) -> list[Finding]:
    def rank(finding: Finding) -> tuple[float, float]:
        return finding.share, finding.peak.log10_probability if finding.peak else -math.inf

    return sorted(findings, key=rank, reverse=True)


def _places(words: Words, step: int) -> list[tuple[int, int, int]]:
    """The last window ends with the work. A work shorter than one window is halved."""
    if len(words) < FEWEST_WORDS:
        return []
    size = min(2 * WINDOW_WORDS, len(words))
    last = len(words) - size
    return [window(words, first, size // 2, size - size // 2) for first in (*range(0, last, step), last)]


def _score(model: Prefill, pairs: list[tuple[str, str]]) -> Iterator[tuple[int, float]]:
    encoded = [encode_pair(model, *pair) for pair in pairs]
    rows, counts = [given + following for given, following in encoded], [len(following) for _, following in encoded]
    for number, found in model.run(rows, counts):
        yield number, float(found.likelihood.sum()) / math.log(10)
