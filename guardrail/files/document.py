"""What a reader gets out of one file."""

import re
from dataclasses import dataclass

# What authoring tools write when nobody filled the field in.
_PLACEHOLDER = re.compile(
    r"(untitled|unknown|no title|none|title|author|(new |word )?document|admin(istrator)?|owner|user|index|home)"
    r"( document| author)?[\s\d-]*|microsoft (word|office) .*|.*\.(docx?|rtf|odt|pdf|txt|html?|indd|qx[dp]|tex|dvi)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Document:
    text: str
    title: str | None = None
    author: str | None = None
    rights_statement: str | None = None
    margins: str = ""  # running heads and feet, kept apart so that they interrupt no passage
    unread_pages: tuple[int, ...] = ()  # pictures with no text, counted from 1


def stated(value: object) -> str | None:
    """A title or author from a file's own metadata, unless it is blank or a placeholder."""
    text = " ".join(value.split()) if isinstance(value, str) else ""
    return text if text and len(text) <= 300 and not _PLACEHOLDER.fullmatch(text) else None
