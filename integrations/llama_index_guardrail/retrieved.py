"""Remembers the nodes behind a tool's result. The LLM is sent only their text, without their marks and stamps."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

from guardrail import Guard, Passage
from llama_index_guardrail.messages import OBSERVATION

MOST_RESULTS = 2_000  # for each guard; the one that has gone longest unused is forgotten

_lock = threading.Lock()
_results: WeakKeyDictionary[Guard, OrderedDict[bytes, list[Passage]]] = WeakKeyDictionary()


def remember(guard: Guard, result: str, documents: list[Passage]) -> None:
    with _lock:
        results = _results.setdefault(guard, OrderedDict())
        results[key := _key(result)] = documents
        results.move_to_end(key)
        if len(results) > MOST_RESULTS:
            results.popitem(last=False)


def documents_behind(guard: Guard, messages: Sequence[Mapping[str, str]]) -> list[Passage]:
    keys = dict.fromkeys(_key(message["content"]) for message in messages if message["role"] == "tool")
    with _lock:
        results = _results.get(guard, OrderedDict())
        for key in (known := [key for key in keys if key in results]):
            results.move_to_end(key)
        return [document for key in known for document in results[key]]


def _key(result: str) -> bytes:
    text = result.removeprefix(OBSERVATION).strip()
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
