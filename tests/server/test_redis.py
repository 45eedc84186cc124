import threading
from concurrent.futures import ThreadPoolExecutor
from random import Random

import openai
import pytest
from fake_openai import chat_events
from samples import STORY, first_words, longest_run

from guardrail import GuardrailError, InputError
from guardrail.output import MemoryAllowance
from guardrail.server.redis_allowance import RedisAllowance


def test_it_agrees_with_the_allowance_in_memory(redis_server):
    shared, local, random = RedisAllowance(redis_server.url), MemoryAllowance(), Random(0)
    for _ in range(400):
        account = random.choice(["ann", "bob", "\ud800"]), random.choice("xy")
        words = {2**31 - key: 0.5 if key % 3 else 1 for key in random.sample(range(1, 60), random.randrange(6))}
        limit = random.choice([10, 25])
        assert shared.spend(*account, words, limit) == local.spend(*account, words, limit)
        assert shared.spent(*account) == local.spent(*account)


def test_spending_is_atomic_and_ends_at_midnight(redis_server):
    replicas = [RedisAllowance(redis_server.url) for _ in range(2)]
    with ThreadPoolExecutor(16) as pool:
        assert sum(pool.map(lambda key: replicas[key % 2].spend("ann", "story", {key: 1}, 50), range(200))) == 50
    (key,) = redis_server.client.keys()
    assert b"ann" not in key
    assert redis_server.client.expiretime(key) % 86_400 == 0
    assert 0 <= redis_server.client.ttl(key) <= 86_400


def test_a_bad_url_or_a_stopped_server_shows_at_the_start(redis_server, start):
    with pytest.raises(InputError, match="redis://"):
        RedisAllowance("127.0.0.1:6379")
    redis_server.stop()
    with pytest.raises(GuardrailError, match="Redis"):
        start(redis=redis_server.url)


def test_with_redis_stopped_no_copy_passes_uncounted(redis_server, start, model, small_day):
    proxy, model.text = start(redis=redis_server.url, policy=small_day), first_words(STORY, 20)
    assert "".join(proxy.pieces(user="ann")) == model.text

    events, seen, stopped = list(chat_events({}, f"Well then. {STORY}")), [], threading.Event()
    model.script = [*events[:3], lambda: stopped.wait(30), *events[3:]]
    with pytest.raises(openai.APIError, match="Redis"):
        for piece in proxy.pieces(user="bob"):
            seen.append(piece)
            redis_server.stop()
            stopped.set()
    assert longest_run("".join(seen), STORY) < 7
    model.script = None
    with pytest.raises(openai.InternalServerError, match="Redis"):
        proxy.chat(user="bob")
    assert [proxy.http.get(path).status_code for path in ("/health", "/ready")] == [200, 503]
    model.text = "At nine."
    assert proxy.text(user="bob") == "At nine."

    redis_server.start()
    model.text = " ".join(STORY.split()[40:60])
    assert [proxy.text(user=user) == model.text for user in ("ann", "bob")] == [False, True]
