"""Names the extra to install when a command's library is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from guardrail.errors import GuardrailError


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise GuardrailError(f'{error.name} is not installed: pip install "copyright-guardrail[{extra}]"') from error
