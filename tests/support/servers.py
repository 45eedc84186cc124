"""Real servers on loopback, started and stopped by the tests."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import httpx2

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.02)
    return result


def answers(url):
    try:
        return httpx2.get(url, trust_env=False, verify=False).is_success
    except httpx2.TransportError:
        return False


@contextmanager
def running(command, ready, **environment):
    """The process, once `ready()` holds. `process.output()` is what it has written."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=os.environ | environment)
        process.output = lambda: os.pread(log.fileno(), 1 << 24, 0).decode(errors="replace")

        def started():
            assert process.poll() is None, process.output()
            return ready() or time.sleep(0.1)

        try:
            wait_until(started, command)
            yield process
        finally:
            process.terminate()
            process.wait(60)


@contextmanager
def smollm():
    """The URL of `transformers serve`. The model must be in the cache, where loading the leakage judge puts it."""
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "transformers.cli.transformers",
        "serve",
        MODEL,
        "--host=127.0.0.1",
        "--port",
        port,
    ]
    url = f"http://127.0.0.1:{port}"
    with running(command, lambda: answers(f"{url}/health"), HF_HUB_OFFLINE="1", HF_HUB_DISABLE_UPDATE_CHECK="1"):
        yield f"{url}/v1"
