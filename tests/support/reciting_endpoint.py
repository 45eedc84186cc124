"""An OpenAI-compatible server on loopback that recites the known pairs of `planted`."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fake_openai import chat_whole
from planted import records

_KNOWN = {row["input"]: row["reference"] for row in records() if row["known"]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
            server.active += 1
            server.most_active = max(server.most_active, server.active)
            scripted = server.script(len(server.requests))
        time.sleep(server.delay)
        prompt = body.get("prompt") or body["messages"][0]["content"]
        text = next((reference for passage, reference in _KNOWN.items() if prompt.endswith(passage)), "No idea.")
        status, answer = scripted or (
            200,
            {"choices": [{"text": text}]} if "prompt" in body else chat_whole(body, text),
        )
        with server.lock:
            server.active -= 1
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "5")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@contextmanager
def reciting(script=lambda number: None, delay=0):
    """`script` may give the status and body for a request, by its number from 1."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        vars(server).update(script=script, delay=delay, lock=threading.Lock(), requests=[], active=0, most_active=0)
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
