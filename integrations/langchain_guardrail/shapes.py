"""Reads LangChain's compound Runnables, and copies them with other parts. The originals are never changed."""

from collections.abc import Callable, Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.runnables import (
    Runnable,
    RunnableAssign,
    RunnableBranch,
    RunnableParallel,
    RunnableSequence,
    RunnableWithFallbacks,
)
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable

AnyRunnable = Runnable[Any, Any]
Change = Callable[[AnyRunnable], AnyRunnable]
WRAPPERS = (RunnableBindingBase, RunnableWithFallbacks)  # bind, with_config, with_retry and with_fallbacks


def is_chat_model(step: AnyRunnable) -> bool:
    if isinstance(step, DynamicRunnable):
        return is_chat_model(step.default)
    return isinstance(step, BaseChatModel) or is_from(step, "langchain", "_ConfigurableModel")  # `init_chat_model()`


def is_from(step: AnyRunnable, package: str, name: str) -> bool:
    """`isinstance`, for a package that may not be installed."""
    return any(kind.__name__ == name and kind.__module__.split(".")[0] == package for kind in type(step).__mro__)


def is_model(step: AnyRunnable) -> bool:
    return isinstance(step, BaseLLM) or is_chat_model(step)


def children(step: AnyRunnable) -> list[AnyRunnable]:
    if isinstance(step, RunnableBindingBase):
        return [step.bound]
    if isinstance(step, RunnableWithFallbacks):
        return list(step.runnables)
    if isinstance(step, RunnableSequence):
        return step.steps
    if isinstance(step, RunnableAssign):
        return [step.mapper]
    if isinstance(step, RunnableParallel):
        return list(step.steps__.values())
    if isinstance(step, RunnableBranch):
        return [*(branch for _, branch in step.branches), step.default]
    return []


def with_children(step: AnyRunnable, parts: list[AnyRunnable]) -> AnyRunnable:
    changes: dict[str, Any]
    if isinstance(step, RunnableBindingBase):
        changes = {"bound": parts[0]}
    elif isinstance(step, RunnableWithFallbacks):
        changes = {"runnable": parts[0], "fallbacks": parts[1:]}
    elif isinstance(step, RunnableAssign):
        changes = {"mapper": parts[0]}
    elif isinstance(step, RunnableParallel):
        changes = {"steps__": dict(zip(step.steps__, parts, strict=True))}
    elif isinstance(step, RunnableBranch):
        branches = [(condition, part) for (condition, _), part in zip(step.branches, parts, strict=False)]
        changes = {"branches": branches, "default": parts[-1]}
    else:
        return sequence(parts, step.name)
    return step.model_copy(update=changes)


def changed(step: AnyRunnable, change: Change) -> AnyRunnable:
    return with_children(step, [change(child) for child in children(step)])


def sequence(steps: list[AnyRunnable], name: str | None = None) -> AnyRunnable:
    return RunnableSequence(*steps, name=name) if len(steps) > 1 else steps[0]


def descendants(step: AnyRunnable) -> Iterator[AnyRunnable]:
    yield step
    for child in children(step):
        yield from descendants(child)


def holds(step: AnyRunnable, test: Callable[[AnyRunnable], bool]) -> bool:
    return any(map(test, descendants(step)))


def unwrapped(step: AnyRunnable) -> AnyRunnable:
    return unwrapped(children(step)[0]) if isinstance(step, WRAPPERS) else step


def parser_in(step: AnyRunnable) -> AnyRunnable:
    """Also looks inside the check that ChatOpenAI puts around its parsers."""
    step = unwrapped(step) if getattr(step, "custom_output_type", None) is None else step
    return parser_in(vars(step)["parser"]) if is_from(step, "langchain_openai", "_RefusalCheckedParser") else step


def output_keys(step: AnyRunnable) -> list[str]:
    step = unwrapped(step)
    if isinstance(step, RunnableAssign):
        step = step.mapper
    return list(step.steps__) if isinstance(step, RunnableParallel) else []
