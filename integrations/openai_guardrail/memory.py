"""The turns behind each response id, so that a call with `previous_response_id` can be checked whole."""

import json
import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from openai_guardrail.wire import Json, dump

MOST_BYTES = 64 * 2**20

_OVERHEAD = 300  # bytes that an entry takes beside its content


@dataclass
class Turns:
    items: list[Json] = field(default_factory=list)
    documents: list[Json] = field(default_factory=list)
    upstream: bool = True  # false when the provider never saw this response, or never finished it


class Memory:
    """Forgets the oldest response first. A forgotten id is an error, never an unchecked call."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._room = most_bytes
        self._entries: OrderedDict[str, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, response: str) -> Turns | None:
        entry = self._entries.get(response)
        return Turns(**json.loads(entry)) if entry else None

    def put(self, response: str, turns: Turns) -> None:
        entry = dump(vars(turns))
        with self._lock:
            if response in self._entries:
                self._room += len(self._entries.pop(response)) + _OVERHEAD
            self._entries[response] = entry
            self._room -= len(entry) + _OVERHEAD
            while self._room < 0:
                self._room += len(self._entries.popitem(last=False)[1]) + _OVERHEAD
