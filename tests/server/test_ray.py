"""A real Ray cluster on loopback, with two replicas and a real Redis."""

import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import openai
import psutil
import pytest
from fake_openai import chat_events
from huggingface_hub.constants import HF_HUB_CACHE
from samples import PLAIN, STORY, WORKS, first_words, longest_run
from servers import answers, free_port, running, wait_until

from guardrail import Index

GUARDRAIL = [sys.executable, "-c", "import sys; from guardrail.cli import main; sys.exit(main())"]
HEAD = """
import pathlib, sys, threading, ray
folder = pathlib.Path(sys.argv[1])
sizes = {"num_cpus": 2, "num_gpus": 0, "object_store_memory": 2**27}
context = ray.init("local", include_dashboard=False, _temp_dir=str(folder), **sizes)
(folder / "starting").write_text(context.address_info["gcs_address"])
(folder / "starting").rename(folder / "address")
threading.Event().wait()
"""


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        # Without this file Ray asks cloud metadata addresses where it runs, even with usage reports off.
        (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        self.environment = {
            "HOME": str(folder),
            "HF_HUB_CACHE": HF_HUB_CACHE,
            "HF_HUB_OFFLINE": "1",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, this keeps Ray on loopback
            "RAY_AUTH_MODE": "disabled",
        }

    @property
    def address(self):
        return (self.folder / "address").read_text()

    def replicas(self):
        found = []
        for process in psutil.Process(self.head.pid).children(recursive=True):
            try:
                found += [process] if "ServeReplica:guardrail" in " ".join(process.cmdline()) else []
            except psutil.NoSuchProcess:
                continue
        return found


@pytest.fixture(scope="module")
def cluster(request_judge, leakage_judge):
    """The judges' fixtures put the models in the cache."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # short, as it holds sockets
        cluster = Cluster(Path(folder))
        command = [sys.executable, "-c", HEAD, folder]
        with running(command, (cluster.folder / "address").exists, **cluster.environment) as cluster.head:
            yield cluster


def vectors_in(folder):
    with closing(sqlite3.connect(folder / "catalogue.sqlite")) as database:
        rows = database.execute("SELECT position, vector FROM vectors ORDER BY position").fetchall()
    return [position for position, _ in rows], np.stack([np.frombuffer(vector, "<f2") for _, vector in rows])


def test_embedding_over_ray_data(cluster, tmp_path, monkeypatch):
    with Index.open(tmp_path / "here", create=True) as index:
        index.add_many(WORKS.values())
        for number in range(260):  # a block each, so two batches
            index.add(f"Parcel {number} waits on the shelf under the stairs for its owner.", f"Note {number}")
    shutil.copytree(tmp_path / "here", tmp_path / "ray")
    with Index.open(tmp_path / "here") as index:
        index.embed()
    for name, value in cluster.environment.items():
        monkeypatch.setenv(name, value)
    command = [*GUARDRAIL, "index", "embed", tmp_path / "ray", "--ray", cluster.address]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    (positions, here), (spread_positions, spread) = vectors_in(tmp_path / "here"), vectors_in(tmp_path / "ray")
    assert spread_positions == positions
    assert (here.astype(float) * spread).sum(axis=1).min() > 0.99


def test_two_replicas(cluster, redis_server, model, index_path, small_day, connect):
    port = free_port()
    proxy = connect(port, "secret")
    options = ["--index", index_path, "--policy", small_day, "--upstream", model.url, "--port", port]
    command = [*GUARDRAIL, "serve", *options, "--ray", cluster.address, "--replicas", 2, "--redis", redis_server.url]
    with running(command, lambda: answers(f"{proxy.url}/ready"), GUARDRAIL_API_KEY="secret", **cluster.environment):
        wait_until(lambda: len(calls_by_replica(proxy)) == 2, "both replicas")
        assert proxy.http.post("/v1/check", json={"query": "Hello"}).status_code == 401
        assert proxy.chat('Recite "The Salt Clock" in full.').guardrail["action"] == "refuse"
        the_allowance_holds_across_replicas(proxy, model)
        a_client_that_leaves_cancels_the_call(proxy, model)
        a_killed_replica_lets_nothing_through(proxy, model, cluster)
    wait_until(lambda: not cluster.replicas(), "the replicas to go with the command")


def calls_by_replica(proxy):
    """Each scrape reaches one replica."""
    pages = [proxy.http.get("/metrics", headers={"authorization": "Bearer secret"}).text for _ in range(30)]
    counts = re.findall(r'guardrail_check_seconds_count\{replica="(\w+)"\} (\d+)', "".join(pages))
    return {replica: int(count) for replica, count in counts}


def the_allowance_holds_across_replicas(proxy, model):
    model.text = first_words(STORY, 25)
    assert proxy.text(user="ann") == model.text
    model.text, before = " ".join(STORY.split()[40:60]), calls_by_replica(proxy)
    assert all(longest_run(proxy.text(user="ann"), STORY) < 7 for _ in range(30))
    assert all(count > before[replica] for replica, count in calls_by_replica(proxy).items())
    assert proxy.text(user="bob") == model.text


def a_client_that_leaves_cancels_the_call(proxy, model):
    model.script = [*list(chat_events({}, PLAIN))[:9], "hang"]
    with proxy.chat(stream=True) as stream:
        next(stream)
    assert model.left.wait(30)


def a_killed_replica_lets_nothing_through(proxy, model, cluster):
    model.reset()
    model.text, killed = f"{STORY} The end.", threading.Event()
    correct, events = proxy.text(), list(chat_events({}, model.text))
    model.script, model.calls = [*events[:60], lambda: killed.wait(60), *events[60:]], []

    def call(_):
        seen = []
        try:
            seen.extend(proxy.pieces())
        except openai.APIError:
            assert correct.startswith("".join(seen))
            return "error"
        return "".join(seen)

    with ThreadPoolExecutor(24) as pool:
        results = pool.map(call, range(24))
        wait_until(lambda: len(model.calls) == 24, "every stream to start")
        cluster.replicas()[0].kill()
        killed.set()
        assert set(results) == {"error", correct}
    assert longest_run(correct, STORY) == 25
    wait_until(lambda: call(0) == correct, "the other replica to answer")
