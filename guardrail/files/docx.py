"""Word documents: the body with its tables, then text boxes, notes, diagrams, headers and footers."""

from collections.abc import Iterator
from pathlib import Path

from guardrail.errors import InputError
from guardrail.files.document import Document, paragraphs, stated
from guardrail.files.package import Element, Package, dublin_core, open_package, resolve

_SIDE_PARTS = ("footnotes", "endnotes", "diagramData", "header", "footer")
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, tracked deletions, pronunciation guides, and the second copy of a text box that is kept for old readers.
_SKIPPED = {"pPr", "rPr", "del", "moveFrom", "rt", "Fallback"}


def read(path: Path, encoding: str | None) -> Document:
    with open_package(path) as package:
        top = _related(package, "")
        if "officeDocument" not in top:
            raise InputError("is corrupt (it names no main document)")
        main = top["officeDocument"][0]
        related = _related(package, main)
        if "aFChunk" in related:
            raise InputError("holds imported text that Word has not merged yet; open it in Word and save it again")
        parts = [main, *(name for kind in _SIDE_PARTS for name in related.get(kind, ()))]
        text = paragraphs(dict.fromkeys(_part_text(package.xml(name)) for name in parts))
        properties = [package.xml(name) for name in top.get("core-properties", ()) if name in package]
    titles = [title for root in properties for title in dublin_core(root, "title")]
    title = stated(titles[0]) if titles else None
    # Word fills in the author from the account's name, so it counts only where someone also gave a title.
    return Document(text, title, stated(", ".join(dublin_core(properties[0], "creator"))) if title else None)


def _related(package: Package, part: str) -> dict[str, list[str]]:
    """The parts that `part` refers to, by kind."""
    listing = resolve(part, f"_rels/{part.rpartition('/')[2]}.rels")
    related: dict[str, list[str]] = {}
    for link in package.xml(listing).iter("{*}Relationship") if listing in package else ():
        related.setdefault(link.get("Type", "").rpartition("/")[2], []).append(resolve(part, link.get("Target", "")))
    return related


def _part_text(root: Element) -> str:
    stories = [root]  # grows as text boxes turn up
    return paragraphs("".join(_pieces(story, stories)) for story in stories)


def _pieces(parent: Element, stories: list[Element]) -> Iterator[str]:
    for element in parent.iterchildren("*"):
        name = element.tag.rpartition("}")[2]
        if name == "t":
            yield element.text or ""
        elif name in _MARKS:
            yield _MARKS[name]
        elif name == "txbxContent":
            stories.append(element)
        elif name not in _SKIPPED:
            yield from _pieces(element, stories)
            if name == "p":
                yield "\n\n"
