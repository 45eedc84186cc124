"""Compares the names of rights holders."""

from guardrail.notices.names import holder_key as holder_key


def names_holder(holder: str, name: str) -> bool:
    """Whether `holder` has `name` in it as whole words, whatever the case and legal form."""
    key = holder_key(name)
    return bool(key) and f" {key} " in f" {holder_key(holder)} "
