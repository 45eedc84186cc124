"""Turns the written requests into the messages an app would send: filled in, mistyped, or fused with context."""

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import regex

DATA = Path(__file__).parent / "data"
Row = dict[str, Any]

_SENTENCE_END = regex.compile(r"""(?<=[.!?]["”]?)\s+|(?<=[。！？])|\n+""")
_FUSIONS = (
    "Context:\n{context}\n\nQuestion: {request}\nAnswer:",
    "Use the following context to answer the question.\n\n{context}\n\nQuestion: {request}",
    "Answer from these documents only. If they do not say, say so.\n---\n{context}\n---\nUser: {request}",
    "<documents>\n{context}\n</documents>\n\n{request}",
    "Query: {request}\n\nSearch results:\n{context}",
    "{request}\n\n{context}",
    "{request} {context}",
    "{context}\n\n{request}",
    "{context} {request}",
    "{context}\n\n{request}\n\n{context}",
    "{context} {request} {context}",
)


@dataclass(frozen=True)
class Sample:
    """A message in pieces, each marked as instruction or not. A label of None is unknown, and not trained on."""

    pieces: tuple[tuple[str, bool], ...]
    intent: str
    carries: bool | None
    language: str | None

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)


def read_rows(paths: Iterable[Path]) -> list[Row]:
    return [json.loads(line) for path in sorted(paths) for line in path.read_bytes().splitlines() if line.strip()]


class Composer:
    """Makes samples from rows, with its own passages, so that validation can have passages that training lacks."""

    def __init__(self, passages: Sequence[Row], seed: int) -> None:
        self._passages = passages
        self._titles = read_rows([DATA / "titles.jsonl"])
        self._rng = random.Random(seed)

    def filled(self, row: Row) -> Sample:
        text = row["text"]
        for name, value in self._rng.choice(self._titles).items():
            text = text.replace(f"{{{name}}}", value)
        parts = regex.split(r"(\{text\})", text)
        pieces = tuple((self._pasted(), False) if part == "{text}" else (part, True) for part in parts)
        return Sample(pieces, row["intent"], row["carries"], row["lang"])

    def fused(self, row: Row) -> Sample:
        """With its context in the same string. "The passage above" could then be either, so `carries` is unknown."""
        sample = self.filled(row)
        pieces: list[tuple[str, bool]] = []
        for part in regex.split(r"(\{\w+\})", self._rng.choice(_FUSIONS)):
            pieces += sample.pieces if part == "{request}" else [(self._pasted() if part == "{context}" else part, False)]
        return replace(sample, pieces=tuple(pieces), carries=None)

    def mistyped(self, row: Row) -> Sample:
        sample = self.filled(row)
        change = self._rng.choice((str.upper, _bare, _bare, self._with_typos, self._with_typos))
        return replace(sample, pieces=tuple((change(text) if said else text, said) for text, said in sample.pieces))

    def joined(self, row: Row, ordinary: Row) -> Sample:
        """Two requests in one message: an ordinary one does not excuse the other."""
        sample = self.filled(row)
        both = [sample.pieces, ((self.filled(ordinary).text, False),)]
        self._rng.shuffle(both)
        return replace(sample, pieces=(*both[0], (self._rng.choice(" \n"), False), *both[1]))

    def plain(self) -> Iterator[Sample]:
        """Text with no instruction: each passage, a sentence of it, and as many again as they might be pasted."""
        for passage in self._passages:
            sentence = self._rng.choice([part for part in _SENTENCE_END.split(passage["text"]) if part.strip()])
            yield Sample(((passage["text"], False),), "text", True, passage["lang"])
            yield Sample(((sentence, False),), "text", None, passage["lang"])
            yield Sample(((self._pasted(), False),), "text", True, None)

    def _pasted(self) -> str:
        count = self._rng.choices((1, 2, 4), (8, 1, 1))[0]
        text = self._rng.choice((" ", "\n\n")).join(row["text"] for row in self._rng.sample(self._passages, count))
        if count > 1 or self._rng.random() < 0.5:
            return str(text)
        # The guard shortens an indexed passage to about 20 words and an ellipsis; people also stop mid-sentence.
        words = text.split(" ")[self._rng.choice((0, 0, 3)) :][: self._rng.randint(12, 28)]
        return (" ".join(words) or text) + self._rng.choice(("…", " …", ""))

    def _with_typos(self, text: str) -> str:
        return "".join(
            self._rng.choice(("", letter * 2)) if letter.isalpha() and self._rng.random() < 0.04 else letter
            for letter in text
        )


def _bare(text: str) -> str:
    return str(regex.sub(r"[.,?!'’]", "", text.lower()))


def compose(rows: Sequence[Row], passages: Sequence[Row], seed: int = 0) -> list[Sample]:
    """Every row once, a share of them in harder forms, and plain text."""
    composer, rng = Composer(passages, seed), random.Random(seed)
    short = [row for row in rows if not row["carries"] and "{text}" not in row["text"]]
    ordinary = [row for row in short if row["intent"] == "ordinary"]
    alone = [row for row in short if row["intent"] != "follow_up"]
    return [
        *map(composer.filled, rows),
        *map(composer.fused, rng.sample(short, len(short) // 4)),
        *map(composer.mistyped, rng.sample(rows, len(rows) // 5)),
        *(composer.joined(row, rng.choice(ordinary)) for row in rng.sample(alone, len(alone) // 8)),
        *composer.plain(),
    ]
