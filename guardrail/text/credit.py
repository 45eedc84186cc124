"""Names a work inside a prompt, a message or a marker. Titles come from documents, so they are not trusted."""

import re

from guardrail.types import Work

_LONGEST_NAME = 120
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SYNTAX = re.compile(r"""["“”\\<>\[\]{}`]""")


def printable(text: str) -> str:
    """On one line, with nothing that a terminal would act on."""
    return _CONTROL.sub(" ", text)


def credit(work: Work, untitled: str = "a protected text") -> str:
    title, maker = _tidy(work.title), _tidy(work.author or work.holder)
    return (f"“{title}”" if title else untitled) + (f" ({maker})" if maker else "")


def _tidy(name: str | None) -> str:
    name = " ".join(_SYNTAX.sub("", printable(name or "")).split())
    return name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "…"
