"""Runs that belong to nobody: counting, lists of months, one word repeated, and standard licence texts."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from guardrail.text.grams import SEED_WORDS, Hashes, grams, span_hashes
from guardrail.text.split import Ints
from guardrail.text.words import Words, view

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
_LICENCE_RUN = 6  # grams in a row, so twelve words: a stock phrase that a licence happens to use is not enough


def commonplace(words: Words, first: int, end: int, text: str, starts: Ints) -> Flags:
    """For each token in `first:end`, whether it lies in such a run. They stand at `starts` in `text`."""
    hashes = _token_hashes(words, first, end)
    whole = np.diff(view(words.halves)[first : end + 1]) > 0
    initials = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<U1").take(starts)
    listed = (_listed().has(hashes) | np.strings.isdigit(initials)) & whole
    repeated = np.zeros(end - first, bool)
    repeated[2:] = (hashes[2:] == hashes[1:-1]) | (hashes[2:] == hashes[:-2])
    tokens, gram_hashes = grams(words, first, end)
    licensed = np.zeros(end - first, bool)
    licensed[tokens - first] = _licences().has(gram_hashes)
    return _runs(listed, SEED_WORDS, 0) | _runs(repeated, 5, 2) | _runs(licensed, _LICENCE_RUN, SEED_WORDS - 1)


def shorten(hashes: Hashes) -> NDArray[np.uint32]:
    return (hashes >> np.uint64(32)).astype(np.uint32)


def _token_hashes(words: Words, first: int, end: int) -> Hashes:
    tokens = np.arange(first, end)
    return span_hashes(words, tokens, tokens)


def _runs(flags: Flags, length: int, lead: int) -> Flags:
    """Keeps runs of at least `length` flags, with the `lead` places before each."""
    kept = np.zeros(len(flags), bool)
    marks = flags.tobytes() + b"\0"
    start = marks.find(b"\1" * length)
    while start >= 0:
        stop = marks.index(b"\0", start)
        kept[max(start - lead, 0) : stop] = True
        start = marks.find(b"\1" * length, stop)
    return kept


class _Known:
    """A set of shortened hashes. A flag for each value of their top bits spares most searches."""

    def __init__(self, values: NDArray[np.uint32]) -> None:
        self._values, self._shift = np.sort(values), 32 - len(values).bit_length() - 4
        self._flags = np.zeros(1 << 32 - self._shift, bool)
        self._flags[values >> self._shift] = True

    def has(self, hashes: Hashes) -> Flags:
        values = shorten(hashes)
        found = self._flags.take(values >> self._shift)
        likely = values[found]
        found[found.nonzero()] = self._values.take(self._values.searchsorted(likely), mode="clip") == likely
        return np.asarray(found)


@cache
def _listed() -> _Known:
    words = Words.of(_LISTED)
    return _Known(shorten(_token_hashes(words, 0, len(words))))


@cache
def _licences() -> _Known:
    return _Known(np.load(LICENCE_GRAMS))
