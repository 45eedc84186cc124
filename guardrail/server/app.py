"""The FastAPI app, the same under uvicorn and in a Ray Serve replica."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from guardrail.errors import GuardrailError
from guardrail.server.admission import Admission
from guardrail.server.checks import check_routes
from guardrail.server.errors import error_response, json_response, recorded
from guardrail.server.proxy import proxy_routes
from guardrail.server.service import Service
from guardrail.server.upstream import Upstream

_MOST_FAULTS = 5  # named in one error


def create_app(service: Service) -> FastAPI:
    settings = service.settings
    upstream = Upstream(settings.upstream, settings) if settings.upstream else None

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        if upstream:
            await upstream.close()

    app = FastAPI(
        title="copyright-guardrail",
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        # FastAPI's own telemetry records URLs and exception messages, which can hold text.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Admission, settings=settings, metrics=service.metrics)
    # Admission checks the key. This only gives the OpenAPI page a field for it.
    keyed = [Depends(HTTPBearer(auto_error=False))] if settings.api_key else []
    if upstream:
        app.include_router(proxy_routes(service, upstream), dependencies=keyed)
    app.include_router(check_routes(service), dependencies=keyed)
    _add_probes(app, service, keyed)
    _add_error_handlers(app, service)
    return app


def _add_probes(app: FastAPI, service: Service, keyed: list[Any]) -> None:
    @app.get("/health", tags=["operations"])
    async def health() -> Response:
        """The process answers."""
        return json_response({"status": "ok"})

    @app.get("/ready", tags=["operations"])
    def ready() -> Response:
        """The models are loaded, and the catalogue and Redis can be read."""
        try:
            service.check_ready()
        except GuardrailError:  # this route needs no key, so it names no path or host
            return error_response(503, "not_ready", "The catalogue or Redis cannot be read.")
        return json_response({"status": "ready"})

    @app.get("/metrics", tags=["operations"], dependencies=keyed)
    async def metrics() -> Response:
        return Response(generate_latest(service.metrics), media_type=CONTENT_TYPE_LATEST)


def _add_error_handlers(app: FastAPI, service: Service) -> None:
    @app.exception_handler(GuardrailError)
    async def failed(request: Request, error: GuardrailError) -> Response:
        return error_response(*recorded(error, service.metrics), str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:_MOST_FAULTS]]
        return error_response(422, "invalid_request", "; ".join(faults))

    @app.exception_handler(HTTPException)
    async def unknown(request: Request, error: HTTPException) -> Response:
        if error.status_code not in (404, 405):
            return error_response(error.status_code, "invalid_request", error.detail)
        advice = "See /docs for those that it does." if service.settings.upstream else "It has no --upstream."
        message = f"The guard does not serve {request.method} {request.scope['path']}. {advice}"
        return error_response(error.status_code, "not_served", message, error.headers)
