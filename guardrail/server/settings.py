"""What the operator decides. No request can change any of it."""

import ipaddress
import math
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from guardrail.errors import InputError

_POSITIVE = ("max_body", "max_requests", "timeout", "grace")


@dataclass(frozen=True, kw_only=True)
class Settings:
    upstream: str | None = field(default=None, repr=False)  # URLs can hold passwords
    index: str | None = None
    policy: str | None = None
    host: str = "127.0.0.1"
    port: int = 8080
    api_key: str | None = field(default=None, repr=False)
    upstream_key: str | None = field(default=None, repr=False)
    redis: str | None = field(default=None, repr=False)
    device: str | None = None
    log: str | None = None
    unseen_context: bool = False
    max_body: int = 20 * 2**20  # bytes
    max_requests: int = 512  # waiting or under way
    timeout: float = 600  # seconds of silence from the upstream
    grace: float = 30  # seconds for calls to finish at shutdown

    def __post_init__(self) -> None:
        for name in ("api_key", "upstream_key"):
            key = getattr(self, name)
            if key is not None and not (key and key.isascii() and key.isprintable() and " " not in key):
                raise InputError(f"The {name.replace('_', ' ')} must be printable ASCII, with no spaces.")
        if not (is_loopback(self.host) or self.api_key):
            raise InputError(f"Serving on {self.host!r} needs an API key. Set GUARDRAIL_API_KEY, or stay on loopback.")
        if not 0 < self.port < 2**16:
            raise InputError(f"The port must be from 1 to 65535, not {self.port}.")
        for name in _POSITIVE:
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(f"The {name.replace('_', ' ')} must be a number above 0, not {getattr(self, name)}.")
        if self.upstream is not None and not _is_base_url(self.upstream):
            raise InputError("The upstream must be an http or https URL with no password, such as http://host:8000/v1.")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and not parts.username
    except ValueError:
        return False
