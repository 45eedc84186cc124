"""Blanks out markup without moving any offset. Each form is short and strict, so prose cannot hide inside one."""

import html
import json
import re

import regex

from guardrail.text.letters import FOLDS

_INLINE = "a|abbr|b|code|del|em|font|i|ins|kbd|mark|s|small|span|strong|sub|sup|u|wbr"
_BLOCK = "blockquote|br|dd|div|dl|dt|h[1-6]|hr|li|ol|p|pre|q|table|tbody|td|th|tr|ul"
_ATTRIBUTE = r""" (?:class|color|dir|href|id|lang|style)=\\?["'][^"'<>\s]{0,60}(?: [^"'<>\s]{1,30}){0,3}["']"""
_HEX = "[0-9a-fA-F]"
_ESCAPE = rf"u(?:[0-9a-ce-fA-CE-F]{_HEX}{{3}}|[dD][0-7]{_HEX}{{2}}|[dD][89abAB]{_HEX}{{2}}\\u[dD]{_HEX}{{3}})"
_FORMS = (
    rf"</?(?:(?P<inline>(?i:{_INLINE}))|(?i:{_BLOCK}))(?:{_ATTRIBUTE}){{0,3}} ?/?>"
    rf"|&(?P<entity>#[0-9]{{1,7}}|#[xX]{_HEX}{{1,6}}|[a-zA-Z]{{2,8}});"
    r"|\]\((?:https?://|#)[^\s()]{0,120}\)"
    r"|\n[ \t]{0,8}[0-9]{1,3}[.)][ \t]"
    rf"""|\\(?:(?P<escape>{_ESCAPE})|n[0-9]{{1,3}}[.)] |(?P<quote>')|["\\/rt])|\\n"""
)
_MARKUP = regex.compile(_FORMS)
# A stream must tell a finished form from an unfinished one, and only an escaped new line can begin a longer one.
_GROWING_MARKUP = regex.compile(_FORMS + r"(?=[0-9]{0,3}[^0-9.)]|[.)]|[0-9]{4}|[0-9]{1,3}[.)][^ ])")
_MAY_START = re.compile(r"[<&\\\]\n]")
_NEW_LINE = re.compile(r"\n(?![^ \t0-9])")
_NOTHING = "\u200b"
_PART_OF_LETTER = "\u034f"


def mask(text: str, growing: bool = False) -> str:
    """The text with entities and escapes decoded and other markup blank.

    It keeps its length, except that a `growing` text stops before markup that may still be arriving.
    """
    # A search for one character is many times quicker than for a set, and most text has only this one.
    starts = _MAY_START if "<" in text or "&" in text or "\\" in text or "]" in text else _NEW_LINE
    markup = _GROWING_MARKUP if growing else _MARKUP
    pieces, done, end = [], 0, len(text)
    for start in starts.finditer(text):
        match = start.start() >= done and markup.match(text, start.start(), partial=growing)
        if match and match.partial:
            end = match.start()
            break
        if match:
            pieces += [text[done : match.start()], _stand_in(match)]
            done = match.end()
    return "".join([*pieces, text[done:end]])


def _stand_in(match: regex.Match) -> str:
    form: str = match[0]
    if match["inline"] or match["quote"]:
        return _NOTHING * len(form)
    if match["entity"] or match["escape"]:
        char: str = html.unescape(form) if match["entity"] else json.loads(f'"{form}"')
        if len(char) == 1:
            return char.ljust(len(form), _PART_OF_LETTER if FOLDS[ord(char)] else char)
        if char.endswith(";"):  # no such entity, so it is a word
            return form
    return " " * len(form)
