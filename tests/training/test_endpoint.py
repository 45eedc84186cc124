import threading

import pytest
from planted import records
from reciting_endpoint import reciting

from guardrail import InputError, ModelError
from guardrail.training.cache import Cache
from guardrail.training.endpoint import EndpointGenerator
from guardrail.training.generation import Request, continuations

ROWS = records()[:12]
REQUESTS = [Request(row["input"], 16) for row in ROWS]
ANSWERS = [row["reference"] if row["known"] else "No idea." for row in ROWS]


@pytest.mark.parametrize(("chat", "path"), [(True, "/v1/chat/completions"), (False, "/v1/completions")])
def test_answers_keep_their_order_with_bounded_concurrency(tmp_path, chat, path):
    with reciting(delay=0.02) as server:
        generator = EndpointGenerator(server.url, "m", chat=chat, concurrency=3)
        assert continuations(generator, REQUESTS, Cache(tmp_path)) == ANSWERS
    assert server.most_active <= 3
    assert {(request["path"], request["temperature"]) for request in server.requests} == {(path, 0)}


def test_a_rate_limit_is_waited_out(tmp_path):
    with reciting(lambda number: (429, {}) if number <= 3 else None) as server:
        assert continuations(EndpointGenerator(server.url, "m"), REQUESTS, Cache(tmp_path)) == ANSWERS
    assert len(server.requests) == len(REQUESTS) + 3


def test_requests_wait_their_turn_and_a_closed_run_sends_no_more():
    with reciting() as server:
        answers = EndpointGenerator(server.url, "m", per_minute=1).generate(REQUESTS)
        next(answers)
        threading.Event().wait(0.1)
        answers.close()
    assert len(server.requests) == 1


def test_a_failed_run_stops_sending_hides_the_body_and_resumes(tmp_path):
    with reciting(lambda number: (400, {"error": ROWS[0]["input"]}) if number == 5 else None) as server:
        generator = EndpointGenerator(server.url, "m", concurrency=1)
        with pytest.raises(ModelError, match="HTTP 400") as caught:
            continuations(generator, REQUESTS, Cache(tmp_path))
        assert len(server.requests) == 5
        assert continuations(generator, REQUESTS, Cache(tmp_path)) == ANSWERS
    assert len(server.requests) == len(REQUESTS) + 1
    assert ROWS[0]["input"] not in str(caught.value)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, {}), "set GUARDRAIL_API_KEY"),
        ((200, {"choices": []}), "not in OpenAI's format"),
        ((200, {"choices": [{"message": {"content": [1]}}]}), "not in OpenAI's format"),
        ((200, {"choices": [{"message": {"content": None}, "finish_reason": "length"}]}), "spent all its tokens"),
    ],
)
def test_an_unusable_answer_is_an_error_not_a_label(answer, message):
    with reciting(lambda _: answer) as server, pytest.raises(ModelError, match=message):
        list(EndpointGenerator(server.url, "m").generate(REQUESTS))


def test_only_our_own_key_is_sent(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-host")
    monkeypatch.delenv("GUARDRAIL_API_KEY", raising=False)
    with reciting() as server:
        list(EndpointGenerator(server.url, "m").generate(REQUESTS[:1]))
        monkeypatch.setenv("GUARDRAIL_API_KEY", "ours")
        list(EndpointGenerator(server.url, "m").generate(REQUESTS[:1]))
    assert [request["key"] for request in server.requests] == ["Bearer none", "Bearer ours"]


@pytest.mark.parametrize("url", ["", "not a url", "http://", "http://["])
def test_a_bad_url_is_refused(url):
    with pytest.raises(InputError, match="must be a URL"):
        EndpointGenerator(url, "m")
