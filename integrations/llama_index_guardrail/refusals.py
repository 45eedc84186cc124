"""A refusal in the shape of the answer that the caller expects."""

from collections.abc import AsyncGenerator, Generator
from typing import Any, TypeVar, get_args, get_origin

from llama_index.core.base.response.schema import PydanticResponse, Response
from pydantic import BaseModel, ValidationError

from llama_index_guardrail.answer import Model

Item = TypeVar("Item")

_EMPTY = (int, float, bool, list, set, frozenset, tuple, dict)


class StructuredRefusal(PydanticResponse):
    """Prints as the message, whatever fields the output class has."""

    def __init__(self, output_cls: type[BaseModel], message: str) -> None:
        super().__init__(refusal_model(output_cls, message))
        self._message = message

    def __str__(self) -> str:
        return self._message

    def get_response(self) -> Response:
        return Response(self._message, self.source_nodes, self.metadata)


def refusal_model(output_cls: type[Model], message: str, within: tuple[type, ...] = ()) -> Model:
    """Text fields hold the message, and other required fields are empty, even where the class's rules forbid that."""
    values = {}
    for name, field in output_cls.model_fields.items():
        if (value := _holding(field.annotation, message, (*within, output_cls))) is not None:
            values[name] = value
        elif field.is_required():
            kind = get_origin(field.annotation) or field.annotation
            values[name] = kind() if kind in _EMPTY else None
    try:
        return output_cls.model_validate(values)
    except ValidationError:
        return output_cls.model_construct(**values)


def once(item: Item) -> Generator[Item, None, None]:
    yield item


async def aonce(item: Item) -> AsyncGenerator[Item, None]:
    yield item


def _holding(kind: Any, message: str, within: tuple[type, ...]) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is str or (str in arguments and type(None) in arguments):
        return message
    if origin is list and arguments:
        return None if (item := _holding(arguments[0], message, within)) is None else [item]
    if origin is None and isinstance(kind, type) and issubclass(kind, BaseModel) and kind not in within:
        return refusal_model(kind, message, within)
    return None
