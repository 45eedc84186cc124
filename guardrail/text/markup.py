"""Blanks out markup without moving any offset. Each form is short and strict, so prose cannot hide inside one."""

import html
import re

import regex

_INLINE = "a|abbr|b|code|del|em|font|i|ins|kbd|mark|s|small|span|strong|sub|sup|u|wbr"
_BLOCK = "blockquote|br|dd|div|dl|dt|h[1-6]|hr|li|ol|p|pre|q|table|tbody|td|th|tr|ul"
_ATTRIBUTE = r""" (?:class|color|dir|href|id|lang|style)=\\?["'][^"'<>\s]{0,60}(?: [^"'<>\s]{1,30}){0,3}["']"""
_NO_NUMBERING = r"[0-9]{0,3}[^0-9.)]|[.)]|[0-9]{4}|[0-9]{1,3}[.)][^ ]"
# Every form ends in a definite character, so that a stream can tell a finished one from an unfinished one.
_MARKUP = regex.compile(
    rf"<(?:(?P<inline>/?(?i:{_INLINE})(?:{_ATTRIBUTE}){{0,3}})|(?i:{_BLOCK})(?:{_ATTRIBUTE}){{0,3}}|/\w{{1,20}}) ?/?>"
    r"|&(?P<entity>#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});"
    rf"""|\\(?:u(?P<escape>[0-9a-fA-F]{{4}})|n[0-9]{{1,3}}[.)] |(?P<quote>')|["\\/rt]|n(?={_NO_NUMBERING}))"""
    r"|\]\((?:https?://|#)[^\s()]{0,120}\)"
    r"|\n[ \t]{0,8}[0-9]{1,3}[.)][ \t]"
)
_MAY_START = re.compile(r"[<&\\\]\n]")
_NEW_LINE = re.compile(r"\n(?![^ \t0-9])")
_NOTHING = "\u200b"
_PART_OF_LETTER = "\u034f"


def mask(text: str, growing: bool = False) -> str:
    """The text with entities and escapes decoded and other markup blank.

    It keeps its length, except that a `growing` text stops before markup that may still be arriving.
    """
    # A search for one character is many times quicker than for a set, and most text has only this one.
    starts = _MAY_START if "<" in text or "&" in text or "\\" in text or "](" in text or text[-1:] == "]" else _NEW_LINE
    pieces, done, end = [], 0, len(text)
    for start in starts.finditer(text):
        match = start.start() >= done and _MARKUP.match(text, start.start(), partial=growing)
        if match and match.partial:
            end = match.start()
            break
        if match:
            pieces += [text[done : match.start()], _stand_in(match)]
            done = match.end()
    return "".join([*pieces, text[done:end]])


def _stand_in(match: regex.Match) -> str:
    length = len(match[0])
    if match["inline"] or match["quote"]:
        return _NOTHING * length
    if match["entity"] or match["escape"]:
        char = html.unescape(match[0]) if match["entity"] else chr(int(match["escape"], 16))
        if len(char) == 1:
            return char.ljust(length, char if not char.isalnum() else _PART_OF_LETTER)
    return " " * length
