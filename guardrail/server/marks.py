"""What a caller's marks on its documents count for."""

from guardrail.text.identity import RIGHTS_KEY, marked_rights
from guardrail.types import Passage


def vetted(documents: list[Passage]) -> list[Passage]:
    """A mark overrules the index, which no caller may. "restricted" counts as a notice, and other marks not at all."""
    safe = []
    for document in documents:
        metadata = {key: value for key, value in document.metadata.items() if key != RIGHTS_KEY}
        if marked_rights(document.metadata) == "restricted":
            metadata["rights"] = "restricted"
        safe.append(Passage(document.text, metadata))
    return safe
