"""Remembers what was worked out for recent texts, in bounded memory and without keeping the texts."""

import gc
import hashlib
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Value = TypeVar("Value")

_ENTRY_BYTES = 300  # of a key and its place in the table
_LARGEST_SHARE = 16  # one value may not push out more than a sixteenth of the others


class Recent(Generic[Value]):
    """Safe to share between threads. Values must be plain data, and must not be changed."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes, self._bytes = most_bytes, 0
        self._entries: OrderedDict[tuple[int, bytes], tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, texts: Sequence[str], version: int, work_out: Callable[[list[str]], list[Value]]) -> list[Value]:
        """Each text's value. Those not known under this `version` are worked out in one call."""
        keys = [(version, hashlib.sha256(text.encode(errors="surrogatepass")).digest()) for text in texts]
        with self._lock:
            values = {key: self._entries[key][0] for key in keys if key in self._entries}
            for key in values:
                self._entries.move_to_end(key)
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in values}:
            for key, value in zip(missing, work_out(list(missing.values())), strict=True):
                values[key] = value
                self._keep(key, value)
        return [values[key] for key in keys]

    def _keep(self, key: tuple[int, bytes], value: Value) -> None:
        largest = self._most_bytes // _LARGEST_SHARE
        size = _ENTRY_BYTES + _size(value, largest)
        with self._lock:
            if size > largest or key in self._entries:
                return
            self._entries[key] = value, size
            self._bytes += size
            while self._bytes > self._most_bytes:
                self._bytes -= self._entries.popitem(last=False)[1][1]


def _size(value: object, enough: int) -> int:
    """Bytes of the value and all that it holds, counted no further than `enough`."""
    size, level = 0, [value]
    while level and size <= enough:
        size += sum(map(sys.getsizeof, level))
        keys = [key for part in level if type(part) is dict for key in part]  # which the collector may pass over
        level = keys + [part for part in gc.get_referents(*level) if not isinstance(part, type)]
    return size
