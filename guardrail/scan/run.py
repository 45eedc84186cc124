"""One scan: files become jobs, jobs become parts, and the parts of a document become its findings."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from guardrail.files.jsonl import MAX_FAULTS
from guardrail.index import Index
from guardrail.matching.matches import merge
from guardrail.policy.evidence import Claim
from guardrail.scan.duplicates import Duplicates
from guardrail.scan.findings import File, Finding, Settings
from guardrail.scan.pieces import jobs
from guardrail.scan.pool import run_jobs
from guardrail.scan.results import Results
from guardrail.scan.worker import Part


@contextmanager
def scan(
    files: Sequence[File], settings: Settings, progress: Callable[[int], None] = lambda _: None
) -> Iterator[Results]:
    """The results last until the context ends. `progress` is told how many files are done."""
    with ExitStack() as stack:
        index = stack.enter_context(Index.open(settings.index)) if settings.index else None
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="guardrail-scan-")))
        results = stack.enter_context(closing(Results(files, folder, settings.encoding)))
        duplicates = Duplicates(results, folder, settings) if settings.duplicates else None
        with closing(run_jobs(jobs(files, settings.encoding), settings, index)) as parts:
            for (file, _), document in groupby(parts, lambda part: (part.file, part.line)):
                progress(file)
                _add_document(document, results, duplicates)
        progress(len(files))
        for file, count in results.bad_lines.items():
            if count > MAX_FAULTS:
                results.errors.append(f"{files[file].name}: and {count - MAX_FAULTS:,} more bad lines")
        results.cover_chunks()
        for number, finding in duplicates.find() if duplicates else ():
            results.add(number, finding)
        yield results


def _add_document(parts: Iterable[Part], results: Results, duplicates: Duplicates | None) -> None:
    number, unspoken = results.documents, True
    passages: list[tuple[Claim, Finding]] = []
    notices: dict[object, Finding] = {}  # one that recurs, like a page footer, is listed once
    warnings: dict[str, None] = {}
    for part in parts:
        passages += part.passages
        for notice in part.notices:
            notices.setdefault(tuple(value for key, value in notice.source.items() if key != "year"), notice)
        warnings.update(dict.fromkeys(part.warnings))
        unspoken &= part.unspoken
        if part.covering:
            results.add_covering(part.file, part.line, part.source, part.covering)
        if duplicates and part.hashed:
            duplicates.add(number, part.hashed)
        if part.error:
            _add_error(part.file, part.line, part.error, results)
    if duplicates:
        duplicates.end(number)
    results.warnings += warnings
    results.add_document(part.file, part.line, part.record, part.source, unspoken)
    for finding in (*notices.values(), *_joined(passages)):
        results.add(number, finding)


def _add_error(file: int, line: int | None, message: str, results: Results) -> None:
    if line:
        results.add_bad_line(file, line)
    else:
        results.unread.add(file)
    if not line or results.bad_lines[file] <= MAX_FAULTS:
        results.errors.append(message)


def _joined(passages: list[tuple[Claim, Finding]]) -> Iterator[Finding]:
    """Each passage once, though several blocks saw it. A work that the whole document only quotes is left out."""
    openings = {(claim.work.id, finding.start): finding for claim, finding in passages}
    matches = merge(claim.match for claim, _ in passages if claim.match)
    words: Counter[str] = Counter()
    for match in matches:
        words[match.work.id] += match.words
    copied = {
        claim.work.id
        for claim, _ in passages
        if not claim.only_quoted or (claim.limits and words[claim.work.id] > claim.limits.run)
    }
    for match in matches:
        if match.work.id in copied:
            finding = openings[match.work.id, match.start]
            source = finding.source | {"start": match.work_start, "end": match.work_end}
            yield replace(finding, end=match.end, words=match.words, source=source)
