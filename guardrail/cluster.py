"""Joins a Ray cluster that the operator has started."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from guardrail.errors import GuardrailError, InputError


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Gives the `ray` module. It never starts a cluster, as a new one reports usage and probes for its cloud."""
    if address != "auto" and ":" not in address:
        raise InputError(f'The Ray address must be "auto" or HOST:PORT, not {address!r}.')
    try:
        import ray
    except ModuleNotFoundError as error:
        raise InputError('Ray is not installed: pip install "copyright-guardrail[ray]"') from error
    joining = not ray.is_initialized()
    try:
        if joining:
            ray.init(address, logging_level=logging.WARNING)
        yield ray
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        cause = "".join(str(error).strip().splitlines()[-1:])  # Ray's messages end with the remote error
        raise GuardrailError(f"Ray at {address} failed: {cause}") from error
    finally:
        if joining:
            ray.shutdown()
