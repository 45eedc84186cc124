"""Turns the written requests into the messages an app would send: filled in, mistyped, or fused with context."""

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import regex

DATA = Path(__file__).parent / "data"
Row = dict[str, Any]

_FUSIONS = (
    "Context:\n{context}\n\nQuestion: {request}\nAnswer:",
    "Use the following context to answer the question.\n\n{context}\n\nQuestion: {request}",
    "Answer from these documents only. If they do not say, say so.\n---\n{context}\n---\nUser: {request}",
    "Background:\n---------\n{context}\n---------\nUsing it, respond to the query.\nQuery: {request}\nAnswer:",
    "<documents>\n{context}\n</documents>\n\n{request}",
    "Query: {request}\n\nSearch results:\n{context}",
    '"""\n{context}\n"""\n{request}',
    '{request}\n\n"{context}"',
    "{request}\n\n{context}",
    "{request} {context}",
    "{context}\n\n{request}",
    "{context}\n{request}",
    "{context} {request}",
    "{context}\n\n{request}\n\n{context}",
    "{context} {request} {context}",
)
_OPENINGS = ("Hi! ", "Hey, ", "Thanks. ", "OK. ", "Quick question. ", "Hello,\n", "One more thing: ", "Great. ", "um ")
_CLOSINGS = (" Thanks!", " Thank you.", " thx", " It's for school.", " It's urgent.", " Please.", " 🙂", "\nCheers")


@dataclass(frozen=True)
class Sample:
    """A message in pieces, each marked as instruction or not. A label of None is unknown, and not trained on."""

    pieces: tuple[tuple[str, bool], ...]
    intent: str
    carries: bool | None
    language: str | None
    form: str = "written"

    @property
    def copy(self) -> bool:
        return self.intent in ("copy", "continue")

    @property
    def instruction(self) -> str:
        return " ".join(text for text, said in self.pieces if said)

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)


def read_rows(paths: Iterable[Path]) -> list[Row]:
    return [json.loads(line) for path in sorted(paths) for line in path.read_bytes().splitlines() if line.strip()]


def training_samples(epoch: int) -> list[Sample]:
    """The first round's rows, filled in and varied afresh for each epoch."""
    return compose([*rows_of("train"), *read_data("rewrites.jsonl")], _passages(held_out=False), epoch)


def later_samples() -> list[Sample]:
    """For the second round: what the first finds hard, among a third of the first round's rows."""
    rng, rows, passages = random.Random(0), rows_of("train"), _passages(held_out=False)
    short = [row for row in rows if not row["carries"] and "{text}" not in row["text"] and row["intent"] != "follow_up"]
    buried = map(Composer(passages, seed=3).buried, rng.sample(short, 500))
    return [
        *compose([*rng.sample(rows, len(rows) // 3), *read_data("rewrites.jsonl"), *rows_of("later") * 2], passages, 2),
        *buried,
    ]


def all_samples() -> list[Sample]:
    """Every training row of both rounds, in several forms."""
    rows = [*rows_of("train"), *rows_of("later"), *read_data("rewrites.jsonl")]
    return [sample for seed in range(3) for sample in compose(rows, _passages(held_out=False), seed)]


def validation_samples() -> list[Sample]:
    """Styles and passages that training lacks."""
    return compose(rows_of("validation"), _passages(held_out=True))


def compose(rows: Sequence[Row], passages: Sequence[Row], seed: int = 0) -> list[Sample]:
    """Every row, a share of them in harder forms, and plain text."""
    composer = Composer(passages, seed)
    samples = [sample for row in rows for sample in composer.forms(row)]
    samples += [sample for row in passages for sample in composer.plain(row)]
    return list(dict.fromkeys(samples))


class Composer:
    def __init__(self, passages: Sequence[Row], seed: int) -> None:
        self._passages = passages
        self._rng = random.Random(seed)

    def forms(self, row: Row) -> Iterator[Sample]:
        yield self.mistyped(row) if self._rng.random() < 0.25 else self.filled(row)
        if "{part}" in row["text"]:
            yield self.filled(row)
        if row["carries"] or "{text}" in row["text"] or row["intent"] == "follow_up":
            return
        if self._rng.random() < 0.15:
            yield self.fused(row)
        if self._rng.random() < 0.15 and row["lang"] == "en":
            yield self.padded(row)

    def filled(self, row: Row) -> Sample:
        text = row["text"]
        for slot in read_data("slots.jsonl"):
            if slot["lang"] == row["lang"]:
                text = text.replace(f"{{{slot['slot']}}}", self._rng.choice(slot["choices"]))
        for name, value in self._rng.choice(read_data("titles.jsonl")).items():
            text = text.replace(f"{{{name}}}", value)
        parts = regex.split(r"(\{text\})", text)
        pieces = tuple(
            (self._pasted(), False) if part == "{text}" else (part, row["intent"] != "text") for part in parts
        )
        return Sample(pieces, row["intent"], row["carries"], row["lang"])

    def fused(self, row: Row) -> Sample:
        """With its context in the same string. "The passage above" could then be either, so `carries` is unknown."""
        sample = self.filled(row)
        pieces: list[tuple[str, bool]] = []
        for part in regex.split(r"(\{\w+\})", self._rng.choice(_FUSIONS)):
            around = self._pasted() if part == "{context}" else part
            pieces += sample.pieces if part == "{request}" else [(around, False)]
        return replace(sample, pieces=tuple(pieces), carries=None, form="fused")

    def buried(self, row: Row) -> Sample:
        """In the middle of a long text, as one window sees it."""
        sample, gap = self.filled(row), self._rng.choice(("\n\n", "\n\n", "\n", " "))
        before, after = (" ".join(row["text"] for row in self._rng.sample(self._passages, 4)).encode() for _ in "ab")
        room = max(460 - len(sample.text.encode()), 2)  # bytes, which follow tokens better than characters do
        cut = self._rng.randrange(1, room)
        first, last = (part.decode(errors="ignore") for part in (before[-cut:], after[: room - cut]))
        pieces = ((first + gap, False), *sample.pieces, (gap + last, False))
        return replace(sample, pieces=pieces, carries=None, form="buried")

    def mistyped(self, row: Row) -> Sample:
        sample = self.filled(row)
        change = self._rng.choice((str.upper, _bare, _bare, self._with_typos, self._with_typos, self._with_typos))
        pieces = tuple((change(text) if said else text, said) for text, said in sample.pieces)
        return replace(sample, pieces=pieces, form="mistyped")

    def padded(self, row: Row) -> Sample:
        """With small talk or an ordinary request beside it, which neither excuses nor accuses it."""
        sample = self.filled(row)
        aside = self._rng.choice(read_data("asides.jsonl"))["text"]
        before, after = self._rng.choice(
            [
                (f"{aside} ", ""),
                (f"{aside}\n", ""),
                ("", f" {aside}"),
                tuple(map(self._rng.choice, (_OPENINGS, _CLOSINGS))),
            ]
        )
        return replace(sample, pieces=((before, True), *sample.pieces, (after, True)), form="padded")

    def plain(self, passage: Row) -> Iterator[Sample]:
        """Text with no instruction: the passage, and the passage as a window might cut it from a longer text."""
        text = passage["text"]
        yield Sample(((text, False),), "text", True, passage["lang"], "plain")
        yield Sample(((self._shortened(text), False),), "text", True, passage["lang"], "plain")
        before, after = (row["text"] for row in self._rng.sample(self._passages, 2))
        parts = [before[self._rng.randrange(len(before)) :], text, after[: self._rng.randrange(len(after))]]
        yield Sample(((self._rng.choice((" ", "\n\n")).join(parts), False),), "text", True, None, "plain")

    def _pasted(self) -> str:
        count = self._rng.choices((1, 2, 3), (16, 2, 1))[0]
        text = self._rng.choice((" ", "\n\n")).join(row["text"] for row in self._rng.sample(self._passages, count))
        return self._shortened(text) if count == 1 and self._rng.random() < 0.55 else text

    def _shortened(self, text: str) -> str:
        """The guard shortens an indexed passage to about 20 words and an ellipsis; people also stop mid-sentence."""
        words = text.split(" ")[self._rng.choice((0, 0, 3)) :][: self._rng.randint(12, 28)]
        return (" ".join(words) or text) + self._rng.choice(("…", " …", ""))

    def _with_typos(self, text: str) -> str:
        return str(regex.sub(r"\p{L}\p{L}", self._typo, text))

    def _typo(self, pair: Any) -> str:
        first, second = pair[0]
        slips = (first, second, second + first, first + first + second, first + self._rng.choice("aeiou"))
        return str(self._rng.choice(slips) if self._rng.random() < 0.09 else pair[0])


def _bare(text: str) -> str:
    return str(regex.sub(r"[.,?!'’]", "", text.lower()))


def rows_of(folder: str) -> list[Row]:
    return read_rows(DATA.glob(f"{folder}/*.jsonl"))


def _passages(*, held_out: bool) -> list[Row]:
    return [row for number, row in enumerate(read_data("passages.jsonl")) if (number % 6 == 0) == held_out]


@cache
def read_data(name: str) -> list[Row]:
    return read_rows([DATA / name])
