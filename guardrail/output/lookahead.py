"""Says, before a piece of text is added to an answer, whether the filter would then cut it.

The ledger alone gives that verdict, by reading the piece and taking it back. That is too slow for every likely token,
so two tests first clear the pieces that can neither start a copy nor take one further.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from guardrail.matching.probes import earliest_probed
from guardrail.matching.table import Wanted
from guardrail.output.ledger import Ledger
from guardrail.text import Words, WordStream, markup
from guardrail.text.grams import MOST_LETTERS, growing_hashes, joined_hashes
from guardrail.text.split import LONGEST_WORD, Ints

# Several tokens within both leave no room for a probed span to start after the first.
_MOST_TOKENS, _MOST_LETTERS = 4, 13
_COMPARED = 32  # letters at the end of a landing
_REMEMBERED = 1 << 16


class _Piece(NamedTuple):
    glued: int  # letters that it may add to the word before it
    ends: tuple[bytes, ...]  # its letters up to the end of each token
    hashes: tuple[int, ...]  # of those


_TOO_LONG = _Piece(LONGEST_WORD + 1, (), ())  # for the two tests, so it is always tried
_NOTHING = _Piece(0, (b"",), (0,))  # stands for the last word ending where it is


class Lookahead:
    """For one answer. Each piece is judged as if it were the last, so the answer may stop anywhere."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._words = ledger, ledger.words
        self._stream = WordStream(ledger.words)

    def feed(self, text: str) -> None:
        known = len(self._words)
        self._stream.feed(text)
        if len(self._words) > known:
            list(self._ledger.update())

    def over(self, pieces: Sequence[str]) -> list[int]:
        """The places of the pieces that would take the answer over a limit, if it is within them now."""
        doubtful = self._doubtful(pieces)
        if not doubtful:
            return []
        before, verdicts, found = self._ledger.snapshot(), {}, []
        for place in doubtful:
            text = self._stream.pending + pieces[place]
            words = Words.of(text)
            spelling = (*words.tokens(), *words.halves)  # " The" and " the" need one trial
            if spelling not in verdicts:
                self._words.read(text)
                verdicts[spelling] = any(self._ledger.update())
                before.restore()
            if verdicts[spelling]:
                found.append(place)
        return found

    def _doubtful(self, texts: Sequence[str]) -> Sequence[int]:
        # Before each text stand a word that it may lengthen, and markup that it may finish.
        pending, everything = self._stream.pending, range(len(texts))
        masked = markup.mask(pending, growing=True)
        unfinished, word = pending[len(masked) :], _piece(masked, True)
        bounds = self._words.bounds[earliest_probed(self._words) :]
        last_word = b"".join(word.ends)
        head = bytes(self._words.letters[bounds[0] :]) + last_word
        # The two tests allow neither for a word so long that it is spelt out, nor for a span that is cut short.
        if word is _TOO_LONG or len(word.ends) > 1 or len(head) + LONGEST_WORD > MOST_LETTERS:
            return everything
        pieces, room = [_piece(unfinished + text) for text in texts], LONGEST_WORD - len(last_word)
        doubtful = {place for place, piece in enumerate(pieces) if piece.glued > room}
        starts = np.array([*bounds, bounds[0] + len(head)]) - bounds[0]
        doubtful |= self._seeding(head, starts, [*pieces, _NOTHING])
        if len(texts) in doubtful or self._ledger.limited_copies():
            doubtful.discard(len(texts))
            landings = self._landings(masked)
            if landings is None:
                return everything
            doubtful |= {at for at in everything for end in pieces[at].ends if (head + end).endswith(landings)}
        return sorted(doubtful)

    def _seeding(self, head: bytes, starts: Ints, pieces: list[_Piece]) -> set[int]:
        """The pieces in which seven words of a work may end."""
        places = [place for place, piece in enumerate(pieces) for _ in piece.hashes]
        tails = np.array([value for piece in pieces for value in piece.hashes], np.uint64)
        wanted = Wanted(joined_hashes(head, starts, tails).ravel())
        hits = (hit for table in self._ledger.tables() for hit in table.find_all(wanted)[0].tolist())
        return {places[hit // len(starts)] for hit in hits}

    def _landings(self, last_word: str) -> tuple[bytes, ...] | None:
        """The endings that take a copy further, whether or not the last word is whole. None if any might."""
        before, growing = self._ledger.snapshot(), self._landings_now()
        self._words.append_masked(last_word)
        whole = None if any(self._ledger.update()) else self._landings_now()
        before.restore()
        return None if growing is None or whole is None else growing + whole

    def _landings_now(self) -> tuple[bytes, ...] | None:
        letters, bounds = self._words.letters, self._words.bounds
        found: tuple[bytes, ...] = ()
        for copy in self._ledger.limited_copies():
            own = tuple(bytes(landing[-_COMPARED:]) for landing in copy.follower.landings(2 * LONGEST_WORD))
            # A landing that is already there waits on a better one, and any word may settle the matter.
            if any(letters.endswith(own, 0, end) for end in bounds[copy.end + 1 :]):
                return None
            found += own
        return found


@lru_cache(_REMEMBERED)
def _piece(text: str, masked: bool = False) -> _Piece:
    words = Words()
    words.append_masked(text if masked else markup.mask(text))
    if len(words) > _MOST_TOKENS or len(words.letters) > (_MOST_LETTERS if len(words) > 1 else LONGEST_WORD):
        return _TOO_LONG
    ends = tuple(bytes(words.letters[:end]) for end in words.bounds[1:])
    hashes = tuple(growing_hashes(words, range(1), token)[0] for token in range(len(words)))
    return _Piece(0 if text.startswith(" ") else len(words.letters), ends, hashes)
