"""Errors in the form that OpenAI clients read."""

import logging
from collections.abc import Mapping

from fastapi import Response

from guardrail.errors import GuardrailError, InputError
from guardrail.server.metrics import Metrics
from openai_guardrail import UnguardableError, UpstreamError, wire
from openai_guardrail.call import JSON
from openai_guardrail.errors import error_body

_log = logging.getLogger("guardrail.server")

_KINDS = (
    (UnguardableError, 400, "unguardable"),
    (InputError, 400, "invalid_request"),
    (UpstreamError, 502, "upstream_failed"),
    (GuardrailError, 500, "guard_failed"),
)


def json_response(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(wire.dump(body), status, headers, JSON)


def error_response(status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return json_response(error_body(message, code), status, headers)


def recorded(error: Exception, metrics: Metrics) -> tuple[int, str]:
    """The error's status and code. Its message could quote a request, so only the caller gets that."""
    status, code = next((status, code) for kind, status, code in _KINDS if isinstance(error, kind))
    metrics.errors.labels(code).inc()
    if status >= 500:
        _log.error("%s: %s", code, type(error.__cause__ or error).__name__)
    return status, code
