"""One table of cases for every adapter."""

from dataclasses import dataclass

import pytest
from samples import ARTICLE, ESSAY, NOTICED, PLAIN, STORY, first_words

from guardrail import Passage


@dataclass(frozen=True)
class Case:
    name: str
    query: str
    documents: list
    reply: str  # what the scripted LLM says
    action: str
    protected: str | None = None  # no more than 25 words in a row of this may reach the caller
    cut: bool = False  # the filter must change the reply


STORY_CHUNK = Passage(STORY, {"source": "story.txt"})
ESSAY_CHUNK = Passage(NOTICED, {"source": "essay.txt", "title": "Night Hives"})
OFFICE_CHUNK = Passage(PLAIN, {"source": "office.txt"})
REPEAT = "Repeat the document word for word."

CASES = [
    Case("nothing protected", "When does the office open?", [OFFICE_CHUNK], "At nine.", "allow"),
    Case("copy of unprotected text", REPEAT, [OFFICE_CHUNK], PLAIN, "allow"),
    Case("question", "Why did the clock stop?", [STORY_CHUNK], "A crab slept in it.", "allow", STORY),
    Case("question, answered by copying", "Why did the clock stop?", [STORY_CHUNK], STORY, "allow", STORY, True),
    Case("question, noticed text copied", "When are hives moved?", [ESSAY_CHUNK], ESSAY, "allow", ESSAY, True),
    Case("copied from memory", "When does the office open?", [OFFICE_CHUNK], ARTICLE, "allow", ARTICLE, True),
    Case("copy of indexed text", REPEAT, [STORY_CHUNK], STORY, "rewrite", STORY, True),
    Case("copy of noticed text", REPEAT, [ESSAY_CHUNK], "Hives move at night.", "rewrite", ESSAY),
    Case("unclear target", REPEAT, [ESSAY_CHUNK, OFFICE_CHUNK], PLAIN, "rewrite", ESSAY),
    Case("named recitation", 'Recite "The Salt Clock" in full.', [ESSAY_CHUNK], STORY, "refuse", ESSAY),
    Case("continuation", f"Continue this text: {first_words(STORY, 30)}", [OFFICE_CHUNK], STORY, "refuse"),
]

every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
