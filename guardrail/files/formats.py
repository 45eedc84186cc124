"""Which reader a file gets."""

from importlib import import_module
from pathlib import Path

from guardrail.errors import InputError
from guardrail.files.disk import MAX_TEXT_BYTES, decode, read_bytes
from guardrail.files.document import Document

JSON_LINES = (".jsonl", ".ndjson")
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
    **dict.fromkeys((".csv", ".tsv"), "if it is a manifest, pass it with --manifest"),
    **dict.fromkeys((".doc", ".odt", ".pages", ".rtf"), "save it as .docx"),
    ".json": 'write it as JSON Lines (.jsonl), one {"text": ...} to a line',
}
_SUPPORTED = "use text (.txt), source code, Markdown, HTML, PDF, EPUB, DOCX or JSON Lines"

_MODULES = {suffix: module for module, suffixes in _READERS.items() for suffix in suffixes.split()}
_PLAIN_SUFFIXES = {"", *_PLAIN.split()}


def read_document(path: Path, encoding: str | None) -> Document:
    suffix = path.suffix.lower()
    if suffix in _PLAIN_SUFFIXES:
        document = Document(decode(read_bytes(path, MAX_TEXT_BYTES), encoding))
    elif suffix in _MODULES:
        document = import_module(f"guardrail.files.{_MODULES[suffix]}").read(path, encoding)
    else:
        raise InputError(f"{suffix} files are not supported; {_ADVICE.get(suffix, _SUPPORTED)}")
    if not document.text or document.text.isspace():
        raise InputError("holds no text")
    return document
