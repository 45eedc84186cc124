"""Which reader a file gets."""

from importlib import import_module
from pathlib import Path, PurePath

from guardrail.errors import InputError
from guardrail.files.disk import MAX_TEXT_BYTES, decode, read_bytes
from guardrail.files.document import Document

_MEDIA = (
    ".bmp .gif .heic .ico .jpeg .jpg .png .svg .tif .tiff .webp .flac .m4a .m4b .mp3 .wav .mov .mp4 .otf .ttf .woff2"
)
MEDIA = set(_MEDIA.split())

_READERS = {  # module: suffixes
    "markdown": ".md .markdown .mdx",
    "html": ".html .htm .xhtml",
    "pdf": ".pdf",
    "epub": ".epub",
    "docx": ".docx",
}
_PLAIN = (
    ".txt .text .rst .adoc .org .tex .log .srt .vtt .lrc .fountain "
    ".asm .bash .bat .c .cc .cfg .cjs .clj .cmake .cpp .cs .css .cu .cxx .dart .el .erl .ex .exs .f90 .fs .go .gradle "
    ".groovy .h .hh .hpp .hs .ini .java .jl .js .jsx .kt .kts .lisp .lua .m .mjs .ml .mm .php .pl .pm .proto .ps1 .py "
    ".pyi .r .rb .rs .s .scala .scss .sh .sol .sql .svelte .swift .tf .toml .ts .tsx .v .vb .vue .yaml .yml .zig .zsh"
)
_ADVICE = {
    **dict.fromkeys((".csv", ".tsv"), "write its texts as JSON Lines; a list of files goes to `index add --manifest`"),
    **dict.fromkeys((".doc", ".odt", ".pages", ".rtf"), "save it as .docx"),
    ".json": 'write it as JSON Lines (.jsonl), one {"text": ...} to a line',
}
_SUPPORTED = "use text (.txt), source code, Markdown, HTML, PDF, EPUB, DOCX or JSON Lines"

_FORMATS = {suffix: module for module, suffixes in _READERS.items() for suffix in suffixes.split()}
_FORMATS |= dict.fromkeys(("", *_PLAIN.split()), "plain")


def format_of(path: PurePath) -> str | None:
    """The name of a file's reader, "plain" if it needs none, or None."""
    return _FORMATS.get(path.suffix.lower())


def read_document(path: Path, encoding: str | None) -> Document:
    suffix, name = path.suffix.lower(), format_of(path)
    if name == "plain":
        document = Document(decode(read_bytes(path, MAX_TEXT_BYTES), encoding))
    elif name:
        document = import_module(f"guardrail.files.{name}").read(path, encoding)
    else:
        raise InputError(f"{suffix} files are not supported; {_ADVICE.get(suffix, _SUPPORTED)}")
    if not document.text or document.text.isspace():
        raise InputError("holds no text")
    return document
