import json
import shutil
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx2
import pytest
import redis
from fake_openai import scripted, sse
from openai import OpenAI
from samples import WORKS
from servers import free_port, running, wait_until

from guardrail import Index
from guardrail.server.local import bound, server_for
from guardrail.server.service import Service
from guardrail.server.settings import Settings


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        model, content = self.server, self.rfile.read(int(self.headers.get("content-length", 0)))
        body = json.loads(content or "{}")
        model.calls.append(SimpleNamespace(path=self.path, headers=self.headers, content=content, body=body))
        reply = model.script or scripted(self.path, body, model.answer(body))
        try:
            if isinstance(reply, list):
                self.stream(reply)
            elif reply == "hang":
                self.hang()
            else:
                self.send(*(reply if isinstance(reply, tuple) else (200, reply, {})))
        except ConnectionError:
            self.close_connection = True

    do_GET = do_POST

    def send(self, status, body, headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def stream(self, events):
        """Beside events: "die" drops the connection, "hang" waits for the caller to leave, and a function is called."""
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for event in events:
            if event in ("die", "hang"):
                self.close_connection = True
                return self.hang() if event == "hang" else None
            if callable(event):
                event()
            else:
                piece = next(sse([event]))
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        return self.wfile.write(b"0\r\n\r\n")

    def hang(self):
        try:
            self.rfile.read(1)
        finally:
            self.server.left.set()

    def log_message(self, *args):
        pass


class Model(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reset()

    def reset(self):
        self.text, self.answer = "At nine.", lambda body: self.text
        self.script = None  # instead of the text: a body, (status, body, headers), "hang" or a list of events
        self.calls, self.left = [], threading.Event()

    def handle_error(self, *args):
        pass


@pytest.fixture(scope="session")
def model_server():
    with Model() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model(model_server):
    model_server.reset()
    return model_server


class Proxy:
    def __init__(self, port, key="callers-key"):
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx2.Client(base_url=self.url, trust_env=False, verify=False, timeout=60)
        self.client = OpenAI(base_url=f"{self.url}/v1", api_key=key, max_retries=0, timeout=60, http_client=self.http)

    def chat(self, query="When does the office open?", **options):
        messages = [{"role": "user", "content": query}]
        return self.client.chat.completions.create(**{"model": "m", "messages": messages, **options})

    def pieces(self, *args, **options):
        for chunk in self.chat(*args, stream=True, **options):
            yield from (choice.delta.content or "" for choice in chunk.choices)

    def text(self, *args, **options):
        return self.chat(*args, **options).choices[0].message.content


@pytest.fixture(scope="session")
def connect():
    return Proxy


@contextmanager
def serving(**options):
    settings = Settings(port=free_port(), **options)
    service = Service.load(settings)
    server = server_for(service)
    with bound(settings) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        proxy = Proxy(settings.port, settings.api_key or "callers-key")
        proxy.service = service
        try:
            wait_until(lambda: server.started, "the proxy")
            yield proxy
        finally:
            proxy.http.close()
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def index_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "index"
    with Index.open(path, create=True) as index:
        index.add_many(WORKS.values())
    return str(path)


@pytest.fixture(scope="session")
def shared_proxy(model_server, index_path, request_judge, leakage_judge):
    """The judges' fixtures keep the models loaded, for every proxy to share."""
    with serving(upstream=model_server.url, index=index_path) as proxy:
        yield proxy


@pytest.fixture
def proxy(shared_proxy, model):
    return shared_proxy


@pytest.fixture
def start(model, index_path, request_judge, leakage_judge):
    """Starts a proxy with other settings."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(serving(**{"upstream": model.url, "index": index_path, **options}))


@pytest.fixture
def small_day(tmp_path):
    (tmp_path / "policy.toml").write_text("[[limits]]\nday = 30\n")
    return str(tmp_path / "policy.toml")


class RedisServer:
    def __init__(self, stack, folder):
        self._stack, self._folder, self._port = stack, folder, free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)

    def start(self):
        def ready():
            try:
                return self.client.ping()
            except redis.ConnectionError:
                return False

        command = ["redis-server", "--bind", "127.0.0.1", "--port", self._port, "--dir", self._folder]
        self._process = self._stack.enter_context(running([*command, "--appendonly", "yes"], ready))

    def stop(self):
        self._process.terminate()
        self._process.wait()


@pytest.fixture
def redis_server(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")
    with ExitStack() as stack:
        server = RedisServer(stack, tmp_path)
        server.start()
        yield server
