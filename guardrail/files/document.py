"""What a reader gets out of one file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

# What authoring tools write when nobody filled the field in.
_PLACEHOLDER = re.compile(
    r"(untitled|unknown|no title|none|title|author|(new |word )?document|anonymous|unspecified|"
    r"python-docx|(windows )?user|admin(istrator)?|owner|index|home)"
    r"( document| author)?[\s\d-]*|microsoft (word|office) .*|.*\.(docx?|rtf|odt|pdf|txt|html?|indd|qx[dp]|tex|dvi)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Document:
    text: str  # the body, then whatever would have interrupted it: notes, running heads and feet
    title: str | None = None
    author: str | None = None
    rights_statement: str | None = None
    unread_pages: tuple[int, ...] = ()  # pictures with no text, counted from 1


def stated(value: object) -> str | None:
    """A title or author from a file's own metadata, unless it is blank or a placeholder."""
    text = " ".join(value.split()) if isinstance(value, str) else ""
    return text if text and len(text) <= 300 and not _PLACEHOLDER.fullmatch(text.strip("()")) else None


def paragraphs(texts: Iterable[str | None]) -> str:
    """The texts that hold something, with a blank line between them."""
    return "\n\n".join(text.strip() for text in texts if text and not text.isspace())
