"""Writes a copy of the corpus in which a scan finds nothing."""

import shutil
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from guardrail.errors import GuardrailError
from guardrail.files import UnreadPagesWarning, read_text
from guardrail.files.disk import naming, open_text, read_chunks
from guardrail.files.formats import format_of
from guardrail.files.jsonl import is_json_lines, read_lines, split_record, with_text
from guardrail.scan.findings import CUT_OUT, PROTECTED, File, Finding, Kind, Settings
from guardrail.scan.results import Results
from guardrail.scan.run import scan
from guardrail.text.spans import joined
from guardrail.types import Span

_MOST_ROUNDS = 20
_SEAM = "\n"  # stands for a cut, so that the words on its two sides do not join


def write_clean(
    results: Results, places: Sequence[Path], folder: Path, settings: Settings
) -> tuple[int, Counter[Kind]]:
    """Puts each file at its place in the empty folder. Gives the number of files, and what was removed.

    A cut can bring a new finding about, so the copy is scanned and cut again until it is clean. Only then does it show.
    """
    removed: Counter[Kind] = Counter()
    with TemporaryDirectory(dir=folder, prefix=".unfinished-") as scratch, ExitStack() as last_round:
        for turn in range(_MOST_ROUNDS):
            draft = Path(scratch, str(turn))
            draft.mkdir()
            files = _write_round(results, places, draft, settings.encoding, removed)
            places = [file.path.relative_to(draft) for file in files]
            last_round.close()
            last_round.callback(shutil.rmtree, draft)
            results = last_round.enter_context(scan(files, settings))
            if results.errors:
                raise GuardrailError(f"The cleaned copy could not be checked, so none was written: {results.errors[0]}")
            if not results.flagged:
                for child in list(draft.iterdir()):
                    child.rename(folder / child.name)
                return len(files), removed
    raise GuardrailError(f"The copy still had findings after {_MOST_ROUNDS} rounds of cuts, so none was written.")


def _write_round(
    results: Results, places: Sequence[Path], draft: Path, encoding: str | None, removed: Counter[Kind]
) -> list[File]:
    # Duplicates wait until all else is gone: the first copy may be in a document that is about to be left out.
    early = bool(results.errors) or any(results.counts[kind] for kind in PROTECTED)
    kinds = [kind for kind in results.counts if kind in PROTECTED or not early]
    removed.update({kind: results.counts[kind] for kind in kinds})
    written, taken = [], {part for place in places for part in (place, *place.parents)}
    for number, (file, place) in enumerate(zip(results.files, places, strict=True)):
        if number in results.unread:
            continue
        findings = (finding for finding in results.findings(number) if finding.kind in kinds)
        changed = number in results.bad_lines or any(one.kind in kinds for one in results.findings(number))
        extracted = changed and not is_json_lines(file.path) and format_of(file.path) != "plain"
        while extracted and place in taken:  # its own place is, so it gets the suffix at least once
            place = place.with_name(f"{place.name}.txt")
        target = draft / place
        with naming(f"{file.name}: cannot be copied"):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.touch(exist_ok=False)
            if not changed:
                shutil.copyfile(file.path, target)
            elif not _write_changed(file.path, target, findings, results.bad_lines_of(number), extracted, encoding):
                target.unlink()
                _remove_empty_folders(target.parent, draft)
                continue
        written.append(File(target, file.name))
    return written


def _write_changed(
    path: Path, target: Path, findings: Iterator[Finding], bad: Iterator[int], extracted: bool, encoding: str | None
) -> bool:
    """In the file's own encoding and line ends. False if nothing is left of it."""
    codec, line_end = ("utf-8-sig" if encoding else "utf-8", "\n") if extracted else _style(path, encoding)
    if is_json_lines(path):
        pieces = _records(read_lines(path, encoding), findings, bad, unicode=codec.lower().startswith("utf"))
    elif (spans := _cuts(findings)) is not None:
        with warnings.catch_warnings(action="ignore", category=UnreadPagesWarning):  # the scan has named them
            pieces = _without(spans, [read_text(path, encoding)] if extracted else read_chunks(path, encoding))
    else:
        return False
    worded = False
    with target.open("w", encoding=codec, newline=line_end) as file:
        for piece in pieces:
            file.write(piece)
            worded = worded or _has_words(piece)
    return worded


def _style(path: Path, encoding: str | None) -> tuple[str, str]:
    with open_text(path, encoding) as text:
        while not text.newlines and text.read(1 << 16):
            pass
        return text.encoding, text.newlines if isinstance(text.newlines, str) else "\n"


def _records(
    lines: Iterator[tuple[int, str]], findings: Iterator[Finding], bad: Iterator[int], unicode: bool
) -> Iterator[str]:
    flagged = ((line, _cuts(group)) for line, group in groupby(findings, lambda finding: finding.line))
    (next_flagged, spans), next_bad = next(flagged, (0, None)), next(bad, 0)
    for number, line in lines:
        if number == next_bad:
            next_bad = next(bad, 0)
        elif number == next_flagged:
            if spans and _has_words(text := "".join(_without(spans, [split_record(line)[0]]))):
                yield with_text(line, text, ensure_ascii=line.isascii() or not unicode) + "\n"
            next_flagged, spans = next(flagged, (0, None))
        else:
            yield line + "\n"


def _cuts(findings: Iterable[Finding]) -> list[Span] | None:
    """None if the whole document goes."""
    spans = []
    for finding in findings:
        if finding.kind not in CUT_OUT or finding.start is None or finding.end is None:
            return None
        spans.append((finding.start, finding.end))
    return joined(spans)


def _without(spans: list[Span], chunks: Iterable[str]) -> Iterator[str]:
    waiting, offset, resume = spans[::-1], 0, 0
    for chunk in chunks:
        while waiting and waiting[-1][0] < offset + len(chunk):
            start, end = waiting.pop()
            yield chunk[max(resume - offset, 0) : start - offset] + _SEAM
            resume = end
        yield chunk[max(resume - offset, 0) :]
        offset += len(chunk)


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _remove_empty_folders(folder: Path, top: Path) -> None:
    while folder != top and not any(folder.iterdir()):
        folder.rmdir()
        folder = folder.parent
