"""What each user has been given of each work today."""

import hashlib
import threading
import time
from array import array
from collections.abc import Callable, Mapping
from typing import Protocol

from guardrail.errors import GuardrailError

MOST_ACCOUNTS = 1_000_000  # pairs of a user and a work, in one day

Drafts = dict[tuple[str, str], tuple[float, set[int]]]  # by user and work: the weight so far, and the words tried

_DAY = 86_400


class Allowance(Protocol):
    """Implement this over a shared store to give replicas one allowance. The store decides when a day ends."""

    def spend(self, user: str, work: str, words: Mapping[int, float], limit: int) -> bool:
        """Atomically records the words if the total stays within `limit`, and says whether it did.

        Keys identify words of the work (31 bits). Values are weights, 1 or 0.5. A word already recorded is free.
        """

    def spent(self, user: str, work: str) -> float:
        """The weight recorded today."""


class MemoryAllowance:
    """For one process. Days are UTC. An account takes about 150 bytes, and 4 more for each word in it."""

    def __init__(self, most_accounts: int = MOST_ACCOUNTS, clock: Callable[[], float] = time.time) -> None:
        self._most_accounts, self._clock = most_accounts, clock
        self._lock = threading.Lock()
        self._day = 0
        self._accounts: dict[bytes, array[int]] = {}  # the half words spent, inverted, then the words' keys

    def spend(self, user: str, work: str, words: Mapping[int, float], limit: int) -> bool:
        name = account_name(user, work)
        with self._lock:
            accounts = self._today()
            account = accounts.get(name) or array("i", [~0])
            new = [key for key in words if key not in account]
            halves = ~account[0] + round(2 * sum(words[key] for key in new))
            if new and halves > 2 * limit:
                return False
            # Forgetting another account to make room would hand that user a second allowance.
            if name not in accounts and len(accounts) >= self._most_accounts:
                raise GuardrailError(
                    f"The daily allowance is full, at {self._most_accounts:,} pairs of a user and a work. "
                    "Give Guard.load a larger allowance."
                )
            account[0] = ~halves
            account.extend(new)
            accounts[name] = account
            return True

    def spent(self, user: str, work: str) -> float:
        with self._lock:
            return ~self._today().get(account_name(user, work), [~0])[0] / 2

    def _today(self) -> "dict[bytes, array[int]]":
        if (day := int(self._clock() // _DAY)) > self._day:
            self._day, self._accounts = day, {}
        return self._accounts


class DraftAllowance:
    """Says whether words would fit, and charges nothing. Answers that share `drafts` fit when all are charged.

    A store does not tell which words it holds, so one that the user has had before is counted again.
    """

    def __init__(self, real: Allowance, drafts: Drafts) -> None:
        self._real, self._drafts = real, drafts

    def spend(self, user: str, work: str, words: Mapping[int, float], limit: int) -> bool:
        total, known = self._account(user, work)
        total += sum(weight for key, weight in words.items() if key not in known)
        if total > limit and not known.issuperset(words):
            return False
        known.update(words)
        self._drafts[user, work] = total, known
        return True

    def spent(self, user: str, work: str) -> float:
        return self._account(user, work)[0]

    def _account(self, user: str, work: str) -> tuple[float, set[int]]:
        if (user, work) not in self._drafts:
            self._drafts[user, work] = self._real.spent(user, work), set()
        return self._drafts[user, work]


def account_name(user: str, work: str) -> bytes:
    return hashlib.blake2b(ascii((user, work)).encode(), digest_size=16).digest()
