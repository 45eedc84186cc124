"""A request as the app gave it, checked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from guardrail.errors import InputError
from guardrail.types import MOST_TEXT, Passage, check_text

MOST_PARTS = 10_000  # documents, and messages, in one request

Documents = Iterable[str | Passage] | str | Passage | None
History = Iterable[Mapping[str, Any]] | None
Role = Literal["user", "assistant", "system", "tool"]

_ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "system": "system",
    "developer": "system",
}
_ARGUMENTS = ("query", "documents", "history", "user")


@dataclass(frozen=True)
class Message:
    role: Role
    text: str
    given: Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    query: str
    documents: Sequence[Passage]
    history: Sequence[Message]
    user: str | None

    @classmethod
    def of(cls, query: str, documents: Documents = None, history: History = None, user: object = None) -> Self:
        if isinstance(documents, str | Passage):
            documents = [documents]
        passages = [_passage(item, at) for at, item in enumerate(_listed("documents", documents))]
        messages = [_message(item, at) for at, item in enumerate(_listed("history", history))]
        size = len(check_text("query", query)) + sum(len(p.text) for p in passages) + sum(len(m.text) for m in messages)
        if size > MOST_TEXT:
            raise InputError(f"The request has {size:,} characters, over the limit of {MOST_TEXT:,}.")
        return cls(query, passages, messages, None if user is None else str(user))

    @classmethod
    def of_item(cls, item: object) -> Self:
        """One item of a batch."""
        if isinstance(item, str):
            return cls.of(item)
        if isinstance(item, tuple | list) and 1 <= len(item) <= len(_ARGUMENTS):
            return cls.of(*item)
        if isinstance(item, Mapping) and "query" in item and set(item) <= set(_ARGUMENTS):
            return cls.of(**item)
        raise InputError(f"Each request must be a query, a tuple of ({', '.join(_ARGUMENTS)}), or a dict of those.")


def _listed(name: str, items: object) -> list[object]:
    if items is None:
        return []
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"The {name} must be a list, not {type(items).__name__}.")
    listed = list(items)
    if len(listed) > MOST_PARTS:
        raise InputError(f"There are {len(listed):,} items in the {name}, over the limit of {MOST_PARTS:,}.")
    return listed


def _passage(item: object, at: int) -> Passage:
    passage = Passage(item) if isinstance(item, str) else item
    if not isinstance(passage, Passage):
        raise InputError(f"documents[{at}] must be a string or a Passage(text, metadata), not {type(item).__name__}.")
    check_text(f"text of documents[{at}]", passage.text)
    if not isinstance(passage.metadata, Mapping):
        raise InputError(f"The metadata of documents[{at}] must be a dict, not {type(passage.metadata).__name__}.")
    return passage


def _message(item: object, at: int) -> Message:
    if not isinstance(item, Mapping) or not isinstance(item.get("role"), str):
        raise InputError(f'history[{at}] must be a dict with "role" and "content".')
    content = item.get("content") or ""
    if isinstance(content, list):
        parts = [part.get("text") or "" if isinstance(part, Mapping) else part for part in content]
        content = "\n".join(check_text(f"content of history[{at}]", part) for part in parts)
    # What another role says came from the app, like a tool's result.
    return Message(_ROLES.get(item["role"].lower(), "tool"), check_text(f"content of history[{at}]", content), item)
