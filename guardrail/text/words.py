"""Normalised text that can grow at its end."""

from array import array
from typing import Self

import numpy as np

from guardrail.text import markup
from guardrail.text.letters import CLASSES
from guardrail.text.split import Ints, split, split_short

_SHORT = 200  # characters; NumPy is quicker above this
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
        return len(self.starts)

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
        mirror.bounds = array("q", (self.bounds[end] - view(self.bounds)[first : end + 1][::-1]).tobytes())
        mirror.halves = array("q", (self.halves[end] - view(self.halves)[first : end + 1][::-1]).tobytes())
        return mirror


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
        if len(self._pending) < 2 * self._unsettled > 2 * _SHORT and " " not in chunk:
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


def _settled_length(masked: str) -> int:
    """Where the last token, if it may still grow, begins."""
    tail = masked[masked.rfind(" ") + 1 :].translate(CLASSES)
    last_gap, last_unspaced = tail.rfind("G"), tail.rfind("U")
    return len(masked) - len(tail) + max(last_gap + 1, last_unspaced)
