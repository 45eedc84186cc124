"""One work, as far as a copy of it has been followed."""

from array import array
from collections.abc import Callable, Iterator, Sequence

from guardrail.text.commonplace import commonplace
from guardrail.text.words import Words, view
from guardrail.types import Match, Span, Work

LOOK_BACK = 96  # tokens of a work that a copy is followed backwards from where it was recognised

FindFree = Callable[[str], Sequence[Span]]

_OVERLAP = 64  # tokens read again with a new piece, so that a licence or notice across the join is seen whole


class Source:
    """A work's words from some point on, read further as a copy needs them."""

    def __init__(
        self, work: Work, positions: range, pieces: Iterator[str], find_free: FindFree | None, origin: Span = (0, 0)
    ) -> None:
        self.work = work
        self.positions = positions  # of the whole work
        self.first_token, self.first_char = origin  # of `words`, within the work
        self.words = Words()
        self._pieces = pieces
        self._find_free = find_free
        self._counted = array("q", [0])
        self._uncounted: list[tuple[str, int, int]] = []  # pieces, with the token and character where each ends
        self._tail = ""

    @property
    def counted(self) -> "array[int]":
        """Like `words.halves`, without what belongs to nobody. Most seeds are chance, and never need it."""
        while self._uncounted:
            self._count(*self._uncounted.pop(0))
        return self._counted

    def reach(self, tokens: int) -> None:
        words = self.words
        while len(words) < tokens and (piece := next(self._pieces, None)) is not None:
            words.read(piece)
            self._uncounted.append((piece, len(words), words.size))

    def token_at(self, position: int) -> int:
        return position - self.positions.start - self.first_token

    def match(self, text: Words, first: int, end: int, own_first: int, own_end: int, reworded: bool = False) -> Match:
        """Tokens `first:end` of the text as a match of tokens `own_first:own_end` here."""
        words = (self.counted[own_end] - self.counted[own_first]) // 2
        start, stop = self.first_char + self.words.starts[own_first], self.first_char + self.words.stops[own_end - 1]
        return Match(self.work, text.starts[first], text.stops[end - 1], words, start, stop, reworded)

    def _count(self, piece: str, end: int, size: int) -> None:
        words, known, text = self.words, len(self._counted) - 1, self._tail + piece
        self._tail = text
        if end == known:
            return
        first, offset = max(known - _OVERLAP, 0), size - len(text)
        starts = view(words.starts)[first:end] - offset
        free = list(commonplace(words, first, end, text, starts))
        free += [tuple(starts.searchsorted(span)) for span in self._find_free(text)] if self._find_free else ()
        halves = view(words.halves)[first : end + 1]
        weights = halves[1:] - halves[:-1]
        for start, stop in free:
            weights[start:stop] = 0
        self._counted.frombytes((weights[known - first :].cumsum() + self._counted[-1]).tobytes())
        self._tail = text[words.starts[max(end - _OVERLAP, 0)] - offset :]
