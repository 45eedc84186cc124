"""The fixed texts, in the user's language. In each, `{work}` stands for the titles and their authors."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from guardrail.policy import Policy
from guardrail.text.credit import credit
from guardrail.types import Work

_MOST_NAMED = 3
_LEAST_RECOGNISED = 12  # characters; shorter pieces of a message turn up in ordinary answers


@dataclass(frozen=True)
class Wording:
    untitled: str
    summary: str  # for the LLM, in place of the request
    earlier: str  # for the LLM, in place of a stopped request in the history
    rewritten: str
    removed: str
    refused: str
    spent: str
    marker: str

    def fill(self, template: str, works: Sequence[Work]) -> str:
        names = list(dict.fromkeys(credit(work, self.untitled) for work in works)) or [self.untitled]
        return template.replace("{work}", ", ".join(names[:_MOST_NAMED]) + (", …" if names[_MOST_NAMED:] else ""))


class Wordings:
    """Every language's texts, with those that the policy sets in place of ours."""

    def __init__(self, policy: Policy) -> None:
        given = {
            "summary": policy.rewrite_template,
            "rewritten": policy.rewrite_message,
            "removed": policy.rewrite_message,
            "refused": policy.refusal_message,
            "spent": policy.refusal_message,
            "marker": policy.marker,
        }
        changes = {name: text for name, text in given.items() if text}
        self._by_language = {language: replace(ours, **changes) for language, ours in shipped().items()}
        pieces = {
            max(message.split("{work}"), key=len).strip()
            for wording in self._by_language.values()
            for message in (wording.rewritten, wording.removed, wording.refused, wording.spent)
        }
        self._pieces = [piece for piece in pieces if len(piece) >= _LEAST_RECOGNISED]

    def __getitem__(self, language: str) -> Wording:
        return self._by_language[language]

    def told_in(self, answer: str) -> bool:
        """Whether an earlier answer shows that the guard stepped in."""
        return any(piece in answer for piece in self._pieces)


@cache
def shipped() -> dict[str, Wording]:
    tables = tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))
    return {language: Wording(**texts) for language, texts in tables.items()}
