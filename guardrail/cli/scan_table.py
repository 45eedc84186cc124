"""What `guardrail scan` prints."""

from collections import Counter
from collections.abc import Iterator

from rich.cells import cell_len

from guardrail.cli.terminal import counted, printable
from guardrail.scan.findings import Kind, Settings
from guardrail.scan.report import source_in_words, where
from guardrail.scan.results import Results

_HEADER = ("PLACE", "CHARACTERS", "FINDING", "WORDS", "SOURCE")
_WIDEST = 60  # a longer place pushes its row along, and is never cut


def table(results: Results) -> Iterator[str]:
    """One line a finding, so that `grep` finds whole rows."""
    widths = [0] * 4
    for row in _rows(results):
        widths = [min(max(width, cell_len(cell)), _WIDEST) for width, cell in zip(widths, row, strict=False)]
    for place, span, kind, words, source in _rows(results) if results.flagged else ():
        padding = " " * (widths[0] - cell_len(place))
        yield f"{place}{padding}  {span:{widths[1]}}  {kind:{widths[2]}}  {words:>{widths[3]}}  {source}\n"


def _rows(results: Results) -> Iterator[tuple[str, ...]]:
    yield _HEADER
    for file, findings in results.by_file():
        for finding in findings:
            span = "" if finding.start is None else f"{finding.start}-{finding.end}"
            place, words = where(file.name, finding.line, finding.record), f"{finding.words:,}" if finding.words else ""
            yield printable(place), span, finding.kind.replace("_", "-"), words, printable(source_in_words(finding))


def summary_of(results: Results, settings: Settings) -> str:
    files = counted(len(results.files), "file")
    found = f"{len(results.flagged):,} of {files} flagged: {listed(results.counts)}."
    errors = len(results.unread) + results.bad_lines.total()
    return (
        (found if results.flagged else f"No findings in {files}.")
        + (f" {counted(errors, 'error')}: not everything was checked." if errors else "")
        + ("" if settings.index else " With no --index, copies of works were not looked for.")
    )


def listed(counts: Counter[Kind]) -> str:
    return ", ".join(counted(count, kind.replace("_", "-")) for kind, count in sorted(counts.items()))
