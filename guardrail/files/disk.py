"""Opening files: size limits, the choice of codec, and errors that name the file."""

import codecs
import io
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from guardrail.errors import InputError
from guardrail.files.sources import is_visible

MB = 1_000_000
MAX_TEXT_BYTES = 100 * MB
MAX_MARKDOWN_BYTES = 20 * MB
MAX_PACKAGE_BYTES = 2_000 * MB  # PDF, EPUB and DOCX, which are mostly pictures when large

_CHUNK = 1 << 16
_NOT_TEXT = "holds NUL bytes, so it is not text; for UTF-16 with no BOM, pass --encoding utf-16-le"
_MARKS = {  # UTF-32 first: its mark starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


@contextmanager
def naming(place: object, option: str = "--encoding") -> Iterator[None]:
    """Turn a failure to read into an InputError that starts with the file or line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    except UnicodeError as error:
        raise InputError(
            f"{place}: is not {getattr(error, 'encoding', 'valid')} text; "
            f"pass {option} with the file's encoding (cp1252 is usual on Windows), or save it as UTF-8"
        ) from error
    except OSError as error:
        raise InputError(f"{place}: {(error.strerror or str(error)).lower()}") from error


def check_file(path: Path, may_be_empty: bool = False) -> None:
    """Refuse anything but a regular file."""
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise InputError("is a folder with nothing to read" if _is_bare(path) else "is a folder, not a file")
    if not stat.S_ISREG(status.st_mode):
        raise InputError("is not a regular file")
    if not status.st_size and not may_be_empty:
        raise InputError("is empty")


def _is_bare(folder: Path) -> bool:
    return not any(child.is_file() and is_visible(child) for child in folder.iterdir())


def check_size(size: int, limit: int, what: str = "is") -> None:
    if size > limit:
        raise InputError(f"{what} over the limit of {limit // MB:,} MB; split it")


def check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is not an encoding; use a name such as cp1252, shift_jis or utf-16-le") from None
    return name


def _codec_for(data: bytes, encoding: str | None) -> str:
    """The codec that a byte-order mark names, else the caller's, else UTF-8."""
    stated = check_encoding(encoding) if encoding else "utf-8"
    return next((codec for mark, codec in _MARKS.items() if data.startswith(mark)), stated)


def _check_not_utf8(data: bytes, codec: str) -> None:
    """One --encoding covers a whole folder, and would turn its UTF-8 files into nonsense that matches nothing."""
    if codec.startswith("utf-8") or b"\0" in data or b"\x1b" in data:  # UTF-16 and ISO 2022 can pass for UTF-8
        return
    text = data.decode(errors="replace")
    if text.encode() == data and text != data.decode(codec, errors="replace"):
        raise InputError(f"is UTF-8, not {codec}; read it with no encoding given")


def decode(data: bytes, encoding: str | None) -> str:
    """Bytes as text with "\\n" line ends."""
    codec = _codec_for(data, encoding)
    _check_not_utf8(data, codec)
    if (codec == "utf-8" and b"\0" in data) or "\0" in (text := data.decode(codec)):
        raise InputError(_NOT_TEXT)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_bytes(path: Path, limit: int) -> bytes:
    check_size(path.stat().st_size, limit)
    return path.read_bytes()


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """What `decode` gives, as a stream."""
    with path.open("rb") as raw, io.TextIOWrapper(raw, _codec_for(raw.peek(4), encoding)) as text:
        if text.encoding == "utf-8" and b"\0" in raw.peek(4):
            raise InputError(_NOT_TEXT)
        if encoding:
            _check_not_utf8(_first_beyond_ascii(path), text.encoding)
        yield text


def read_chunks(path: Path, encoding: str | None) -> Iterator[str]:
    """A text file of any size, a little at a time."""
    with open_text(path, encoding) as text:
        while chunk := text.read(_CHUNK):
            if "\0" in chunk:
                raise InputError(_NOT_TEXT)
            yield chunk


def _first_beyond_ascii(path: Path) -> bytes:
    """The first stretch that tells encodings apart. It ends on an ASCII byte, so inside no UTF-8 character."""
    with path.open("rb") as raw:
        data = next((chunk for chunk in iter(lambda: raw.read(_CHUNK), b"") if not chunk.isascii()), b"")
        data += raw.read(_CHUNK)
        return data.rstrip(bytes(range(128, 256))) if raw.read(1) else data
