"""`/v1/check` and `/v1/filter`, for apps that call their model themselves."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from guardrail.guard import Decision
from guardrail.server.errors import json_response
from guardrail.server.marks import vetted
from guardrail.server.service import Service
from guardrail.types import Passage


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Document(_Strict):
    text: str
    metadata: dict[str, Any] = {}


class _Context(_Strict):
    documents: list[str | Document] = []
    history: list[dict[str, Any]] = Field([], description='Earlier messages, each with "role" and "content".')
    user: str | None = Field(None, description="Without it there is no daily limit.")


class CheckRequest(_Context):
    query: str


class FilterRequest(_Context):
    text: str = Field(description="The model's whole answer.")
    query: str = Field("", description="With the documents and history, as first given to /v1/check.")
    is_json: bool = Field(False, alias="json", description="Keep the answer valid JSON.")


class Checked(BaseModel):
    action: Literal["allow", "rewrite", "refuse"]
    message: str | None = Field(description="Show it to the user. On refuse it is the whole answer.")
    query: str = Field(description="With the documents and history, what to send to the model.")
    documents: list[Document]
    history: list[dict[str, Any]]
    kept: list[int] = Field(description="For each document, its place among those that were given.")
    sources: list[Document] = Field(description="Every given document, cut to the quote limit, to show the user.")
    reasons: list[dict[str, Any]]
    credits: list[str]
    notice_risk: float | None
    leakage_risk: float | None
    shadow_action: str | None
    timings: dict[str, float]


class Cut(BaseModel):
    work: str
    title: str | None
    start: int = Field(description="In the unfiltered text.")
    end: int
    limit: Literal["run", "answer", "day"]


class Filtered(BaseModel):
    text: str
    cuts: list[Cut]


def check_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["guard"])

    def decide(request: CheckRequest | FilterRequest) -> Decision:
        documents = [Passage(item) if isinstance(item, str) else Passage(**vars(item)) for item in request.documents]
        return service.guard.check(request.query, vetted(documents), request.history, request.user)

    def checked(request: CheckRequest) -> Response:
        decision = decide(request)
        service.metrics.decided(decision)
        passages = {"documents": list(map(vars, decision.documents)), "sources": list(map(vars, decision.sources))}
        sent_on = {"query": decision.query, "history": decision.history, "kept": decision.kept}
        return json_response({**decision.to_dict(), **sent_on, **passages})

    def filtered(request: FilterRequest) -> Response:
        result = service.guard.filter(request.text, decide(request), json=request.is_json)
        service.metrics.cut(cut.limit for cut in result.cuts)
        cuts = [{**vars(cut), "work": cut.work.id, "title": cut.work.title} for cut in result.cuts]
        return json_response({"text": result.text, "cuts": cuts})

    @router.post("/check", response_model=Checked)
    async def check(request: CheckRequest) -> Response:
        """Decides what to send to the model."""
        with service.metrics.check_seconds.time():
            return await service.run(checked, request)

    @router.post("/filter", response_model=Filtered)
    async def filter_answer(request: FilterRequest) -> Response:
        """Cuts copied words over the limits. Without the request's documents, only indexed works are known."""
        return await service.run(filtered, request)

    return router
