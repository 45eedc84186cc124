"""Findings in words, as JSON, and as a page that shows each beside its source."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from guardrail.files.disk import naming
from guardrail.index import Index
from guardrail.scan.findings import EXCERPT, Finding
from guardrail.scan.results import Results

MOST_SHOWN = 5_000  # findings on one page
MOST_SHOWN_OF_A_FILE = 200

_PAGE_START = b'<!doctype html>\n<meta name="generator" content="guardrail scan">'
_JSON_FIELDS = ("kind", "line", "record", "start", "end", "words", "source")  # no text: this goes into CI logs


def where(path: str, line: int | None, record: str | None) -> str:
    return path + (f":{line}" if line else "") + (f" (id {record})" if record else "")


def source_in_words(finding: Finding) -> str:
    source = finding.source
    if finding.kind == "passage":
        return f"“{source['title']}”" + (f" ({source['author']})" if source["author"] else "")
    if finding.kind == "mark":
        return f"marked {source['rights']}"
    if finding.kind == "notice":
        chunk = f"from the same document's notice on line {source['line']}" if "line" in source else None
        return ", ".join(
            str(part) for part in (*map(source.get, ("rights", "licence", "holder", "year")), chunk) if part
        )
    first = where(source["path"], source["line"], source["record"])
    return f"first at {first}" if finding.kind == "repeat" else f"{source['similarity']:.0%} like {first}"


def json_pieces(results: Results) -> Iterator[str]:
    """One line for each flagged file, a finding at a time."""
    for file, findings in results.by_file():
        yield f'{{"path": {json.dumps(file.name)}, "findings": ['
        for at, finding in enumerate(findings):
            yield ", " * (at > 0) + json.dumps({name: getattr(finding, name) for name in _JSON_FIELDS})
        yield "]}\n"


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_PAGE_START)) == _PAGE_START


def write_page(results: Results, summary: str, index: Index | None, path: Path) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    pages = Environment(loader=PackageLoader("guardrail.scan", "."), autoescape=True, undefined=StrictUndefined)
    page = pages.get_template("report.html").generate(results=results, summary=summary, files=_files(results, index))
    with naming(path), path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(page)


def _files(results: Results, index: Index | None) -> Iterator[tuple[str, list[dict[str, Any]], int]]:
    """Each flagged file's name, the findings shown, and how many more it has."""
    room = MOST_SHOWN
    for file, findings in results.by_file():
        shown = [_shown(finding, index) for finding in islice(findings, min(room, MOST_SHOWN_OF_A_FILE))]
        room -= len(shown)
        yield file.name, shown, sum(1 for _ in findings)


def _shown(finding: Finding, index: Index | None) -> dict[str, Any]:
    source, theirs = finding.source, finding.source_excerpt
    if index and finding.kind == "passage":
        theirs = index.text(source["work"], source["start"], min(source["end"], source["start"] + EXCERPT))
    longer = (finding.end or 0) - (finding.start or 0) > EXCERPT
    return vars(finding) | {"source": source_in_words(finding), "source_excerpt": theirs, "longer": longer}
