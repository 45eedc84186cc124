"""LlamaIndex gives each handler the same event in turn, so one that goes first can put the filtered output in it."""

from copy import copy
from types import MethodType
from typing import Any

from llama_index.core.callbacks import CallbackManager, CBEventType, EventPayload
from llama_index.core.callbacks.base_handler import BaseCallbackHandler
from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.event_handlers import BaseEventHandler, NullEventHandler
from llama_index.core.instrumentation.events import BaseEvent
from llama_index.core.llms import LLM
from llama_index.core.llms.structured_llm import StructuredLLM
from llama_index.core.response_synthesizers import BaseSynthesizer

from llama_index_guardrail.shield import is_shielded, shielded

# The modules whose events hold output, each of which has a dispatcher of its name.
_SENDERS = ("llms.callbacks", "llms.llm", "response_synthesizers.base", "response_synthesizers.generation")


def shielded_llm(llm: LLM, *others: CallbackManager) -> LLM:
    """A copy that reports filtered output to its own callback handlers and to `others`, if there are any."""
    changes: dict[str, Any] = {}
    if manager := _filtering(*others, llm.callback_manager):
        changes["callback_manager"] = manager
    if isinstance(llm, StructuredLLM) and (inner := shielded_llm(llm.llm)) is not llm.llm:
        changes["llm"] = inner
    if not changes:
        return llm
    twin = llm.model_copy(update=changes)
    twin.__pydantic_private__ = llm.__pydantic_private__  # where providers keep the client that they make on first use
    return twin


def shielded_synthesizer(synthesizer: BaseSynthesizer) -> BaseSynthesizer:
    twin: Any = copy(synthesizer)
    twin._llm = shielded_llm(twin._llm)
    twin._callback_manager = _filtering(twin._callback_manager) or twin._callback_manager
    if isinstance(getattr(getattr(twin, "_program_factory", None), "__self__", None), BaseSynthesizer):
        twin._program_factory = MethodType(twin._program_factory.__func__, twin)  # it reads the original's LLM
    return twin  # type: ignore[no-any-return]


def _filtering(*managers: CallbackManager) -> CallbackManager | None:
    used = [manager for manager in managers if manager and manager.handlers]
    if not used:
        return None
    handlers = [_CALLBACK, *(handler for manager in used for handler in manager.handlers)]
    filtering = copy(used[0])  # it shares the trace that is under way
    filtering.set_handlers(list({id(handler): handler for handler in handlers}.values()))
    return filtering


class _FirstCallback(BaseCallbackHandler):
    def on_event_end(self, event_type: CBEventType, payload: Any = None, event_id: str = "", **kwargs: Any) -> None:
        for key in {EventPayload.RESPONSE, EventPayload.COMPLETION}.intersection(payload or ()):
            payload[key] = shielded(payload[key])

    def on_event_start(self, *args: Any, **kwargs: Any) -> str:
        return ""

    def start_trace(self, *args: Any, **kwargs: Any) -> None:
        pass

    end_trace = start_trace


class _FirstEventHandler(BaseEventHandler):
    sender: str

    def handle(self, event: BaseEvent, **kwargs: Any) -> None:
        if not (is_shielded() and self._has_listeners()):
            return
        stream = (type(event), event.span_id) if "InProgress" in type(event).__name__ else None
        for name in vars(event).keys() & {"response", "output"}:
            raw = getattr(event, name)
            setattr(event, name, None)  # LlamaIndex would swallow an error here, and pass the event on
            setattr(event, name, shielded(raw, stream))

    def _has_listeners(self) -> bool:
        dispatcher = get_dispatcher(self.sender)
        while all(isinstance(handler, NullEventHandler | _FirstEventHandler) for handler in dispatcher.event_handlers):
            if not dispatcher.propagate:
                return False
            dispatcher = dispatcher.parent
        return True


_CALLBACK = _FirstCallback([], [])
for _sender in (get_dispatcher(f"llama_index.core.{name}") for name in _SENDERS):
    _sender.event_handlers = [_FirstEventHandler(sender=_sender.name), *_sender.event_handlers]
