"""Files, folders and manifests as text and index entries. A format's library loads when that format is first read."""

from guardrail.files.entries import UnreadPagesWarning, read_entries, read_text
from guardrail.files.jsonl import file_of
from guardrail.files.manifest import read_manifest
from guardrail.files.sources import Source, find_sources, identity_of, respelt

__all__ = [
    "Source",
    "UnreadPagesWarning",
    "file_of",
    "find_sources",
    "identity_of",
    "read_entries",
    "read_manifest",
    "read_text",
    "respelt",
]
