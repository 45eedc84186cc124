"""Finds the question, the context and the history in what a chain is given, and puts a decision back in it."""

from collections.abc import Mapping
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, ChatMessage, SystemMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue

from guardrail import Decision, InputError, Passage
from langchain_guardrail.keys import WHOLE, Keys
from langchain_guardrail.messages import Request, as_request, text_of, to_send
from langchain_guardrail.sources import documents_in, source_text


class Inputs:
    """Lays the input out as a chat: other strings, the history, the question, and formatted context as tool results."""

    def __init__(self, value: Any, keys: Keys, seen: list[Any], needs_context: bool) -> None:
        self._is_dict = isinstance(value, Mapping)
        self.fields: dict[str, Any] = dict(value) if self._is_dict else {WHOLE: value}
        self._listed: dict[str, range] = {}  # the places of a field's documents
        self._placed: dict[str, range] = {}  # the places of a field's messages
        self._messages: list[BaseMessage] = []
        self._documents: list[Any] = []
        self._settings: list[str] = []  # any other variable of the prompt
        self.formatted: list[str] = []
        question = self._question_key(keys, seen)
        rest = {key: item for key, item in self.fields.items() if key != question and item is not None}
        context = {key: item for key, item in rest.items() if key in keys.context or _holds(item, seen)}
        self.context = list(context)
        chats = {key: item for key, item in rest.items() if key not in context and _is_chat(item, key in keys.history)}
        if needs_context and not context and not any(key in self.fields for key in keys.context):
            raise InputError(
                "The guard cannot see what this Runnable sends to its model, so its input must hold the context. "
                f"Pass a dict with {keys.context[0]!r} (or set context_key=), or protect the chat model itself."
            )
        for key, item in rest.items() if keys.question else ():
            if key not in context and key not in chats and isinstance(item, str | list | tuple | dict) and item:
                self._settings.append(key)
                self._place(key, [SystemMessage(item if isinstance(item, str) else str(item))])
        for key, item in sorted(chats.items(), key=lambda pair: pair[0] == "messages"):
            self._place(key, _messages(key, item))
        if question is not None:
            self._place(question, _messages(question, self.fields[question]))
        for key, item in context.items():
            self._add_context(key, item)
        known = {document.page_content for document in documents_in(self._documents)}
        if self.formatted or not context:
            self._documents += [d for d in self._in_play(seen) if source_text(d) not in known]

    @property
    def request(self) -> Request:
        return as_request(self._messages, self._documents)

    def to_send(self, decision: Decision) -> Any:
        """On a refusal, later steps still run to give it its type. They get no documents."""
        fields = dict(self.fields)
        for key, places in self._placed.items():
            if any(at in decision.contents for at in places):
                messages = to_send(self._messages[places.start : places.stop], decision, places.start)
                is_text = isinstance(fields[key], str) or key in self._settings
                is_one = isinstance(fields[key], BaseMessage)
                fields[key] = messages[0].content if is_text else messages[0] if is_one else messages
        kept = {at: passage.text for at, passage in zip(decision.kept, decision.documents, strict=True)}
        if decision.action != "allow":
            fields |= {key: self._documents_like(key, kept) for key in self._listed}
            if self._lost_in_formatting(kept):
                fields |= dict.fromkeys(self.formatted, "\n\n".join(kept[at] for at in self._unlisted() if at in kept))
        return fields if self._is_dict else fields[WHOLE]

    def checked(self, decision: Decision, sent: Any) -> set[str]:
        """Each text that the decision covers."""
        values = sent.values() if self._is_dict else []
        return {
            *map(text_of, to_send(self._messages, decision)),
            *map(source_text, [*self._documents, *decision.documents]),
            *(value for value in values if isinstance(value, str)),
        }

    def quotes(self, decision: Decision) -> dict[str, str]:
        """For each document's text, as given and as sent, the part that the caller may see."""
        cut = [source.text for source in decision.sources]
        sent = {passage.text: cut[at] for at, passage in zip(decision.kept, decision.documents, strict=True)}
        return sent | dict(zip(map(source_text, self._documents), cut, strict=False))

    def quoted(self, key: str, quotes: Mapping[str, str]) -> Any:
        """A field as it was given, with any documents in it cut."""
        if key not in self._listed:
            return self.fields[key]
        return self._documents_like(key, {at: quotes[source_text(self._documents[at])] for at in self._listed[key]})

    def _question_key(self, keys: Keys, seen: list[Any]) -> str | None:
        if not keys.question:
            return None
        if not self._is_dict:
            return WHOLE
        if found := next((key for key in keys.question if self.fields.get(key) is not None), None):
            return found
        if not keys.named:
            others = {k: item for k, item in self.fields.items() if k not in keys.context and not _holds(item, seen)}
            texts = [key for key, item in others.items() if isinstance(item, str) and key not in keys.history]
            chats = [item for key, item in others.items() if item and _is_chat(item, key in keys.history)]
            if len(texts) == 1 and not self.fields.get("messages"):
                return texts[0]
            if chats and (not texts or self.fields.get("messages")):
                return None  # it is the user's last message
        raise InputError(
            f"The guard cannot tell which of {sorted(map(str, self.fields))} is the question. "
            "Name it with protect(..., question_key=...)."
        )

    def _in_play(self, seen: list[Any]) -> list[Any]:
        """Those that a reranker dropped are not. That is certain only if the rest make up the whole context."""
        rest = context = "\n".join(self.fields[key] for key in self.formatted)
        found = [document for document in seen if source_text(document) in context]
        for document in found:
            rest = rest.replace(source_text(document), "")
        return seen if not self.formatted or any(map(str.isalnum, rest)) else found

    def _place(self, key: str, messages: list[BaseMessage]) -> None:
        self._placed[key] = range(len(self._messages), len(self._messages) + len(messages))
        self._messages += messages

    def _add_context(self, key: str, value: Any) -> None:
        items = _items(value)
        if not isinstance(value, str) and all(isinstance(item, Document | Passage | str) for item in items):
            self._listed[key] = range(len(self._documents), len(self._documents) + len(items))
            self._documents += items
        elif isinstance(value, str):
            self.formatted.append(key)
            self._place(key, [ChatMessage(content=value, role="tool")] if value.strip() else [])
        else:
            raise InputError(f"{key!r} must be a string, or a list of Documents or strings, not {_kinds(value)}.")

    def _documents_like(self, key: str, texts: Mapping[int, str]) -> Any:
        items = [_with_text(self._documents[at], texts[at]) for at in self._listed[key] if at in texts]
        if isinstance(self.fields[key], list | tuple):
            return items
        return items[0] if items else _with_text(self.fields[key], "")

    def _unlisted(self) -> range:
        return range(max((places.stop for places in self._listed.values()), default=0), len(self._documents))

    def _lost_in_formatting(self, kept: Mapping[int, str]) -> bool:
        """Whether a document must change that the app's formatting has altered, so that it cannot be found."""
        texts = {at: source_text(self._documents[at]) for at in self._unlisted()}
        changed = [text for at, text in texts.items() if at not in kept or kept[at] != text]
        return any(all(text not in self.fields[key] for key in self.formatted) for text in changed)


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _kinds(value: Any) -> str:
    return " and ".join(sorted({type(item).__name__ for item in _items(value)}))


def _holds(value: Any, seen: list[Any]) -> bool:
    if isinstance(value, str):
        return any(source_text(document) in value for document in seen if source_text(document).strip())
    return any(isinstance(item, Document | Passage) for item in _items(value))


def _is_chat(value: Any, named_so: bool) -> bool:
    if isinstance(value, str):
        return False
    return named_so or isinstance(value, PromptValue) or any(isinstance(item, BaseMessage) for item in _items(value))


def _messages(key: str, value: Any) -> list[BaseMessage]:
    if isinstance(value, PromptValue):
        return value.to_messages()
    try:
        return [message for item in _items(value) for message in _exchange(item)]
    except (ValueError, TypeError, NotImplementedError) as error:
        raise InputError(
            f"{key or 'The input'} must be a string or a list of messages, not {_kinds(value)}."
        ) from error


def _exchange(item: Any) -> list[BaseMessage]:
    """Older apps keep history as (question, answer) pairs."""
    try:
        return convert_to_messages([item])
    except ValueError:
        if not isinstance(item, tuple | list):
            raise
        return convert_to_messages(list(zip(("human", "ai"), item, strict=True)))


def _with_text(document: Document | Passage | str, text: str) -> Any:
    if isinstance(document, Document):
        return document if text == document.page_content else document.model_copy(update={"page_content": text})
    return text if isinstance(document, str) else Passage(text, document.metadata)
