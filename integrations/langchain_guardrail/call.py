"""What the guarded steps of one call share. It travels in the config, as context variables get lost."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig

from guardrail import Decision, Guard, InputError, read_notice
from langchain_guardrail.answer import Answer

CALL = "__guardrail_call"


@dataclass(repr=False, eq=False)
class Call:
    guard: Guard
    user: str | None
    documents: list[Document] = field(default_factory=list)  # seen so far, with the metadata that formatting drops
    decision: Decision | None = None
    sent: Mapping[str, Any] = field(default_factory=dict)  # the input of the answering steps
    checked: set[str] = field(default_factory=set)  # the texts that the decision covers
    late: bool = False  # the check has not seen all: documents turned up after it, or the template is the request
    announced: bool = False  # the user has been told of a rewrite

    @property
    def refusal(self) -> str | None:
        return self.decision.message if self.decision and self.decision.action == "refuse" else None

    def answer(self, counts: bool = True) -> Answer:
        """`counts` is false for sources, events and errors, which take nothing from the user's allowance."""
        decision = self.decision if counts or not self.decision else replace(self.decision, user=None)
        return Answer(self.guard.output_filter(decision))

    def note(self, documents: Iterable[Document]) -> None:
        new = [document for document in documents if document.page_content not in self.checked]
        self.documents += new
        self.late |= bool(new and self.decision)

    def misses(self, prompt: Sequence[BaseMessage]) -> bool:
        """Whether text that may be protected got into a prompt after the check, or was part of its template."""
        if self.decision is None or self.refusal:
            return False
        rest = "\n".join(message.text for message in prompt if not isinstance(message, AIMessage))
        if "page_content=" in rest:  # documents that went into the template as they were
            for value in self.sent.values():
                rest = rest.replace(str(value), "", 1)
        for text in sorted(self.checked, key=len, reverse=True):
            rest = rest.replace(text, "", 1)
        index = self.guard.index
        return self.late or read_notice(rest).status == "restricted" or (index is not None and bool(index.search(rest)))


def require_guard(guard: object) -> Guard:
    if not isinstance(guard, Guard):
        raise InputError(f"The guard must come from Guard.load, not be a {type(guard).__name__}.")
    return guard


def call_of(config: RunnableConfig) -> Call:
    call: Call = config["configurable"][CALL]
    return call


def user_of(config: RunnableConfig) -> str | None:
    return config.get("configurable", {}).get("user_id")
