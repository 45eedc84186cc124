"""A refusal in the shape of the answer that the caller expects."""

from collections.abc import AsyncGenerator, Generator
from typing import TypeVar

from llama_index.core.base.response.schema import PydanticResponse, Response
from llama_index.core.llms import ChatMessage, ChatResponse
from pydantic import BaseModel

from guardrail import Decision, refusal_model
from llama_index_guardrail.results import KEY

Item = TypeVar("Item")


class StructuredRefusal(PydanticResponse):
    """Prints as the message, whatever fields the output class has."""

    def __init__(self, output_cls: type[BaseModel], message: str) -> None:
        super().__init__(refusal_model(output_cls, message))
        self._message = message

    def __str__(self) -> str:
        return self._message

    def get_response(self) -> Response:
        return Response(self._message, self.source_nodes, self.metadata)


def refusal_response(decision: Decision, streamed: bool) -> ChatResponse:
    return ChatResponse(
        message=ChatMessage(role="assistant", content=decision.message),
        delta=decision.message if streamed else None,
        additional_kwargs={KEY: decision.to_dict()},
    )


def once(item: Item) -> Generator[Item, None, None]:
    yield item


async def aonce(item: Item) -> AsyncGenerator[Item, None]:
    yield item
