"""Cuts words out of JSON, as it arrives, so that it stays valid."""

import json
import re

_OPENING = re.compile(r"""\s*(?:```(?:json)?\s*)?(?:\[[\s\d,.+-]*)*(?:\{\s*"|(?<=[\[\s,])")""")
_SYNTAX = re.compile(r"[\s{}\[\],:.+\-0-9eE]*|true|false|null")
_SPECIAL = re.compile(r'["\\]')


def opens_as_json(text: str) -> bool:
    opening = _OPENING.match(text)
    return opening is not None and not opening[0].strip().startswith('"')


class JsonText:
    """Knows whether the text so far ends inside a string, and inside an escape."""

    def __init__(self) -> None:
        self.valid = True
        self._inside = False
        self._escape = 0  # characters still to come
        self._marked = False  # the string's latest piece is a marker

    def keep(self, text: str) -> None:
        if text:
            self._marked = False
        if self._escape or _SPECIAL.search(text):
            for char in text:
                self._read(char)

    def cut(self, piece: str, marker: str) -> str:
        """What stands in for one word, or for what lies between two. Sets `valid` false if this is not JSON."""
        kept, outside = "", ""
        finishing = self._escape > 0 and not self._marked
        for char in piece:
            was_inside = self._inside
            self._read(char)
            if finishing:
                kept, finishing = kept + char, self._escape > 0
            elif not (was_inside and self._inside):
                kept, self._marked = kept + char, False
                outside += char.strip('"')
            elif not self._marked:
                kept, self._marked = kept + json.dumps(marker, ensure_ascii=False)[1:-1], True
        self.valid = _SYNTAX.fullmatch(outside) is not None
        return kept if self.valid else ""

    def _read(self, char: str) -> None:
        if self._escape:
            self._escape = 4 if char == "u" else self._escape - 1
        elif char == '"':
            self._inside = not self._inside
        elif char == "\\" and self._inside:
            self._escape = 1
