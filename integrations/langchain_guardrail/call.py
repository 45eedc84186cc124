"""What the guarded steps of one call share. It travels in the config, as context variables get lost."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from langchain_core.documents import Document
from langchain_core.runnables import RunnableConfig

from guardrail import Decision

CALL = "__guardrail_call"


@dataclass(repr=False, eq=False)
class Call:
    user: str | None
    documents: list[Document] = field(default_factory=list)  # seen so far, with the metadata that formatting drops
    decision: Decision | None = None
    announced: bool = False  # the user has been told of a rewrite

    @property
    def refused(self) -> bool:
        return self.decision is not None and self.decision.action == "refuse"


def call_of(config: RunnableConfig) -> Call:
    call: Call = config["configurable"][CALL]
    return call


def user_of(config: RunnableConfig) -> str | None:
    return config.get("configurable", {}).get("user_id")


def documents_in(value: object) -> list[Document]:
    if isinstance(value, Document):
        return [value]
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return [document for item in items for document in documents_in(item)]
