"""Files, folders and manifests as text and index entries. A format's library loads when that format is first read."""

from guardrail.files.entries import UnreadPagesWarning, read_entries, read_text
from guardrail.files.manifest import read_manifest
from guardrail.files.sources import Source, find_sources

__all__ = ["Source", "UnreadPagesWarning", "find_sources", "read_entries", "read_manifest", "read_text"]
