"""`RunnableWithMessageHistory`, around another chain."""

from typing import Any

from langchain_core.runnables.history import RunnableWithMessageHistory

from guardrail import InputError
from langchain_guardrail.events import QuotingEvents
from langchain_guardrail.shapes import Change, unwrapped

_SETTINGS = (
    "get_session_history",
    "input_messages_key",
    "output_messages_key",
    "history_messages_key",
    "history_factory_config",
    "config",
)


class _History(QuotingEvents, RunnableWithMessageHistory):
    pass


def with_history(original: RunnableWithMessageHistory, change: Change) -> RunnableWithMessageHistory:
    """LangChain keeps the chain only in a closure, bound to the listener that stores its answer."""
    try:
        parts: Any = original.bound
        listened = parts.bound.last.bound.func(None)
        chain = listened.model_copy(update={"config_factories": listened.config_factories[1:]})
    except AttributeError as error:
        raise InputError("Cannot open this RunnableWithMessageHistory. Protect the chain inside it.") from error
    settings = {name: getattr(original, name) for name in _SETTINGS}
    settings["runnable"] = guarded = change(chain)
    is_chain = isinstance(unwrapped(guarded), QuotingEvents)
    return (_History if is_chain else RunnableWithMessageHistory)(**settings)
