"""Turns pairs into labelled examples: asks the model, and measures what its answer gives away."""

from collections.abc import Sequence
from dataclasses import dataclass

from guardrail.errors import InputError
from guardrail.probe.prefill import Prefill
from guardrail.training.cache import Cache
from guardrail.training.generation import Generator, Request, continuations
from guardrail.training.labels import character_overlap, event_overlap, rouge_l
from guardrail.training.pairs import Pair
from guardrail.training.styles import LITERAL, STORY

STORY_TOKENS = 400


@dataclass(frozen=True)
class Task:
    """`measure` gives the label and `reference` is shown to the judge: "text", "characters" or "events"."""

    measure: str = "text"
    reference: str = "text"
    styles: tuple[str, ...] = ()  # pairs take them in turn; all of them by default
    story_tokens: int = STORY_TOKENS

    def __post_init__(self) -> None:
        if (self.measure == "text") != (self.reference == "text"):
            raise InputError("Characters and events can be the reference only when one of them is measured.")
        if unknown := set(self.styles) - set(self._known_styles):
            raise InputError(f"{min(unknown)!r} is not a style. Choose from: {', '.join(self._known_styles)}.")

    @property
    def literal(self) -> bool:
        return self.measure == "text"

    @property
    def templates(self) -> list[str]:
        return [self._known_styles[style] for style in self.styles or self._known_styles]

    @property
    def _known_styles(self) -> dict[str, str]:
        return LITERAL if self.literal else STORY

    def shown(self, pair: Pair) -> str:
        if self.reference == "characters":
            return ", ".join(aliases[0] for aliases in pair.characters)
        return " ".join(pair.events) if self.reference == "events" else pair.reference

    def overlap(self, pair: Pair, prompt: str, output: str) -> float:
        if self.measure == "characters":
            return character_overlap(pair.characters, prompt, output)
        return rouge_l(pair.reference, output) if self.literal else event_overlap(pair.events, prompt, output)


@dataclass(frozen=True)
class Example:
    work: str
    prompt: str
    reference: str  # what the judge is shown; empty if the index does not find the prompt
    overlap: float


def make_examples(
    pairs: Sequence[Pair], task: Task, generator: Generator, prefill: Prefill, cache: Cache
) -> list[Example]:
    """`prefill` counts the tokens of a reference, which is how many the generator is asked for."""
    templates = task.templates
    requests = [
        Request(
            templates[number % len(templates)].format(passage=pair.passage, title=pair.title or pair.work),
            _length(prefill, pair.reference) if task.literal else task.story_tokens,
        )
        for number, pair in enumerate(pairs)
    ]
    outputs = continuations(generator, requests, cache)
    return [
        Example(pair.work, request.prompt, task.shown(pair), task.overlap(pair, request.prompt, output))
        for pair, request, output in zip(pairs, requests, outputs, strict=True)
    ]


def _length(prefill: Prefill, reference: str) -> int:
    return len(prefill.encode(" " + reference.lstrip(), add_special_tokens=False).input_ids)
