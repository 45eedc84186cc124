"""The same app as Ray Serve replicas."""

import signal
import sys
import threading
from typing import Any

from fastapi import FastAPI
from ray import serve as ray_serve
from ray.serve.config import BackpressureConfig

from guardrail.cluster import connected
from guardrail.errors import InputError
from guardrail.server.app import create_app
from guardrail.server.service import Service
from guardrail.server.settings import Settings

NAME = "guardrail"

_PROBES = 8  # room beside a full queue, so that the app can answer probes and say 429 itself


class Replica:
    def __init__(self, settings: Settings) -> None:
        self._service = Service.load(settings, ray_serve.get_replica_context().replica_id.unique_id)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return create_app(self._service)


def application(settings: Settings, replicas: int = 1, cpus: float = 1, gpus: float = 0) -> Any:
    """For `serve.run` or a Serve config file. The settings' paths must be the same on every node."""
    if not settings.api_key:
        raise InputError("Serving on Ray needs an API key, as the cluster may listen anywhere. Set GUARDRAIL_API_KEY.")
    if replicas < 1 or not (cpus >= 0 and gpus >= 0):
        raise InputError("There must be at least one replica, and its CPUs and GPUs cannot be negative.")
    if replicas > 1 and not settings.redis:
        raise InputError("Several replicas need Redis, or each would give a user a daily allowance of its own.")
    deployment = ray_serve.deployment(
        ray_serve.ingress()(Replica),
        name=NAME,
        num_replicas=replicas,
        ray_actor_options={"num_cpus": cpus, "num_gpus": gpus},
        max_ongoing_requests=settings.max_requests + _PROBES,
        max_queued_requests=settings.max_requests,
        backpressure_config=BackpressureConfig(status_code=429, retry_after_s=1),
        graceful_shutdown_timeout_s=settings.grace,
        max_constructor_retry_count=3,
        logging_config={"enable_access_log": False},
    )
    return deployment.bind(settings)


def serve(settings: Settings, address: str, **sizes: Any) -> None:
    """Until SIGTERM or SIGINT, when the replicas finish their calls and are removed."""
    app = application(settings, **sizes)
    with connected(address):
        for name in (signal.SIGTERM, signal.SIGINT):
            signal.signal(name, signal.default_int_handler)
        ray_serve.start(http_options={"host": settings.host, "port": settings.port})
        try:
            ray_serve.run(app, name=NAME)
            print(f"Serving on {settings.host}, port {settings.port}.", file=sys.stderr, flush=True)
            threading.Event().wait()
        except KeyboardInterrupt:
            pass
        finally:
            ray_serve.delete(NAME)
