"""The zip archives of XML that EPUB and DOCX files are."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from guardrail.errors import InputError
from guardrail.files.disk import MAX_PACKAGE_BYTES, MAX_TEXT_BYTES, check_size

Element = etree._Element

_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, etree.XMLSyntaxError)


class Package:
    """Unpacks only the parts asked for, and no more than the limit in all."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in archive.infolist()}
        self._parts.update((part.filename, part) for part in archive.infolist())
        self._unpacked = 0

    def __contains__(self, name: str) -> bool:
        return name in self._parts or name.lower() in self._parts

    def read(self, name: str) -> bytes:
        if name not in self:
            raise InputError(f"is corrupt (it lacks {name})")
        part = self._parts.get(name) or self._parts[name.lower()]
        if part.flag_bits & 1:
            raise InputError("is encrypted; use a copy with no password")
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without bound
            raise InputError(f"is corrupt ({name} is compressed in a way that the format forbids)")
        self._unpacked += part.file_size
        check_size(self._unpacked, MAX_TEXT_BYTES, "unpacks to text")
        with self._archive.open(part) as stream:
            return stream.read(part.file_size + 1)  # bounded, since the declared size may be false

    def xml(self, name: str) -> Element:
        return etree.fromstring(self.read(name), etree.XMLParser(resolve_entities=False))


@contextmanager
def open_package(path: Path) -> Iterator[Package]:
    check_size(path.stat().st_size, MAX_PACKAGE_BYTES)
    with path.open("rb") as file:
        if file.read(4) == _OFFICE_CONTAINER:
            raise InputError("is encrypted, or an old Word file under a new name; save it again with no password")
        try:
            with zipfile.ZipFile(file) as archive:
                yield Package(archive)
        except UnicodeDecodeError as error:
            raise InputError("is corrupt (it holds text that is not Unicode, which the format requires)") from error
        except _DAMAGE as error:
            raise InputError(f"is corrupt ({error})") from error


def resolve(part: str, link: str) -> str:
    """The name of the part that a link in `part` points to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(link.partition("#")[0]))).lstrip("/")


def dublin_core(root: Element, name: str) -> list[str]:
    """The values of one Dublin Core field, such as "title"."""
    fields = root.iter(f"{{http://purl.org/dc/elements/1.1/}}{name}")
    return [" ".join(field.text.split()) for field in fields if field.text and field.text.strip()]
