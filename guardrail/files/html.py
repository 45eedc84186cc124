"""HTML as the text that a reader sees. Menus and footers are kept: notices stand there."""

import re
from collections.abc import Mapping
from pathlib import Path

from lxml import etree

from guardrail.errors import InputError
from guardrail.files.disk import MAX_TEXT_BYTES, decode, read_bytes
from guardrail.files.document import Document, paragraphs, stated

MAX_NESTING = 10_000  # old pages leave thousands of tags open; each stray end tag searches them all

_UNSEEN = {"script", "style", "template", "annotation", "annotation-xml", "rp", "iframe"}
_BLOCK_NAMES = (
    "address article aside blockquote body button caption center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol option p pre section select summary "
    "table td text textarea th tr ul"
)
_BLOCKS = set(_BLOCK_NAMES.split())
_INTERRUPTING_TAGS = {"aside", "figcaption", "rt", "title"}
_ROLE_NAMES = "pagebreak pagenum pageno noteref fnanchor footnote footnote-ref sidenote reference"
_INTERRUPTING_ROLES = set(_ROLE_NAMES.split())
_BLANK_LINES = re.compile(r"\n(?: *\n)+")
_SPACES = re.compile(r"[ \t\n\f]+")


def read(path: Path, encoding: str | None) -> Document:
    return parse(decode(read_bytes(path, MAX_TEXT_BYTES), encoding))


def parse(markup: str) -> Document:
    page = _Page()
    # Events, not a tree: a tree has a depth limit, past which text is dropped.
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
    etree.fromstring(markup.encode() or b" ", parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise InputError(f"is corrupt ({fatal[0].message.strip()})")
    return page.document()


class _Page:
    """Receives the parser's events. Note marks, page numbers and captions are set aside, to follow the body."""

    def __init__(self) -> None:
        self._body: list[str] = []
        self._asides: list[list[str]] = []
        self._open = [self._body]  # where the text of each open element goes
        self._tags = [""]
        self._meta: dict[str, str] = {}
        self._title: list[str] | None = None
        self._preformatted = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._tags) > MAX_NESTING:
            raise InputError(f"nests elements more than {MAX_NESTING:,} deep")
        self._open.append(self._destination(tag, attributes))
        self._tags.append(tag)
        self._preformatted += tag == "pre"
        if tag in _BLOCKS or tag == "br":
            self._open[-1].append("\n" if tag == "br" else "\n\n")
        elif tag == "img" and len(attributes.get("alt", "")) == 1:  # a decorated initial
            self.data(attributes["alt"])
        elif tag == "meta" and "content" in attributes:
            name = attributes.get("name") or attributes.get("property") or ""
            self._meta.setdefault(name.lower().replace("dcterms.", "dc."), attributes["content"])

    def end(self, tag: str) -> None:
        self._preformatted -= tag == "pre"
        self._tags.pop()
        pieces = self._open.pop()
        if tag in _BLOCKS:
            pieces.append("\n\n")

    def data(self, text: str) -> None:
        pieces = self._open[-1]
        if not self._preformatted:
            text = _SPACES.sub(" ", text)
            text = text if pieces and pieces[-1][-1:] not in " \n" else text.lstrip(" ")
        if text:
            pieces.append(text)

    def comment(self, text: str) -> None:
        if text.startswith("[CDATA["):  # text in XHTML, but a comment to an HTML parser
            self.data(text.removeprefix("[CDATA[").removesuffix("]]"))

    def close(self) -> None:
        pass

    def document(self) -> Document:
        body = "".join(self._body)
        asides = dict.fromkeys("".join(pieces).strip() for pieces in self._asides)
        worded = [aside for aside in asides if any(map(str.isalpha, aside))]
        return Document(
            text=_BLANK_LINES.sub("\n\n", paragraphs([body, *worded])),
            title=stated(self._first("citation_title", "dc.title", "og:title")) or stated("".join(self._title or ())),
            author=stated(self._first("citation_author", "dc.creator", "author")),
            rights_statement=self._first("dc.rights", "copyright", "rights"),
        )

    def _destination(self, tag: str, attributes: Mapping[str, str]) -> list[str]:
        if tag in _UNSEEN:
            return []
        if tag == "title" and self._title is None:
            self._title = []
            return self._title
        is_note_mark = {tag, self._tags[-1]} == {"a", "sup"}
        if tag in _INTERRUPTING_TAGS or is_note_mark or _interrupts(attributes):
            self._asides.append([])
            return self._asides[-1]
        return self._open[-1]

    def _first(self, *names: str) -> str | None:
        return next(filter(None, map(self._meta.get, names)), None)


def _interrupts(attributes: Mapping[str, str]) -> bool:
    roles = " ".join(attributes.get(name, "") for name in ("epub:type", "role", "class"))
    return any(role.removeprefix("doc-") in _INTERRUPTING_ROLES for role in roles.split())
