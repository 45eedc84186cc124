"""The adapter's errors, and their form on the wire."""

from typing import Any

from guardrail import GuardrailError, InputError


class UnguardableError(InputError):
    """The call could return generated text that the guard cannot check, so it was not sent."""


class UpstreamError(GuardrailError):
    """The model's answer is broken off, or not in a form that the guard can read."""


def error_body(message: str, code: str) -> dict[str, Any]:
    return {"error": {"message": message, "type": "guardrail_error", "param": None, "code": code}}
