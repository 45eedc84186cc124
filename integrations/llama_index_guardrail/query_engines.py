"""A guarded query engine is a copy of the engine, of the same class, with guarded synthesizers."""

from copy import copy
from typing import Any

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.response.schema import RESPONSE_TYPE
from llama_index.core.query_engine import (
    CitationQueryEngine,
    MultiStepQueryEngine,
    RetrieverQueryEngine,
    RetryGuidelineQueryEngine,
    RetryQueryEngine,
    RouterQueryEngine,
    SubQuestionQueryEngine,
    TransformQueryEngine,
)
from llama_index.core.schema import QueryBundle

from llama_index_guardrail.gate import Gate, Turn
from llama_index_guardrail.results import record
from llama_index_guardrail.shapes import known_kind, private
from llama_index_guardrail.synthesizer import GuardedSynthesizer

# The attributes that hold an engine's synthesizer and the engines inside it. None has a public setter.
PARTS: dict[type, tuple[str | None, str | None]] = {
    RetrieverQueryEngine: ("_response_synthesizer", None),
    CitationQueryEngine: ("_response_synthesizer", None),
    TransformQueryEngine: (None, "_query_engine"),
    RetryQueryEngine: (None, "_query_engine"),
    RetryGuidelineQueryEngine: (None, "_query_engine"),
    MultiStepQueryEngine: ("_response_synthesizer", "_query_engine"),
    SubQuestionQueryEngine: ("_response_synthesizer", "_query_engines"),
    RouterQueryEngine: ("_summarizer", "_query_engines"),
}


def guard_query_engine(engine: BaseQueryEngine, gate: Gate) -> BaseQueryEngine:
    synthesizer, children = PARTS[known_kind(engine, PARTS)]
    guarded = copy(engine)
    if children:
        setattr(guarded, children, _guard_each(private(engine, children), gate))
    if synthesizer:
        inner, own_gate = private(engine, synthesizer), gate
        if isinstance(inner, GuardedSynthesizer):
            inner, own_gate = inner.inner, gate.after(inner.gate)
        setattr(guarded, synthesizer, GuardedSynthesizer(copy(inner), own_gate, combines=bool(children)))
    vars(guarded).pop("_query", None)
    vars(guarded).pop("_aquery", None)
    if children and gate.turn is None:
        turns = _Turns(guarded, gate)
        vars(guarded).update(_query=turns.query, _aquery=turns.aquery)
    return guarded


class _Turns:
    """Runs each query on a copy whose parts share a turn, so that the last answer is filtered against every source."""

    def __init__(self, engine: BaseQueryEngine, gate: Gate) -> None:
        self._engine, self._gate = engine, gate

    def query(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        turn = Turn(query_bundle.query_str)
        return _described(guard_query_engine(self._engine, self._gate.during(turn))._query(query_bundle), turn)

    async def aquery(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        turn = Turn(query_bundle.query_str)
        return _described(await guard_query_engine(self._engine, self._gate.during(turn))._aquery(query_bundle), turn)


def _described(response: RESPONSE_TYPE, turn: Turn) -> RESPONSE_TYPE:
    response.source_nodes = [turn.shown.get(scored.node_id, scored) for scored in response.source_nodes]
    if turn.decision:
        record(response, turn.decision)
    return response


def _guard_each(engines: Any, gate: Gate) -> Any:
    if isinstance(engines, dict):
        return {name: guard_query_engine(engine, gate) for name, engine in engines.items()}
    if isinstance(engines, list):
        return [guard_query_engine(engine, gate) for engine in engines]
    return guard_query_engine(engines, gate)
