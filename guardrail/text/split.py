"""Finds the tokens of a text whose markup is masked."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from guardrail.text.letters import CLASSES, FOLDS, GAP, HIDDEN, LETTER, MARK, UNSPACED, fold

# A longer run of letters may be words with their spaces removed, so each of its letters becomes a token.
LONGEST_WORD = 20

Ints = NDArray[np.int64]

_TOKEN = re.compile(r"L(?:[MH]*L)*M*|UM*")
_classes = np.zeros(0x110000, np.uint8)  # zero until the character is first seen
_sizes = np.zeros(0x110000, np.uint8)
_folds = np.zeros(0x110000, "<u4")
_plain = np.zeros(0x110000, np.uint8)  # GAP, HIDDEN, or the one byte of a spaced letter, which is higher; else zero


class Tokens(NamedTuple):
    letters: bytes
    ends: Ints  # in `letters`
    halves: Ints  # each token's weight in half words
    starts: Ints
    stops: Ints


def split_short(text: str) -> list[tuple[bytes, int, int, int]] | None:
    """Letters, weight, start and stop of each token, without NumPy's fixed cost. None if `split` is needed."""
    classes = text.translate(CLASSES)
    tokens = []
    for match in _TOKEN.finditer(classes):
        start, stop = match.span()
        letters = text[start:stop].translate(FOLDS).encode("latin-1")
        if len(letters) > LONGEST_WORD:
            return None
        tokens.append((letters, 1 if classes[start] == "U" else 2, start, stop))
    return tokens


def split(text: str) -> Tokens:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.intp)
    return _split_plain(_plain.take(codes)) or _split_any(codes)


def _split_any(codes: NDArray[np.intp]) -> Tokens:
    classes = _classify(codes)
    folds = _folds.take(codes).view(np.uint8)
    letter_ends = _sizes.take(codes).cumsum(dtype=np.int64)
    starts, lasts = _edges(classes)
    halves = 3 - classes.take(starts).astype(np.int64)
    ends = letter_ends.take(lasts)
    too_long = ends - np.concatenate([[0], ends[:-1]]) > LONGEST_WORD
    if too_long.any():
        starts, lasts, halves = _spell_out(classes, starts[too_long], lasts[too_long])
        ends = letter_ends.take(lasts)
    letters = folds.compress(folds != 0).tobytes()
    return Tokens(letters, ends, halves, starts, _after_marks(classes, lasts))


def _split_plain(plain: NDArray[np.uint8]) -> Tokens | None:
    """Most text is spaced and has a byte for each letter, so most steps can go by word. None for other text."""
    if 0 in plain.tobytes():
        return None
    visible = (plain != HIDDEN).nonzero()[0]
    is_letter = np.zeros(len(visible) + 2, bool)
    np.greater(plain.take(visible), HIDDEN, out=is_letter[1:-1])
    edges = (is_letter[1:] != is_letter[:-1]).nonzero()[0]
    firsts, ends = edges[::2], edges[1::2]
    lengths = ends - firsts
    if np.count_nonzero(lengths > LONGEST_WORD):
        return None
    letters = plain.compress(plain > HIDDEN).tobytes()
    return Tokens(letters, lengths.cumsum(), np.full(len(ends), 2), visible.take(firsts), visible.take(ends - 1) + 1)


def _classify(codes: NDArray[np.intp]) -> NDArray[np.uint8]:
    classes = _classes.take(codes)
    if 0 not in classes.tobytes():
        return classes
    for code in set(codes[classes == 0].tolist()):
        kind, letters = fold(chr(code))
        _sizes[code] = len(letters)
        _folds[code] = int.from_bytes(letters, "little")
        _plain[code] = kind if kind in (GAP, HIDDEN) else letters[0] if kind == LETTER and len(letters) == 1 else 0
        _classes[code] = kind  # last, as another thread takes it to mean that the rest is there
    return _classes.take(codes)


def _edges(classes: NDArray[np.uint8]) -> tuple[Ints, Ints]:
    """Where each token's first and last letters are."""
    visible = (classes <= GAP).nonzero()[0]
    seen = classes.take(visible)
    is_letter = seen == LETTER
    breaks = np.ones(len(seen) + 1, bool)
    breaks[1:-1] = ~(is_letter[1:] & is_letter[:-1])
    in_token = seen != GAP
    return visible.compress(in_token & breaks[:-1]), visible.compress(in_token & breaks[1:])


def _spell_out(classes: NDArray[np.uint8], run_starts: Ints, run_lasts: Ints) -> tuple[Ints, Ints, Ints]:
    """Splits the given runs into letters. Each run still weighs one word, at its last letter."""
    steps = np.zeros(len(classes) + 1, np.int8)
    steps[run_starts] += 1
    steps[run_lasts + 1] -= 1
    in_run = (steps[:-1].cumsum() > 0) & (classes == LETTER)
    starts, lasts = _edges(np.where(in_run, np.uint8(UNSPACED), classes))
    weights = np.where(in_run, 0, 3 - classes.astype(np.int64))
    weights[run_lasts] = 2
    return starts, lasts, weights.take(starts)


def _after_marks(classes: NDArray[np.uint8], lasts: Ints) -> Ints:
    is_mark = classes == MARK
    if not is_mark.any():
        return lasts + 1
    others = np.append(np.flatnonzero(~is_mark), len(classes))
    return others.take(others.searchsorted(lasts + 1))
