"""Opening files: size limits, the choice of codec, and errors that name the file."""

import codecs
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from guardrail.errors import InputError

MB = 1_000_000
MAX_TEXT_BYTES = 200 * MB
MAX_MARKUP_BYTES = 100 * MB
MAX_MARKDOWN_BYTES = 20 * MB
MAX_PACKAGE_BYTES = 2_000 * MB  # PDF, EPUB and DOCX, which are mostly pictures when large

_MARKS = {  # UTF-32 first: its mark starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Turn a failure to read into an InputError that starts with the file or line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    except UnicodeError as error:
        raise InputError(
            f"{place}: is not {getattr(error, 'encoding', 'valid')} text; "
            "pass --encoding with the file's encoding (cp1252 is usual on Windows), or save it as UTF-8"
        ) from error
    except OSError as error:
        raise InputError(f"{place}: {(error.strerror or str(error)).lower()}") from error


def check_file(path: Path) -> None:
    """Refuse anything but a regular file that holds something."""
    if "\0" in str(path):
        raise InputError("is not a valid path")
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        next(path.iterdir(), None)  # raises the true cause if the folder cannot be listed
        raise InputError("is a folder with no visible files, or stands where a file is expected")
    if not stat.S_ISREG(status.st_mode):
        raise InputError("is not a regular file")
    if not status.st_size:
        raise InputError("is empty")


def check_size(size: int, limit: int, what: str = "is") -> None:
    if size > limit:
        raise InputError(f"{what} over the limit of {limit // MB:,} MB; split it")


def codec_for(data: bytes, encoding: str | None) -> str:
    """The codec that a byte-order mark names, else the caller's, else UTF-8."""
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"cannot be read as {encoding!r}, which is not an encoding; check --encoding") from None
    return next((codec for mark, codec in _MARKS.items() if data.startswith(mark)), encoding or "utf-8")


def decode(data: bytes, encoding: str | None) -> str:
    """Bytes as text with "\\n" line ends."""
    codec = codec_for(data, encoding)
    if codec == "utf-8" and b"\0" in data:
        raise InputError("is binary, not text; if it is UTF-16 with no byte-order mark, pass --encoding utf-16-le")
    text = data.decode(codec)
    if "\0" in text:
        raise InputError(f"is binary, not {codec} text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_bytes(path: Path, limit: int) -> bytes:
    check_size(path.stat().st_size, limit)
    return path.read_bytes()
