"""Markdown, rendered and then read as HTML, so that link targets interrupt no passage."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from guardrail.errors import InputError
from guardrail.files import html
from guardrail.files.disk import MAX_MARKDOWN_BYTES, decode, read_bytes
from guardrail.files.document import Document, paragraphs, stated

_MAX_NESTING = 100
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{1,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
# Named in a sentence, one of these tags would swallow the rest of the file.
_SWALLOWING_TAG = re.compile(r"<(?=(?:title|script|style|template|iframe|textarea|xmp|plaintext)\b)", re.IGNORECASE)


def read(path: Path, encoding: str | None) -> Document:
    text = decode(read_bytes(path, MAX_MARKDOWN_BYTES), encoding)
    fields, front_matter, body = _split_front_matter(text)
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING})
    parser.add_render_rule("html_inline", lambda _, tokens, at, *__: _SWALLOWING_TAG.sub("&lt;", tokens[at].content))
    parser.add_render_rule("softbreak", lambda *_: "<br>")
    tokens = parser.parse(body)
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):  # the parser drops what lies deeper
        raise InputError(f"nests lists or quotations more than {_MAX_NESTING} deep")
    page = html.parse(parser.renderer.render(tokens, parser.options, {}))
    return Document(
        text=paragraphs((page.text, front_matter)),
        title=stated(_field(fields, "title")) or stated(_sole_heading(tokens)),
        author=stated(_field(fields, "author", "authors")),
        rights_statement=_field(fields, "rights", "copyright", "license", "licence"),
    )


def _split_front_matter(text: str) -> tuple[dict[str, Any], str, str]:
    match = _FRONT_MATTER.match(text)
    try:
        fields = yaml.load(match[1], yaml.BaseLoader) if match else None  # BaseLoader builds only strings
    except (yaml.YAMLError, RecursionError):  # prose between two rules
        fields = None
    if not match or not isinstance(fields, dict):
        return {}, "", text
    return {key.lower(): value for key, value in fields.items()}, match[1], text[match.end() :]


def _field(fields: dict[str, Any], *names: str) -> str | None:
    value: Any = next(filter(None, map(fields.get, names)), [])
    return ", ".join(item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)) or None


def _sole_heading(tokens: Sequence[Token]) -> str | None:
    """The opening top-level heading, unless there are more: then it names a chapter."""
    if [at for at, token in enumerate(tokens) if token.type == "heading_open" and token.tag == "h1"] != [0]:
        return None
    return "".join(child.content for child in tokens[1].children or () if child.type in ("text", "code_inline"))
