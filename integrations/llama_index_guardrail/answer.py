"""Filters one answer, and puts the guard's message before it."""

import json
from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable
from contextlib import aclosing, closing
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError

from guardrail import Decision, Guard, GuardrailError

Model = TypeVar("Model", bound=BaseModel)

_JSON_OPENINGS = ("{", "[{", '["', "[\n", "```json")
_REACT_OPENING, _REACT_ANSWER = "Thought", "Answer:"


class Lead:
    """Adds the message of a rewrite: not to JSON, and in a ReAct step only to the part that the user is shown."""

    def __init__(self, message: str | None) -> None:
        self._message, self._seen = message, ""

    def add(self, piece: str) -> str:
        if self._message is None:
            return piece
        start, self._seen = len(self._seen), self._seen + piece
        opening = self._seen.lstrip()
        reasoning = opening.startswith(_REACT_OPENING)
        if not opening or (reasoning and _REACT_ANSWER not in opening):
            return piece
        message, self._message = self._message, None
        if reasoning:
            at = self._seen.index(_REACT_ANSWER) + len(_REACT_ANSWER) - start
            return f"{piece[:at]} {message}\n\n{piece[at:].lstrip()}"
        return piece if opening.startswith(_JSON_OPENINGS) else f"{message}\n\n{piece}"


def filter_text(guard: Guard, decision: Decision, text: str) -> str:
    return Lead(decision.message).add(guard.filter(text, decision).text)


def filter_tokens(guard: Guard, decision: Decision, tokens: Iterable[str]) -> Generator[str, None, None]:
    lead = Lead(decision.message)
    with closing(cast(Generator[str, None, None], guard.filter_stream(tokens, decision))) as pieces:
        yield from map(lead.add, pieces)


async def afilter_tokens(guard: Guard, decision: Decision, tokens: AsyncIterable[str]) -> AsyncGenerator[str, None]:
    lead = Lead(decision.message)
    async with aclosing(cast(AsyncGenerator[str, None], guard.afilter_stream(tokens, decision))) as pieces:
        async for piece in pieces:
            yield lead.add(piece)


def filter_model(guard: Guard, decision: Decision, model: Model) -> Model:
    """As one JSON text, so that a passage spread over many fields is still one copy."""
    text = as_json(model.model_dump(mode="json", by_alias=True, round_trip=True))
    safe = guard.filter(text, decision, json=True).text
    if safe == text:
        return model
    try:
        return type(model).model_validate_json(safe)
    except ValidationError as error:
        raise GuardrailError(f"With its copied text cut, the answer is no valid {type(model).__name__}.") from error


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
