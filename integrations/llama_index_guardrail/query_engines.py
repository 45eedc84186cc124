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
from llama_index_guardrail.nodes import with_text
from llama_index_guardrail.results import KEY, record
from llama_index_guardrail.shapes import known_kind, private
from llama_index_guardrail.synthesizer import guard_synthesizer
from llama_index_guardrail.values import map_strings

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
        turns = _Turns(guarded, gate)
        vars(guarded).update(_query=turns.query, _aquery=turns.aquery)
    if synthesizer:
        setattr(guarded, synthesizer, guard_synthesizer(private(engine, synthesizer), gate, combines=bool(children)))
    return guarded


class _Turns:
    """Runs each query on a copy whose parts share a turn, so that the last answer is filtered against every source."""

    def __init__(self, engine: BaseQueryEngine, gate: Gate) -> None:
        self._engine, self._gate = engine, gate

    def query(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        engine, turn = self._for(query_bundle)
        return self._described(type(engine)._query(engine, query_bundle), turn)

    async def aquery(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        engine, turn = self._for(query_bundle)
        return self._described(await type(engine)._aquery(engine, query_bundle), turn)

    def _for(self, query_bundle: QueryBundle) -> tuple[BaseQueryEngine, Turn]:
        if self._gate.turn:
            return self._engine, self._gate.turn
        turn = Turn(query_bundle.query_str)
        return guard_query_engine(self._engine, self._gate.during(turn)), turn

    def _described(self, response: RESPONSE_TYPE, turn: Turn) -> RESPONSE_TYPE:
        """Sub-questions and a router's reasons come back too, and an LLM wrote them."""

        def written(text: str) -> str:
            return self._gate.guard.filter(text, turn.decision).text

        response.source_nodes = [
            turn.shown.get(scored.node_id) or with_text(scored, written(scored.get_content()))
            for scored in response.source_nodes
        ]
        response.metadata = {
            key: value if key == KEY or key in turn.shown else map_strings(value, written)
            for key, value in (response.metadata or {}).items()
        }
        if turn.decision:
            record(response, turn.decision)
        return response


def _guard_each(engines: Any, gate: Gate) -> Any:
    if isinstance(engines, dict):
        return {name: guard_query_engine(engine, gate) for name, engine in engines.items()}
    if isinstance(engines, list):
        return [guard_query_engine(engine, gate) for engine in engines]
    return guard_query_engine(engines, gate)
