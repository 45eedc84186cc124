"""`guardrail serve`."""

import argparse
import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from guardrail.cli.extras import needing_extra
from guardrail.errors import InputError
from guardrail.server.settings import Settings

_PATHS = ("index", "policy", "log")
_SECRETS = {"api_key": "GUARDRAIL_API_KEY", "upstream_key": "GUARDRAIL_UPSTREAM_KEY", "redis": "GUARDRAIL_REDIS"}


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "serve",
        help="run an OpenAI-compatible proxy",
        epilog="Other users of a machine can read a command line, so prefer the environment variables for secrets.",
    )
    parser.add_argument("--index", help="the catalogue; without one, only notices protect")
    parser.add_argument("--upstream", metavar="URL", help="the model's base URL; without one, only check and filter")
    parser.add_argument("--policy", metavar="TOML", help="a policy file")
    parser.add_argument("--host", default=Settings.host, help="any but a loopback address needs an API key")
    parser.add_argument("--api-key", metavar="KEY", help="that callers must give; or GUARDRAIL_API_KEY")
    parser.add_argument("--upstream-key", metavar="KEY", help="that the upstream gets; or GUARDRAIL_UPSTREAM_KEY")
    parser.add_argument("--redis", metavar="URL", help="keeps the daily allowance; or GUARDRAIL_REDIS")
    parser.add_argument("--device", help="for the models, such as cpu or cuda:0; the best one by default")
    parser.add_argument("--log", metavar="FILE", help="appends each decision as JSON, with no text")
    parser.add_argument(
        "--unseen-context", action="store_true", help="allow files and context that the guard cannot read"
    )
    for name, kind, metavar, summary in (
        ("port", int, "N", "to listen on"),
        ("max_body", int, "BYTES", "of one request"),
        ("max_requests", int, "N", "waiting or under way; the next gets 429"),
        ("timeout", float, "SECONDS", "of silence from the upstream"),
        ("grace", float, "SECONDS", "for calls to finish at shutdown"),
    ):
        option, default = f"--{name.replace('_', '-')}", getattr(Settings, name)
        parser.add_argument(option, type=kind, default=default, metavar=metavar, help=f"{summary} ({default})")
    ray = parser.add_argument_group("Ray Serve")
    ray.add_argument("--ray", metavar="ADDRESS", help='of a running cluster, or "auto"')
    ray.add_argument("--replicas", type=int, metavar="N", help="more than one needs --redis (1)")
    ray.add_argument("--cpus", type=float, metavar="N", help="of each replica (1)")
    ray.add_argument("--gpus", type=float, metavar="N", help="of each replica; fractions share a card (0)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    given = {field.name: getattr(arguments, field.name) for field in fields(Settings)}
    given |= {name: os.environ.get(variable) or None for name, variable in _SECRETS.items() if given[name] is None}
    sizes = {name: size for name in ("replicas", "cpus", "gpus") if (size := getattr(arguments, name)) is not None}
    if arguments.ray is None and sizes:
        raise InputError(f"--{next(iter(sizes))} needs --ray.")
    # Replicas run in another folder.
    given |= {name: str(Path(given[name]).expanduser().absolute()) for name in _PATHS if given[name]}
    settings = Settings(**given)
    with needing_extra("server" if arguments.ray is None and not settings.redis else "ray"):
        if arguments.ray is None:
            from guardrail.server import local

            local.serve(settings)
        else:
            from guardrail.server import ray_serve

            ray_serve.serve(settings, arguments.ray, **sizes)
    return 0
