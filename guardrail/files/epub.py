"""EPUB 2 and 3: the chapters in reading order."""

from pathlib import Path

from guardrail.errors import InputError
from guardrail.files import html
from guardrail.files.disk import decode
from guardrail.files.document import Document, paragraphs, stated
from guardrail.files.package import Element, Package, dublin_core, open_package, resolve

_ENCRYPTION = "META-INF/encryption.xml"


def read(path: Path, encoding: str | None) -> Document:
    with open_package(path) as package:
        root_file = package.xml("META-INF/container.xml").find(".//{*}rootfile")
        if root_file is None:
            raise InputError("is corrupt (it names no package document)")
        contents_name = root_file.get("full-path", "")
        contents = package.xml(contents_name)
        chapters = [resolve(contents_name, link) for link in _chapter_links(contents, contents_name, package)]
        if _encrypted_parts(package).intersection(chapters):
            raise InputError("is encrypted (DRM); use the publisher's unprotected copy")
        text = paragraphs(_chapter_text(package, name) for name in chapters)
    return Document(
        text=text,
        title=next(map(stated, dublin_core(contents, "title")), None),
        author=stated(", ".join(dublin_core(contents, "creator"))),
        rights_statement=" ".join(dublin_core(contents, "rights")) or None,
    )


def _chapter_links(contents: Element, contents_name: str, package: Package) -> list[str]:
    """The spine, then any other page but the table of contents: notes are sometimes left out of the spine."""
    items = {item.get("id"): item for item in contents.iter("{*}item")}
    spine = [reference.get("idref") for reference in contents.iter("{*}itemref")]
    if missing := [key for key in spine if key not in items]:
        raise InputError(f"is corrupt (it lacks the chapter {missing[0]})")
    others = [
        key
        for key, item in items.items()
        if "html" in item.get("media-type", "")
        and "nav" not in item.get("properties", "").split()
        and resolve(contents_name, item.get("href", "")) in package  # editors leave deleted pages listed
    ]
    pages = [items[key] for key in dict.fromkeys(spine + others)]
    return [page.get("href", "") for page in pages if not _is_bitmap(page.get("media-type", ""))]


def _is_bitmap(media_type: str) -> bool:
    return media_type.startswith("image/") and "svg" not in media_type


def _encrypted_parts(package: Package) -> set[str]:
    """Books without DRM have these too, for their fonts."""
    if _ENCRYPTION not in package:
        return set()
    return {resolve("", part.get("URI", "")) for part in package.xml(_ENCRYPTION).iter("{*}CipherReference")}


def _chapter_text(package: Package, name: str) -> str:
    return html.parse(decode(package.read(name), None)).text  # EPUB is always Unicode, whatever --encoding says
