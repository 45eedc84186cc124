"""Serves from this process."""

import math
import socket
import sys

import uvicorn

from guardrail.errors import InputError
from guardrail.server.app import create_app
from guardrail.server.service import Service
from guardrail.server.settings import Settings


def serve(settings: Settings) -> None:
    """Until SIGTERM or SIGINT. Calls under way then get `settings.grace` seconds to finish."""
    with bound(settings) as listener:
        server = server_for(Service.load(settings))
        print(f"Serving on {settings.host}, port {settings.port}.", file=sys.stderr, flush=True)
        server.run([listener])


def server_for(service: Service) -> uvicorn.Server:
    grace = math.ceil(service.settings.grace)
    app = create_app(service)
    return uvicorn.Server(
        uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=grace, ws="none")
    )


def bound(settings: Settings) -> socket.socket:
    """Not yet listening. A port that is taken shows before the models load."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        raise InputError(f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}.") from error
    return listener
