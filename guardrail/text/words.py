"""Normalised text that can grow at its end."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import Self

import numpy as np

from guardrail.text import markup
from guardrail.text.letters import CLASSES
from guardrail.text.split import Ints, split, split_short

_SHORT = 100  # characters; NumPy is quicker above this
_ENDLESS = 400  # characters without a space
_PIECE = 1 << 16  # characters normalised at once: fits the processor's cache and bounds working memory


class Words:
    """Token `i` is `letters[bounds[i]:bounds[i + 1]]` and stands at `starts[i]:stops[i]` in the original.

    Letters are stored with nothing between them, so texts compare equal however they are spaced.
    `halves[i]` is the weight of the tokens before `i`, in half words.
    """

    __slots__ = ("bounds", "halves", "letters", "size", "starts", "stops")

    def __init__(self) -> None:
        self.letters = bytearray()
        self.bounds = array("q", [0])
        self.halves = array("q", [0])
        self.starts = array("q")
        self.stops = array("q")
        self.size = 0  # characters read

    @classmethod
    def of(cls, text: str) -> Self:
        words = cls()
        words.read(text)
        return words

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def count(self) -> int:
        return self.halves[-1] // 2

    def token(self, index: int) -> bytes:
        return bytes(self.letters[self.bounds[index] : self.bounds[index + 1]])

    def tokens(self) -> list[bytes]:
        return [self.token(index) for index in range(len(self))]

    def read(self, text: str) -> None:
        """Appends a text that starts and ends between words."""
        if len(text) <= _PIECE:
            self.append_masked(markup.mask(text))
            return
        stream = WordStream(self)
        for start in range(0, len(text), _PIECE):
            stream.feed(text[start : start + _PIECE])
        stream.flush()

    def append_masked(self, text: str) -> None:
        short = split_short(text) if len(text) < _SHORT else None
        if short is None:
            self._append_long(text)
        for letters, halves, start, stop in short or ():
            self.letters += letters
            self.bounds.append(len(self.letters))
            self.halves.append(self.halves[-1] + halves)
            self.starts.append(self.size + start)
            self.stops.append(self.size + stop)
        self.size += len(text)

    def _append_long(self, text: str) -> None:
        tokens = split(text)
        self.bounds.frombytes((tokens.ends + len(self.letters)).tobytes())
        self.halves.frombytes((tokens.halves.cumsum() + self.halves[-1]).tobytes())
        self.starts.frombytes((tokens.starts + self.size).tobytes())
        self.stops.frombytes((tokens.stops + self.size).tobytes())
        self.letters += tokens.letters

    def mirrored(self, first: int, end: int) -> "Words":
        """Those tokens back to front, without offsets, for following a copy backwards."""
        mirror = Words()
        mirror.letters = self.letters[self.bounds[first] : self.bounds[end]][::-1]
        mirror.bounds = _stored(self.bounds[end] - view(self.bounds)[first : end + 1][::-1])
        mirror.halves = _stored(self.halves[end] - view(self.halves)[first : end + 1][::-1])
        return mirror


class JoinedWords:
    """Several texts normalised in one go. Text `i` is tokens `edges[i]:edges[i + 1]` of `words`."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.words = Words()
        self.words.append_masked(" ".join(map(markup.mask, texts)))
        self._offsets = [0, *accumulate(len(text) + 1 for text in texts)]
        self.edges = [bisect_left(self.words.starts, offset) for offset in self._offsets]

    def origins(self) -> Ints:
        """For each token, the first token of its text."""
        edges = np.array(self.edges)
        return edges[:-1].repeat(edges[1:] - edges[:-1])

    def part(self, number: int) -> Words:
        """What `Words.of` gives for that text."""
        whole, part = self.words, Words()
        (first, end), (offset, following) = self.edges[number : number + 2], self._offsets[number : number + 2]
        part.letters = whole.letters[whole.bounds[first] : whole.bounds[end]]
        part.bounds = _stored(view(whole.bounds)[first : end + 1] - whole.bounds[first])
        part.halves = _stored(view(whole.halves)[first : end + 1] - whole.halves[first])
        part.starts = _stored(view(whole.starts)[first:end] - offset)
        part.stops = _stored(view(whole.stops)[first:end] - offset)
        part.size = following - offset - 1
        return part


class WordStream:
    """Turns chunks into the same `Words` wherever they were cut, by keeping the unfinished word back."""

    def __init__(self, words: Words) -> None:
        self._words = words
        self._pending = ""
        self._unsettled = 0

    @property
    def pending(self) -> str:
        """What has been fed and is not yet among the words."""
        return self._pending

    def feed(self, chunk: str) -> None:
        self._pending += chunk
        # One endless word would otherwise be read again for every chunk.
        if len(self._pending) < 2 * self._unsettled > _ENDLESS and " " not in chunk:
            return
        masked = markup.mask(self._pending, growing=True)
        settled = _settled_length(masked)
        if settled:
            self._words.append_masked(masked[:settled])
            self._pending = self._pending[settled:]
        self._unsettled = len(self._pending)

    def flush(self) -> None:
        self._words.append_masked(markup.mask(self._pending))
        self._pending = ""


def view(numbers: "array[int]") -> Ints:
    """The array as NumPy sees it. It cannot grow while the view lives."""
    return np.frombuffer(numbers, np.int64)


def _stored(numbers: Ints) -> "array[int]":
    return array("q", numbers.tobytes())


def _settled_length(masked: str) -> int:
    """Where the last token, if it may still grow, begins."""
    tail = masked[masked.rfind(" ") + 1 :].translate(CLASSES)
    last_gap, last_unspaced = tail.rfind("G"), tail.rfind("U")
    return len(masked) - len(tail) + max(last_gap + 1, last_unspaced)
