"""One call of a guarded chat model, from its arguments to its filtered answer."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

from langchain_core.messages import AIMessageChunk, BaseMessage, BaseMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult, LLMResult
from langchain_core.runnables import RunnableConfig, ensure_config

from guardrail import Decision
from langchain_guardrail.call import Call, call_of, user_of
from langchain_guardrail.isolation import Isolation
from langchain_guardrail.message_stream import MessageStream
from langchain_guardrail.messages import as_request, to_send
from langchain_guardrail.results import announced, with_decision
from langchain_guardrail.sources import unique

if TYPE_CHECKING:
    from langchain_guardrail.model import GuardedChatModel

_CONFIG = "guardrail_config"  # LangChain gives `_generate` and `_stream` no config
_OWN_ARGUMENTS = (_CONFIG, "documents")


@dataclass(repr=False)
class _Config:
    """Tracers print a model's arguments, and a config can hold secrets."""

    value: RunnableConfig


def with_config_argument(config: RunnableConfig | None, kwargs: dict[str, Any]) -> dict[str, Any]:
    return {**kwargs, _CONFIG: _Config(ensure_config(config))}


def for_inner(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in kwargs.items() if name not in _OWN_ARGUMENTS}


def _shown(fields: dict[str, Any], message: BaseMessage) -> dict[str, Any]:
    """The filtered copies of fields that LangChain has put in a message's metadata."""
    return {key: message.response_metadata[key] for key in fields if key in message.response_metadata}


class Turn:
    """All that the sync and async methods of the model share."""

    def __init__(
        self, model: "GuardedChatModel", messages: list[BaseMessage], stop: list[str] | None, kwargs: dict[str, Any]
    ) -> None:
        config = kwargs[_CONFIG].value if _CONFIG in kwargs else ensure_config()
        self.call = call_of(config) if model.in_chain else Call(model.guard, user_of(config))
        self.unchecked = not model.in_chain or self.call.misses(messages)
        self.messages, self._documents = messages, kwargs.get("documents") or []
        self.arguments: dict[str, Any] = for_inner(kwargs) | ({} if stop is None else {"stop": stop})
        self.isolation = Isolation(config)
        self._model, self._marked = model, False

    @property
    def request(self) -> tuple[Any, Any, str | None]:
        passed = self._documents if isinstance(self._documents, list | tuple) else [self._documents]
        known = unique([*self.call.documents, *self._model.documents()])
        return *as_request(self.messages, [*passed, *known]), self.call.user

    def begin(self, decision: Decision | None) -> None:
        if decision:
            self.messages, earlier = to_send(self.messages, decision), self.call.decision
            if earlier and decision.action == "allow":  # the chain's rewrite still stands
                decision = replace(decision, action=earlier.action, message=earlier.message)
            self.call.decision = decision
        self._decision = self.call.decision  # None ahead of a chain's check, as when a question is condensed
        tells = self._model.announces and not self.arguments.get("response_format")
        self._notice = self._decision.message if self._decision and tells else None

    def __enter__(self) -> None:
        self.answer = self.call.answer()
        self._stream = MessageStream(self.answer)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception):
            self.call.answer(counts=False).scrub(error)

    def refusal(self, kind: type[BaseMessage]) -> Any:
        self._notice = None
        return self._finished(kind(self.call.refusal or "", response_metadata={"finish_reason": "stop"}))

    def result(self, raw: LLMResult | BaseMessage) -> ChatResult:
        if isinstance(raw, BaseMessage):
            return ChatResult(generations=[self._choice(raw)])
        choices = [
            self._choice(cast(ChatGeneration, choice).message, choice.generation_info) for choice in raw.generations[0]
        ]
        totals = raw.llm_output or {}
        if len(choices) == 1:  # LangChain copies the totals into a lone message, which must gain nothing by that
            totals = _shown(totals, choices[0].message)
        return ChatResult(generations=choices, llm_output=self.answer.data(totals) or None)

    def feed(self, chunk: BaseMessage) -> list[ChatGenerationChunk]:
        return self._chunks(self._stream.feed(chunk))

    def flush(self) -> list[ChatGenerationChunk]:
        return self._chunks(self._stream.flush() or ([] if self._marked else [AIMessageChunk(content="")]))

    def _choice(self, message: BaseMessage, info: dict[str, Any] | None = None) -> ChatGeneration:
        notice, self._marked = self._notice, False
        safe = self._finished(self.answer.message(message))
        self._notice = notice
        return ChatGeneration(message=safe, generation_info=info and _shown(info, safe))

    def _chunks(self, chunks: list[BaseMessageChunk]) -> list[ChatGenerationChunk]:
        return [ChatGenerationChunk(message=self._finished(chunk)) for chunk in chunks]

    def _finished(self, message: Any) -> Any:
        if self._notice and (told := announced(message, self._notice)):
            message, self._notice, self.call.announced = told, None, True
        if self._decision and not self._marked:
            message = with_decision(message, self._decision)
        self._marked = True
        return message
