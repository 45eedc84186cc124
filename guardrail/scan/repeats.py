"""ExactSubstr: sorting the hash of every window of words finds what a suffix array would, from disk."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from guardrail.scan.sorting import Pile, later_and_first
from guardrail.text.commonplace import Flags

_REPEATED = np.dtype([("key", "i8"), ("end", "i8"), ("first", "i8"), ("document", "u4"), ("first_document", "u4")])


class Repeat(NamedTuple):
    """Positions count characters of the whole corpus."""

    start: int
    end: int
    first: int  # where its opening words first stand
    document: int
    first_document: int


def find_repeats(windows: Pile, left_out: Flags, folder: Path) -> Iterator[Repeat]:
    """In order. The documents that are `left_out` neither have repeats nor count as a first copy."""
    repeated = Pile(folder / "repeated", _REPEATED)
    for later, first in later_and_first(chunk.compress(~left_out[chunk["document"]]) for chunk in windows.sorted()):
        columns = later["start"], later["start"] + later["size"], first["start"], later["document"], first["document"]
        apart = later["start"] >= first["start"] + first["size"]  # a chant overlaps its own first copy
        repeated.add(np.rec.fromarrays(columns, _REPEATED)[apart])
    growing = None
    for chunk in repeated.sorted():
        opens = np.flatnonzero(np.concatenate(([True], chunk["key"][1:] > chunk["end"][:-1])))
        spans = chunk[opens]
        spans["end"] = np.maximum.reduceat(chunk["end"], opens)
        for repeat in map(Repeat._make, spans.tolist()):
            if growing and repeat.start <= growing.end:
                repeat = growing._replace(end=repeat.end)
            elif growing:
                yield growing
            growing = repeat
    if growing:
        yield growing
