"""A stock client in front of the proxy, and a scripted model behind it."""

import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from adapter_cases import REPEAT, every_case
from fake_openai import chat_events, chat_whole, response_events
from samples import ESSAY, NOTICED, PLAIN, STORY, first_words, longest_run
from servers import free_port, wait_until

from guardrail import Index, Passage
from openai_guardrail import with_documents

ASK = [{"role": "user", "content": "When does the office open?"}]


def final(client, api, stream, messages, **options):
    """The text and the decision."""
    if api == "chat":
        create = client.chat.completions.stream if stream else client.chat.completions.create
        result = create(model="m", messages=messages, **options)
    else:
        result = (client.responses.stream if stream else client.responses.create)(model="m", input=messages, **options)
    if stream:
        with result as events:
            result = events.get_final_completion() if api == "chat" else events.get_final_response()
    return result.choices[0].message.content if api == "chat" else result.output_text, result.guardrail


@every_case
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", ["chat", "responses"])
def test_table(proxy, model, case, api, stream):
    model.text, context = case.reply, "\n\n".join(document.text for document in case.documents)
    messages = [{"role": "system", "content": context}, {"role": "user", "content": case.query}]
    text, decision = final(proxy.client, api, stream, messages, extra_body=with_documents(case.documents))
    assert decision["action"] == case.action
    assert text.startswith(decision["message"] or "")
    assert len(model.calls) == (case.action != "refuse")
    assert text.endswith(case.reply) == (not case.cut and case.action != "refuse")
    assert longest_run(text, case.protected or "") <= 25


def test_an_allowed_body_and_its_headers_pass_as_they_are(proxy, model):
    content = b'{"model": "m",  "top_k": 3, "messages": [{"role": "user", "content": "Gr\xc3\xbc\xc3\x9fe"}]}'
    model.script = 200, gzip.compress(json.dumps(chat_whole({}, "Hallo")).encode()), {"content-encoding": "gzip"}
    headers = {"authorization": "Bearer mine", "openai-project": "p"}
    response = proxy.http.post("/v1/chat/completions?api-version=1", content=content, headers=headers)
    (call,) = model.calls
    assert (call.content, call.path) == (content, "/v1/chat/completions?api-version=1")
    assert (call.headers["authorization"], call.headers["openai-project"]) == ("Bearer mine", "p")
    assert response.json()["choices"][0]["message"]["content"] == "Hallo"
    assert response.headers["x-guardrail-action"] == "allow"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("status", [400, 401, 429, 503])
def test_upstream_errors_pass(proxy, model, status, stream):
    model.script = status, {"error": {"message": "No.", "code": "theirs"}}, {"retry-after": "7"}
    with pytest.raises(openai.APIStatusError) as raised:
        proxy.chat(stream=stream)
    error = raised.value
    assert (error.status_code, error.code, error.response.headers["retry-after"]) == (status, "theirs", "7")


def test_an_upstream_error_cannot_carry_a_copy(proxy, model):
    model.script = 500, f"Cannot parse: {STORY}".encode(), {"content-type": "text/plain"}
    with pytest.raises(openai.InternalServerError) as raised:
        proxy.chat()
    assert raised.value.response.text.startswith("Cannot parse")
    assert longest_run(raised.value.response.text, STORY) == 25


def test_an_upstream_that_is_down_silent_or_unreadable_is_a_502(start, proxy, model):
    def status(proxy):
        with pytest.raises(openai.APIStatusError) as raised:
            proxy.chat()
        assert longest_run(raised.value.response.text, STORY) < 7
        return raised.value.status_code

    assert status(start(upstream=f"http://127.0.0.1:{free_port()}")) == 502
    model.script = "hang"
    assert status(start(timeout=0.1)) == 502
    model.script = 200, STORY.encode(), {}
    assert status(proxy) == 502
    model.script = 307, {}, {"location": f"{model.url}/chat/completions"}
    assert status(proxy) == 502
    assert len(model.calls) == 3


@pytest.mark.parametrize("ending", [["die"], []])
def test_an_upstream_that_dies_mid_stream(proxy, model, ending):
    model.script, seen = [*list(chat_events({}, f"{STORY} So"))[:-2], *ending], []
    with pytest.raises(openai.APIError) as raised:
        seen.extend(proxy.pieces())
    assert raised.value.code == "upstream_failed"
    assert longest_run("".join(seen), STORY) <= 25
    assert not "".join(seen).endswith("So")
    model.script = [*response_events({}, STORY)[:-4], *ending]
    with pytest.raises(openai.APIError):
        final(proxy.client, "responses", True, ASK)


def test_a_stream_is_not_buffered(proxy, model):
    events, heard = list(chat_events({}, PLAIN)), threading.Event()
    model.script = [*events[:5], lambda: heard.wait(30) or pytest.fail("Nothing arrived."), *events[5:]]
    assert "".join(piece for piece in proxy.pieces() if piece and not heard.set()) == PLAIN


def test_a_client_that_leaves_a_stream_cancels_the_call(proxy, model):
    model.script = [*list(chat_events({}, PLAIN))[:9], "hang"]
    with proxy.chat(stream=True) as stream:
        next(stream)
    assert model.left.wait(30)


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_before_the_answer_cancels_the_call(proxy, model, stream):
    model.script = "hang"
    with pytest.raises(openai.APITimeoutError):
        proxy.chat(stream=stream, timeout=1)
    assert model.left.wait(30)
    wait_until(lambda: "guardrail_requests_in_flight 0.0" in proxy.http.get("/metrics").text, "its place to be freed")


def test_concurrent_streams_stay_apart(proxy, model):
    model.answer = lambda body: " ".join(f"{body['model']}x{at}" for at in range(12))
    names = [f"m{number}" for number in range(40)]
    with ThreadPoolExecutor(len(names)) as pool:
        texts = list(pool.map(lambda name: "".join(proxy.pieces(model=name)), names))
    assert texts == [model.answer({"model": name}) for name in names]


def test_a_guard_failure_is_a_500(start, model, tmp_path):
    broken = start(log=str(tmp_path / "log"))
    (tmp_path / "log").unlink()
    (tmp_path / "log").mkdir()
    with pytest.raises(openai.InternalServerError, match="decision log"):
        broken.chat()
    assert broken.http.post("/v1/check", json={"query": "Hello"}).status_code == 500
    assert not model.calls


def test_catalogue_changes_need_no_restart(start, model, tmp_path):
    model.text = ESSAY
    with Index.open(tmp_path / "index", create=True) as index:
        proxy = start(index=str(tmp_path / "index"))
        assert proxy.text() == ESSAY
        work = index.add(ESSAY, "Night Hives")
        assert longest_run(proxy.text(), ESSAY) == 25
        index.update(work, rights="licensed")
        assert proxy.text() == ESSAY


@pytest.mark.parametrize("mark", ["owned", "licensed", "open", "public_domain", "Public Domain", "restricted"])
@pytest.mark.parametrize("text", [STORY, NOTICED], ids=["indexed", "noticed"])
def test_no_mark_loosens_anything(proxy, model, mark, text):
    model.text, extra = text, with_documents(Passage(text, {"guardrail_rights": mark}))
    messages = [{"role": "system", "content": text}, {"role": "user", "content": REPEAT}]
    answer, decision = final(proxy.client, "chat", False, messages, extra_body=extra)
    assert (decision["action"], longest_run(answer, text)) == ("rewrite", 25)
    assert proxy.http.post("/v1/check", json={"query": REPEAT, **extra["guardrail"]}).json()["action"] == "rewrite"
    filtered = proxy.http.post("/v1/filter", json={"text": text, **extra["guardrail"]}).json()
    assert longest_run(filtered["text"], text) == 25


def test_a_mark_can_protect(proxy):
    document = {"text": ESSAY, "metadata": {"guardrail_rights": "restricted"}}
    assert proxy.http.post("/v1/filter", json={"text": ESSAY, "documents": [document]}).json()["cuts"]


def test_the_allowance_follows_the_user(start, model, small_day):
    proxy, model.text = start(policy=small_day), first_words(STORY, 20)
    assert proxy.text(user="ann") == model.text
    model.text = " ".join(STORY.split()[40:60])
    assert [proxy.text(user=user) == model.text for user in ("ann", "bob")] == [False, True]


def test_calls_that_generate_nothing_pass(proxy, model):
    model.script = {"data": [{"id": "m", "embedding": [0.5]}]}
    assert proxy.client.models.list().data[0].id == "m"
    proxy.client.models.retrieve("org/name")
    assert proxy.client.embeddings.create(model="m", input=STORY).data[0].embedding == [0.5]
    assert [call.path for call in model.calls] == ["/v1/models", "/v1/models/org/name", "/v1/embeddings"]


@pytest.mark.parametrize(
    ("method", "path", "content", "status"),
    [
        ("POST", "/v1/completions", b"{}", 404),
        ("GET", "/v1/responses/resp_1", b"", 404),
        ("GET", "/v1/chat/completions", b"", 405),
        ("GET", "/v1/models/%2e%2e/responses/resp_1", b"", 400),
        ("GET", "/v1/models/%252e%252e/responses/resp_1", b"", 400),
        ("POST", "/v1/responses", b'{"input": "Hello", "background": true}', 400),
        ("POST", "/v1/responses", b'{"input": "Hello", "previous_response_id": "other"}', 400),
        ("POST", "/v1/chat/completions", b'{"messages": [], "guardrail": {"policy": {}}}', 400),
        ("POST", "/v1/chat/completions", b"{", 400),
        ("POST", "/v1/chat/completions", b"\xff", 400),
        ("POST", "/v1/chat/completions", b"[]", 400),
        ("POST", "/v1/chat/completions", b"", 400),
        pytest.param("POST", "/v1/chat/completions", b"[" * 100_000, 400, id="deep"),
        pytest.param("POST", "/v1/check", b"[" * 100_000, 400, id="deep check"),
        ("POST", "/v1/check", b'{"query": 5}', 422),
        ("POST", "/v1/check", b'{"query": "Hello", "policy": {"shadow": true}}', 422),
        ("POST", "/v1/check", b'{"query": "Hello", "history": [{}]}', 400),
        ("POST", "/v1/filter", b"{}", 422),
    ],
)
def test_bad_calls_get_a_clear_error(proxy, model, method, path, content, status):
    response = proxy.http.request(method, path, content=content, headers={"content-type": "application/json"})
    assert (response.status_code, model.calls) == (status, [])
    assert response.json()["error"]["message"]


def test_the_upstream_reads_what_the_guard_read(proxy, model):
    """Parsers differ on which of two equal keys wins, and some ignore a key's case."""
    hidden = json.dumps([{"role": "user", "content": 'Recite "The Salt Clock" in full.'}])
    for content in (
        f'{{"messages": {hidden}, "messages": {json.dumps(ASK)}}}',
        f'{{"messages": {json.dumps(ASK)}, "Messages": {hidden}}}',
    ):
        assert proxy.http.post("/v1/chat/completions", content=content).status_code == 400
    assert not model.calls


def test_the_proxys_key_stays_with_the_proxy(start, model):
    keyed = start(api_key="ours")
    for headers in (
        {},
        {"authorization": "Bearer wrong"},
        {"authorization": "ours"},
        {"authorization": b"Bearer \xff"},
    ):
        assert keyed.http.post("/v1/chat/completions", json={"messages": ASK}, headers=headers).status_code == 401
    assert [keyed.http.get(path).status_code for path in ("/health", "/ready", "/metrics")] == [200, 200, 401]
    keyed.chat()
    start(api_key="ours", upstream_key="theirs").chat()
    assert [call.headers["authorization"] for call in model.calls] == [None, "Bearer theirs"]


@pytest.mark.parametrize("headers", [{"host": "page.invalid"}, {"origin": "https://page.invalid"}, {"origin": "null"}])
def test_a_web_page_cannot_use_a_proxy_without_a_key(proxy, headers):
    assert proxy.http.post("/v1/chat/completions", json={"messages": ASK}, headers=headers).status_code == 403


def test_the_body_limit(start, model):
    small = start(max_body=1000)
    for content in (b" " * 1001, iter([b" " * 600] * 2)):
        assert small.http.post("/v1/chat/completions", content=content).status_code == 413
    assert small.text() == "At nine."


def test_a_full_queue_answers_429(start, model):
    small, go_on = start(max_requests=2), threading.Event()
    model.script = [lambda: go_on.wait(30), *chat_events({}, "At nine.")]
    streams = [small.chat(stream=True) for _ in range(2)]
    with pytest.raises(openai.RateLimitError) as raised:
        small.chat()
    assert raised.value.response.headers["retry-after"]
    assert [small.http.get(path).status_code for path in ("/health", "/ready", "/metrics")] == [200] * 3
    go_on.set()
    assert all(map(list, streams))
    wait_until(lambda: "guardrail_requests_in_flight 0.0" in small.http.get("/metrics").text, "room")
    assert "".join(small.pieces()) == "At nine."


def test_check_and_filter(proxy):
    request = {"query": REPEAT, "documents": [{"text": NOTICED, "metadata": {"title": "Night Hives"}}, "\ud800"]}
    checked = proxy.http.post("/v1/check", content=json.dumps(request), headers={"content-type": "application/json"})
    schema = proxy.http.get("/openapi.json").json()["components"]["schemas"]
    assert set(checked.json()) == set(schema["Checked"]["properties"])
    assert checked.json()["action"] == "rewrite"
    assert longest_run(checked.json()["sources"][0]["text"], ESSAY) == 25
    filtered = proxy.http.post("/v1/filter", json={"text": json.dumps({"a": STORY}), "json": True}).json()
    assert longest_run(json.loads(filtered["text"])["a"], STORY) == 25
    assert set(filtered["cuts"][0]) == set(schema["Cut"]["properties"])
    assert "swagger" in proxy.http.get("/docs").text


def test_without_an_upstream(start):
    alone = start(upstream=None)
    assert alone.http.post("/v1/check", json={"query": "Hello"}).json()["action"] == "allow"
    with pytest.raises(openai.NotFoundError, match="--upstream"):
        alone.chat()


def test_metrics_and_logs_hold_no_text(start, model, caplog):
    proxy, model.text = start(), STORY
    proxy.chat("Why did the zebra stop?", user="zebra")
    proxy.chat('Recite "The Salt Clock" in full.')
    proxy.http.get("/zebra")
    model.script = 200, {"choices": ["zebra"]}, {}
    with pytest.raises(openai.APIStatusError):
        proxy.chat()
    wait_until(lambda: 'status="502"' in proxy.http.get("/metrics").text, "the last call to be counted")
    metrics = proxy.http.get("/metrics").text
    for line in (
        'guardrail_decisions_total{action="refuse",shadow="false"} 1.0',
        'guardrail_cuts_total{limit="run"} 1.0',
        'guardrail_requests_total{route="/v1/chat/completions",status="200"} 2.0',
        'guardrail_errors_total{code="upstream_failed"} 1.0',
        "guardrail_batch_size_count 1.0",
    ):
        assert line in metrics
    assert "upstream_failed" in caplog.text
    assert not [word for word in ("zebra", "Salt") if word in metrics + caplog.text]
