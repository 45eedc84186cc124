"""The line of a Markdown or HTML file on which some of its rendered text stands."""

from bisect import bisect_right
from pathlib import Path

from guardrail.files.disk import naming, read_chunks
from guardrail.files.formats import format_of
from guardrail.text import Words

_OPENINGS = (12, 6, 3)  # words looked for; markup may interrupt the longer ones


class SourceLines:
    """Keeps the last file that it was asked about."""

    def __init__(self, encoding: str | None) -> None:
        self._encoding = encoding
        self._path, self._source, self._words = Path(), "", Words()

    def find(self, path: Path, excerpt: str) -> int | None:
        """None unless the excerpt's opening words stand in just one place."""
        if format_of(path) not in ("markdown", "html") or not (wanted := Words.of(excerpt)):
            return None
        if path != self._path:
            with naming(path):
                self._source = "".join(read_chunks(path, self._encoding))
            self._path, self._words = path, Words.of(self._source)
        words = self._words
        for count in _OPENINGS:
            opening = wanted.letters[: wanted.bounds[min(count, len(wanted))]]
            if (at := words.letters.find(opening)) >= 0:
                start = words.starts[bisect_right(words.bounds, at) - 1]
                return None if words.letters.find(opening, at + 1) >= 0 else 1 + self._source.count("\n", 0, start)
        return None
