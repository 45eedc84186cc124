"""Takes page numbers, running heads and footnotes out of a PDF's running text. Only page numbers are thrown away."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

_EDGE_LINES = 3  # how far into a page its head or foot can reach
_NEARBY = 4  # pages each way: heads alternate between left and right, and change with the chapter
_DRIFT = 3.0  # points that a head may move between pages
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


def split_furniture(pages: list[list[Line]]) -> tuple[list[list[Line]], list[str]]:
    """The pages without their heads and feet, and each distinct head or foot."""
    edges = [[_edge(line, at) for line in _edge_lines(lines)] for at, lines in enumerate(pages)]
    found = [dict(_furniture(edges, at)) for at in range(len(pages))]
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


def _edge(line: Line, page: int) -> _Edge:
    text = line.text
    offsets = {
        int(number[1] or number[2]) - page: (text[: number.start()] + text[number.end() :]).strip()
        for number in _OUTER_NUMBER.finditer(text)
    }
    return _Edge(line, "".join(_NUMBER.sub("", text).split()), offsets)


def _furniture(edges: list[list[_Edge]], at: int) -> Iterator[tuple[Line, str]]:
    """Each head or foot of one page, with its words less the page number."""
    nearby = edges[max(at - _NEARBY, 0) : at] + edges[at + 1 : at + 1 + _NEARBY]
    for edge in edges[at]:
        if (words := _as_furniture(edge, nearby)) is not None:
            yield edge.line, words


def _as_furniture(edge: _Edge, nearby: list[list[_Edge]]) -> str | None:
    level = [[other for other in page if abs(other.line.level - edge.line.level) <= _DRIFT] for page in nearby]
    for offset, words in edge.offsets.items():
        # A number alone may stand elsewhere: a chapter's first page has it at the foot.
        if _recurs(level if words else nearby, lambda other: offset in other.offsets):  # noqa: B023
            return words
    return edge.line.text if _recurs(level, lambda other: other.pattern == edge.pattern) else None


def _recurs(pages: list[list[_Edge]], is_like: Callable[[_Edge], bool]) -> bool:
    """On two nearby pages, since once can be chance; a file of a few pages has only one to show."""
    return sum(any(map(is_like, page)) for page in pages) >= (2 if len(pages) >= _NEARBY else 1)
