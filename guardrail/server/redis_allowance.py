"""One daily allowance for all replicas."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from guardrail.errors import GuardrailError, InputError
from guardrail.output.allowance import account_name

_PREFIX = b"guardrail:allowance:1:"  # with the format's version
_TIMEOUT = 2  # seconds
_MOST_CONNECTIONS = 10_000

# An account is a hash of the words given, and their total in half words. It expires at midnight UTC by Redis's clock.
_SPEND = """
local total, new = tonumber(redis.call('HGET', KEYS[1], 'halves') or 0), {}
for at = 2, #ARGV, 2 do
  if redis.call('HEXISTS', KEYS[1], ARGV[at]) == 0 then
    total, new[#new + 1] = total + ARGV[at + 1], ARGV[at]
  end
end
if #new == 0 then return 1 end
if total > 2 * ARGV[1] then return 0 end
for _, word in ipairs(new) do redis.call('HSET', KEYS[1], word, 1) end
redis.call('HSET', KEYS[1], 'halves', total)
redis.call('EXPIREAT', KEYS[1], (math.floor(redis.call('TIME')[1] / 86400) + 1) * 86400)
return 1
"""


class RedisAllowance:
    """Give it to `Guard.load(allowance=...)`. Redis sees only hashes of users, works and words."""

    def __init__(self, url: str) -> None:
        try:
            self._redis = redis.Redis.from_url(
                url,
                socket_timeout=_TIMEOUT,
                socket_connect_timeout=_TIMEOUT,
                max_connections=_MOST_CONNECTIONS,
                retry=Retry(NoBackoff(), 1),  # for a stale connection; spending a word twice costs nothing more
            )
        except ValueError:
            raise InputError("The Redis URL must look like redis://host:6379/0.") from None
        self._spend = self._redis.register_script(_SPEND)

    def spend(self, user: str, work: str, words: Mapping[int, float], limit: int) -> bool:
        pairs = [number for word, weight in words.items() for number in (word, round(2 * weight))]
        with _reaching():
            return bool(self._spend([_PREFIX + account_name(user, work)], [limit, *pairs]))

    def spent(self, user: str, work: str) -> float:
        with _reaching():
            return int(self._redis.hget(_PREFIX + account_name(user, work), "halves") or 0) / 2

    def ping(self) -> None:
        with _reaching():
            self._redis.ping()


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise GuardrailError(f"The daily allowance in Redis cannot be used: {error}") from error
