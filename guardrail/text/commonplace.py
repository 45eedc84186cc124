"""Runs that belong to nobody: counting, lists of months, one word repeated, and standard licence texts."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from guardrail.text.grams import SEED_WORDS, Hasher, Hashes, runs
from guardrail.text.split import Ints
from guardrail.text.words import Words, view
from guardrail.types import Span

LICENCE_GRAMS = Path(__file__).with_name("licence_grams.npy")

Flags = NDArray[np.bool_]

_LISTED = """
    a b c d e f g h i j k l m n o p q r s t u v w x y z and und et
    ii iii iv vi vii viii ix xi xii xiii xiv xv xvi xvii xviii xix xx
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec mon tue wed thu fri sat sun
    monday tuesday wednesday thursday friday saturday sunday
    eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf januar februar märz mai juni juli oktober dezember
    montag dienstag mittwoch donnerstag freitag samstag sonntag
    un deux trois quatre cinq huit neuf dix onze douze janvier février mars avril juin juillet août septembre octobre
    novembre décembre lundi mardi mercredi jeudi vendredi samedi dimanche
    uno dos tres cuatro cinco seis siete ocho nueve diez once doce enero febrero marzo abril mayo junio julio agosto
    septiembre octubre noviembre diciembre lunes martes miércoles jueves viernes sábado domingo
    〇一二三四五六七八九十百千月
"""
_REPEATS = 5  # tokens in a row that each equal one of the two before
_LICENCE_RUN = 6  # grams in a row, so twelve words: a stock phrase that a licence happens to use is not enough


def commonplace(words: Words, first: int, end: int, text: str, starts: Ints) -> Iterator[Span]:
    """Such runs among tokens `first:end`, counted from `first`. Those tokens stand at `starts` in `text`."""
    hasher, halves = Hasher(words, first, end), view(words.halves)[first : end + 1]
    hashes = hasher.tokens()
    digits = np.strings.isdigit(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<U1").take(starts))
    if any(_runs(_listed().may_have(hashes) | digits, SEED_WORDS)):
        yield from _runs((_listed().has(hashes) | digits) & (halves[1:] > halves[:-1]), SEED_WORDS)
    for start, stop in _runs((hashes[2:] == hashes[1:-1]) | (hashes[2:] == hashes[:-2]), _REPEATS):
        yield start, stop + 2
    firsts, lasts = runs(words, first, end)
    hashes = hasher.spans(firsts, lasts)
    if any(_runs(_licences().may_have(hashes), _LICENCE_RUN)):
        licensed = np.zeros(end - first, bool)
        licensed[lasts - first] = _licences().has(hashes)
        for start, stop in _runs(licensed, _LICENCE_RUN):
            yield max(start + 1 - SEED_WORDS, 0), stop


def shorten(hashes: Hashes) -> NDArray[np.uint32]:
    return (hashes >> np.uint64(32)).astype(np.uint32)


def _runs(flags: Flags, length: int) -> Iterator[Span]:
    """Of at least `length` flags."""
    marks = flags.tobytes() + b"\0"
    start = marks.find(b"\1" * length)
    while start >= 0:
        stop = marks.index(b"\0", start)
        yield start, stop
        start = marks.find(b"\1" * length, stop)


class _Known:
    """Shortened hashes, in order. A flag for each value of their top bits spares most searches."""

    def __init__(self, values: NDArray[np.uint32]) -> None:
        bits = len(values).bit_length() + 3
        self._values, self._shift = values, np.uint64(64 - bits)
        self._flags = np.zeros(1 << bits, bool)
        self._flags[values >> 32 - bits] = True

    def may_have(self, hashes: Hashes) -> Flags:
        return self._flags.take((hashes >> self._shift).view(np.int64))

    def has(self, hashes: Hashes) -> Flags:
        values = shorten(hashes)
        return np.asarray(self._values.take(self._values.searchsorted(values), mode="clip") == values)


@cache
def _listed() -> _Known:
    words = Words.of(_LISTED)
    return _Known(np.sort(shorten(Hasher(words, 0, len(words)).tokens())))


@cache
def _licences() -> _Known:
    return _Known(np.load(LICENCE_GRAMS))
