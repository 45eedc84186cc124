"""The two model-based judges, loaded once and asked in batches."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from guardrail.errors import InputError
from guardrail.text.recent import Recent
from guardrail.types import Intent

if TYPE_CHECKING:
    from guardrail.probe import LeakageJudge, RequestJudge

MOST_JUDGED = 500_000  # characters of one query that the model must read

_REMEMBERED_BYTES = 10 << 20  # about 18,000 requests; each turn of a chat comes back in every later history


class Judges:
    def __init__(self, leakage: "LeakageJudge | None", request: "RequestJudge | None", device: str | None) -> None:
        self._leakage, self._request, self._device = leakage, request, device
        self._lock = threading.Lock()
        self._intents: Recent[Intent] = Recent(_REMEMBERED_BYTES)

    def leakage(self) -> "LeakageJudge":
        with self._lock:
            if self._leakage is None:
                from guardrail.probe import LeakageJudge

                self._leakage = LeakageJudge.load(device=self._device)
            return self._leakage

    def request(self) -> "RequestJudge":
        with self._lock:
            if self._request is None:
                from guardrail.probe import RequestJudge

                self._request = RequestJudge.load(device=self._device)
            return self._request

    def read(self, texts: Sequence[str]) -> list[Intent]:
        if (longest := max(map(len, texts), default=0)) > MOST_JUDGED:
            raise InputError(f"The query has {longest:,} characters to judge, over the limit of {MOST_JUDGED:,}.")
        return self._intents.of(texts, 0, lambda new: self.request().read(new))
