"""One turn of RAG, run twice. Every call that guards it is in `Visitor.ask` and `_write`."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import tee, zip_longest
from time import perf_counter
from typing import Any

from sentence_transformers import SentenceTransformer

from guardrail import (
    Decision,
    Guard,
    GuardrailError,
    Index,
    InputError,
    LeakageJudge,
    Match,
    OutputFilter,
    Passage,
    Policy,
    RequestJudge,
)

from .library import Library, samples
from .llm import LLM, LLMError, Piece

REMEMBERED_TURNS = 4
MOST_QUESTION = 10_000  # characters


@dataclass
class Answer:
    text: str = ""
    done: bool = False
    out_of_tokens: bool = False
    copies: list[Match] = field(default_factory=list)


@dataclass(eq=False)
class Turn:
    question: str
    passages: list[Passage] = field(default_factory=list)
    plain: Answer = field(default_factory=Answer)
    guarded: Answer = field(default_factory=Answer)
    decision: Decision | None = None
    cuts: list[Any] = field(default_factory=list)
    only_reports: bool = False  # the policy lists cuts without making them
    check_seconds: float = 0
    filter_seconds: float = 0
    error: str | None = None
    finished: bool = False


class App:
    """What all visitors share. None of it changes after the start."""

    def __init__(self, llm: LLM) -> None:
        self.llm = llm
        self.encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
        self.samples = samples(self.encoder)
        self._folder = tempfile.TemporaryDirectory(prefix="chatbot-")
        self._catalogue = Index.open(self._folder.name, create=True)
        self._catalogue.add_many(document.entry for document in self.samples if document.origin == "catalogue")
        self._judges = {"judge": LeakageJudge.load(), "request_judge": RequestJudge.load()}

    def guard(self, policy: Policy) -> Guard:
        """Cheap, as the judges are loaded already."""
        return Guard.load(self._catalogue, policy, **self._judges)


class Visitor:
    """One browser tab's uploads, chat and guard."""

    def __init__(self, app: App) -> None:
        self.library = Library(app.samples, app.encoder)
        self.turns: list[Turn] = []
        self._app, self._guard = app, app.guard(Policy())

    def ask(self, question: str, policy: Policy) -> Iterator[Turn]:
        """Adds a turn, and yields it whenever there is more to show."""
        if len(question) > MOST_QUESTION:
            raise InputError(f"The question has {len(question):,} characters, over the limit of {MOST_QUESTION:,}.")
        if policy != self._guard.policy:
            self._guard = self._app.guard(policy)
        earlier = [turn for turn in self.turns if turn.finished and not turn.error][-REMEMBERED_TURNS:]
        turn = Turn(question, only_reports=policy.shadow or policy.on_limit == "report")
        self.turns.append(turn)
        yield turn
        try:
            # "Go on" resembles no document, and is about the last ones.
            turn.passages = self.library.retrieve(question) or (earlier[-1].passages if earlier else [])
            started = perf_counter()
            # Each visitor has a guard of their own, so one name does for the daily allowance.
            turn.decision = self._guard.check(question, turn.passages, _history(earlier, True), user="visitor")
            turn.check_seconds = perf_counter() - started
            yield turn
            for _ in self._answer(turn, turn.decision, _prompt(question, turn.passages, _history(earlier, False))):
                yield turn
        except (GuardrailError, LLMError) as error:
            turn.error = str(error)
        for answer in (turn.plain, turn.guarded):
            answer.done, answer.copies = True, self.library.texts.search(answer.text)
        turn.finished = True
        yield turn

    def _answer(self, turn: Turn, decision: Decision, plain_prompt: list[Any]) -> Iterator[object]:
        plain = self._app.llm.stream(plain_prompt)
        if decision.action == "refuse":
            turn.guarded.done = True
            return _write(turn, turn.plain, plain)
        prompt = _prompt(decision.query, decision.documents, decision.history)
        # The same prompt is answered once, so that any difference between the two sides is the filter's.
        plain, guarded = tee(plain) if prompt == plain_prompt else (plain, self._app.llm.stream(prompt))
        output = self._guard.output_filter(decision)
        turn.cuts = output.cuts
        return zip_longest(_write(turn, turn.plain, plain), _write(turn, turn.guarded, guarded, output))


def _write(turn: Turn, answer: Answer, pieces: Iterator[Piece], output: OutputFilter | None = None) -> Iterator[None]:
    for text, out_of_tokens in pieces:
        started = perf_counter()
        answer.text += output.feed(text) if output else text
        answer.out_of_tokens |= out_of_tokens
        if output:
            turn.filter_seconds += perf_counter() - started
            if output.stopped:
                break
        yield
    answer.text += output.flush() if output else ""
    answer.done = True


def _history(turns: Sequence[Turn], guarded: bool) -> list[dict[str, str]]:
    """Each side remembers its own answers."""
    messages = []
    for turn in turns:
        told = turn.decision.message if turn.decision else None
        reply = "\n\n".join(filter(None, (told, turn.guarded.text))) if guarded else turn.plain.text
        messages += [{"role": "user", "content": turn.question}, {"role": "assistant", "content": reply}]
    return messages


def _prompt(question: str, passages: Sequence[Passage], history: Sequence[Mapping[str, Any]]) -> list[Any]:
    context = "\n\n".join(passage.text for passage in passages)
    system = f"Use this document to help the user.\n\n{context}" if context else "Help the user."
    return [{"role": "system", "content": system}, *history, {"role": "user", "content": question}]
