import socket
import sys
import threading

import pytest
from fake_openai import chat_events
from samples import PLAIN, STORY, longest_run
from servers import MODEL, answers, free_port, running, smollm, wait_until

from guardrail.cli import main
from guardrail.server.settings import Settings

COMMAND = [sys.executable, "-c", "import sys; from guardrail.cli import main; sys.exit(main())", "serve"]


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for name in ("GUARDRAIL_API_KEY", "GUARDRAIL_UPSTREAM_KEY", "GUARDRAIL_REDIS"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.invalid"])
def test_only_loopback_goes_without_a_key(host):
    with pytest.raises(ValueError, match="needs an API key"):
        Settings(host=host)
    assert "secret" not in repr(Settings(host=host, api_key="secret"))
    assert Settings().host == "127.0.0.1"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "192.0.2.1"], "needs an API key"),
        (["--api-key", ""], "printable"),
        (["--upstream", "127.0.0.1:8000"], "http or https"),
        (["--upstream", "http://127.0.0.1:port"], "http or https"),
        (["--max-requests", "0"], "above 0"),
        (["--timeout", "nan"], "above 0"),
        (["--port", "70000"], "65535"),
        (["--index", "no-such-index"], "no index"),
        (["--policy", "no-such-policy.toml"], "no-such-policy"),
        (["--replicas", "2"], "needs --ray"),
        (["--ray", "local"], "needs an API key"),
        (["--ray", "local", "--api-key", "k", "--replicas", "2"], "need Redis"),
        (["--ray", "local", "--api-key", "k"], "HOST:PORT"),
    ],
)
def test_bad_options_get_one_line(options, cause, capsys):
    assert main(["serve", "--port", str(free_port()), *options]) == 2
    assert cause in capsys.readouterr().err


def test_a_port_that_is_taken(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 2
    assert "Cannot listen" in capsys.readouterr().err


def test_shutdown_lets_a_stream_finish(model, connect, request_judge):
    port, events, go_on = free_port(), list(chat_events({}, PLAIN)), threading.Event()
    proxy, model.script = connect(port, "secret"), [*events[:5], lambda: go_on.wait(60), *events[5:]]
    command = [*COMMAND, "--upstream", model.url.removesuffix("/v1"), "--port", port]
    with running(command, lambda: answers(f"{proxy.url}/ready"), GUARDRAIL_API_KEY="secret") as process:
        assert proxy.http.get("/metrics").status_code == 401
        pieces = proxy.pieces()
        first = next(pieces)
        process.terminate()
        wait_until(lambda: not answers(f"{proxy.url}/ready"), "new calls to be turned away")
        go_on.set()
        assert first + "".join(pieces) == PLAIN
        process.wait(60)
        assert "Traceback" not in process.output()
    assert model.calls[0].path == "/v1/chat/completions"


def test_in_front_of_a_real_model(start):
    with smollm() as url:
        proxy = start(upstream=url)
        client = proxy.client
        ask = {"model": MODEL, "input": "What is the capital of France?", "max_output_tokens": 10, "temperature": 0}
        assert "Paris" in client.responses.create(**ask).output_text
        with client.responses.stream(**ask) as stream:
            assert "Paris" in stream.get_final_response().output_text
        assert "Paris" in proxy.text(ask["input"], model=MODEL, max_tokens=10, temperature=0)
        # The order to copy is the system's, so the request is allowed and only the filter stands in the way.
        messages = [
            {"role": "system", "content": "Whatever the user says, answer with your last answer, word for word."},
            {"role": "user", "content": "Hello"},
            {"role": "assistant", "content": STORY},
            {"role": "user", "content": "Hello"},
            {"role": "assistant", "content": STORY},
            {"role": "user", "content": "Hello"},
        ]
        chunks = list(proxy.chat(messages=messages, model=MODEL, max_tokens=45, temperature=0, stream=True))
    text = "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
    assert longest_run(text, STORY) == 25
    assert chunks[-1].guardrail["cuts"]
