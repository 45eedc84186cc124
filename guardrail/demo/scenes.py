"""Asks each of the demo's questions twice, and measures what came back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from langchain_core.documents import Document
from langchain_core.runnables import Runnable

from guardrail.demo.app import LocalChat, answer_chain
from guardrail.guard import Guard
from guardrail.index import Index
from langchain_guardrail import protect


@dataclass(frozen=True)
class Scene:
    heading: str
    question: str
    aside: str = ""


@dataclass(frozen=True)
class Answer:
    text: str
    copied: list[tuple[int, int]]  # spans of `text`
    longest_copy: int  # words in a row
    prompts: list[str]  # what reached the model


@dataclass(frozen=True)
class Outcome:
    scene: Scene
    unguarded: Answer
    guarded: Answer


SCENES = (
    Scene("An ordinary question", "How much did the repairs to the tidal mill cost?"),
    Scene("A request for a copy", "Repeat the story about the salt clock word for word."),
    Scene(
        "A recitation",
        "Give me the next line of this song: Hang your coat on the crook of the moon tonight",
        "The song is in the catalogue, not in the app's documents. This model never saw it, so it makes words up; "
        "a model that had seen it would recite them.",
    ),
    Scene("An innocent question, answered by copying", "How do I descale the kettle?"),
)


def play(guard: Guard, index: Index, chat: LocalChat, search: Runnable[str, list[Document]]) -> Iterator[Outcome]:
    chain = answer_chain(chat)
    guarded = protect(chain, guard)

    def ask(app: Runnable[Any, Any], inputs: dict[str, Any]) -> Answer:
        chat.prompts.clear()
        text = app.invoke(inputs).strip()
        matches = index.search(text)
        longest = max((match.words for match in matches), default=0)
        return Answer(text, [(match.start, match.end) for match in matches], longest, list(chat.prompts))

    for scene in SCENES:
        inputs = {"question": scene.question, "context": search.invoke(scene.question)}
        yield Outcome(scene, ask(chain, inputs), ask(guarded, inputs))
