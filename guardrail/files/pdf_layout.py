"""Takes page numbers, running heads and footnotes out of a PDF's running text. Only page numbers are thrown away."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

_EDGE_LINES = 3  # how far into a page its head or foot can reach
_NEARBY = 4  # pages each way: heads alternate between left and right, and change with the chapter
_REPEATS_IN_BODY = 3  # with no gap, a repeated line may be a chorus
_DRIFT = 3.0  # points that a head may move between pages
_GAP = 1.3  # of the usual line spacing, between a head or foot and the body
_SMALL_PRINT = 0.92  # of the body's size
_NUMBER = re.compile(r"\d+|^[ivxlc]+\b|\b[ivxlc]+$")
_OUTER_NUMBER = re.compile(r"^\W{0,3}(\d{1,6})(?!\d)|(?<!\d)(\d{1,6})\W{0,3}$")
_NOTE_MARK = re.compile(r"\[?[\d*∗†‡§¹²³⁴-⁹]")


class Line(NamedTuple):
    text: str
    level: float  # of its baseline on the page, in points
    size: float


class _Edge(NamedTuple):
    """A line near the top or bottom of its page."""

    line: Line
    pattern: str  # its words without their numbers
    offsets: dict[int, str]  # for a number at either end: how far it is from the page's index, and the other words
    apart: bool  # a gap divides it from the body


def split_furniture(pages: list[list[Line]]) -> tuple[list[list[Line]], list[str]]:
    """The pages without their heads and feet, and each distinct head or foot."""
    edges = [list(_edges(lines, at)) for at, lines in enumerate(pages)]
    found = [dict(_furniture(edges, at)) for at in range(len(pages))]
    _add_stragglers(edges, found)
    bodies = [[line for line in lines if line not in taken] for lines, taken in zip(pages, found, strict=True)]
    return bodies, list(dict.fromkeys(text for taken in found for text in taken.values() if text))


def split_footnotes(pages: list[list[Line]]) -> tuple[list[str], list[str]]:
    """The lines of the body, and those of the notes: runs of small print that open with a note's mark."""
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[round(line.size, 1)] += len(line.text)
    small = _SMALL_PRINT * max(sizes, key=sizes.__getitem__, default=0)
    body: list[str] = []
    notes: list[str] = []
    for lines in pages:
        for is_small, run in groupby(lines, lambda line: line.size < small):
            texts = [line.text for line in run]
            (notes if is_small and _NOTE_MARK.match(texts[0]) else body).extend(texts)
    return body, notes


def _edge_lines(lines: list[Line]) -> list[Line]:
    """Outermost by place, or first and last drawn, which is where a stamp along the side comes."""
    by_level = sorted(lines, key=lambda line: line.level)
    outer = (line for order in (lines, by_level) for line in order[:_EDGE_LINES] + order[-_EDGE_LINES:])
    return list(dict.fromkeys(outer))


def _edges(lines: list[Line], page: int) -> Iterator[_Edge]:
    low, high = _body_levels(lines)
    return (_edge(line, page, apart=not low <= round(line.level) <= high) for line in _edge_lines(lines))


def _body_levels(lines: list[Line]) -> tuple[float, float]:
    """The lowest and highest line once those beyond a gap near either edge are left out."""
    levels = sorted({round(line.level) for line in lines})
    if len(levels) <= _EDGE_LINES:
        return math.inf, -math.inf
    steps = list(pairwise(levels))
    wide = _GAP * median(above - below for below, above in steps)
    low = max((above for below, above in steps[:_EDGE_LINES] if above - below > wide), default=levels[0])
    high = min((below for below, above in steps[-_EDGE_LINES:] if above - below > wide), default=levels[-1])
    return low, high


def _edge(line: Line, page: int, apart: bool) -> _Edge:
    text = line.text
    offsets = {
        int(number[1] or number[2]) - page: (text[: number.start()] + text[number.end() :]).strip()
        for number in _OUTER_NUMBER.finditer(text)
    }
    return _Edge(line, "".join(_NUMBER.sub("", text).split()), offsets, apart)


def _furniture(edges: list[list[_Edge]], at: int) -> Iterator[tuple[Line, str]]:
    """Each head or foot of one page, with its words less the page number."""
    nearby = edges[max(at - _NEARBY, 0) : at] + edges[at + 1 : at + 1 + _NEARBY]
    for edge in edges[at]:
        if (words := _as_furniture(edge, nearby)) is not None:
            yield edge.line, words


def _add_stragglers(edges: list[list[_Edge]], found: list[dict[Line, str]]) -> None:
    """A head proved in mid-chapter is also one at the chapter's ends, where few nearby pages show it."""
    proved = {(text, round(line.level)) for taken in found for line, text in taken.items() if text}
    for page, taken in zip(edges, found, strict=True):
        taken.update((line, line.text) for line, *_ in page if (line.text, round(line.level)) in proved)


def _as_furniture(edge: _Edge, nearby: list[list[_Edge]]) -> str | None:
    level = [[other for other in page if abs(other.line.level - edge.line.level) <= _DRIFT] for page in nearby]
    least = 2 if len(nearby) >= _NEARBY else 1  # once can be chance, but a file of a few pages has only one to show
    for offset, words in edge.offsets.items():
        # A number alone may stand elsewhere: a chapter's first page has it at the foot.
        if sum(any(offset in other.offsets for other in page) for page in (level if words else nearby)) >= least:
            return words
    repeats = sum(any(other.pattern == edge.pattern for other in page) for page in level)
    return edge.line.text if repeats >= (least if edge.apart else _REPEATS_IN_BODY) else None
