"""`guardrail scan`: checks the arguments, chooses the files and runs the scan."""

import argparse
import os
import signal
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from guardrail.cli.index_add import without_media
from guardrail.cli.scan_table import listed, summary_of, table
from guardrail.cli.terminal import counted, printable, progress, report
from guardrail.errors import GuardrailError, InputError
from guardrail.files import find_sources
from guardrail.files.disk import check_encoding, naming
from guardrail.files.sources import is_visible
from guardrail.index import Index
from guardrail.policy import Policy
from guardrail.scan.clean import write_clean
from guardrail.scan.findings import File, Settings
from guardrail.scan.report import is_report, json_pieces, write_page
from guardrail.scan.results import Results
from guardrail.scan.run import scan


def run(arguments: argparse.Namespace) -> int:
    say = sys.stderr if arguments.json else sys.stdout
    with _failing_with_an_error(), ExitStack() as stack:
        settings = _settings(arguments)
        _check_outputs(arguments)
        files = _files(arguments)
        with progress() as bars:
            task = bars.add_task("Files", total=len(files))
            results = stack.enter_context(scan(files, settings, lambda done: bars.update(task, completed=done)))
        summary = summary_of(results, settings)
        if arguments.html:
            with Index.open(settings.index) if settings.index else nullcontext() as index:
                write_page(results, summary, index, Path(arguments.html))
        sys.stdout.writelines(json_pieces(results) if arguments.json else table(results))
        sys.stdout.flush()
        for level, messages in (("warning", results.warnings), ("error", results.errors)):
            for message in messages:
                report(level, message)
        print(summary, file=say, flush=True)
        if arguments.clean:
            print(_clean(results, arguments, settings), file=say)
        return 2 if results.errors else 1 if results.flagged else 0


def _settings(arguments: argparse.Namespace) -> Settings:
    for name in ("index", "policy", "html", "clean"):
        if getattr(arguments, name) == "":  # an unset shell variable must not turn a check off
            raise InputError(f"--{name} is empty.")
    sizes = {name: value for name in ("repeat_words", "similarity") if (value := getattr(arguments, name))}
    if sizes and not arguments.duplicates:
        raise InputError("--repeat-words and --similarity need --duplicates.")
    return Settings(
        index=arguments.index,
        policy=Policy.load(arguments.policy) if arguments.policy else Policy(),
        encoding=check_encoding(arguments.encoding) if arguments.encoding else None,
        duplicates=arguments.duplicates,
        jobs=arguments.jobs,
        **sizes,
    )


def _check_outputs(arguments: argparse.Namespace) -> None:
    """Before the scan, which may take hours."""
    if arguments.html:
        page = Path(arguments.html)
        with naming(page):
            if not page.parent.is_dir():
                raise InputError("its folder does not exist")
            if page.exists() and not (page.is_file() and (is_report(page) or _is_empty(page))):
                raise InputError("exists and is not a scan's report, so it is left alone; give --html another name")
    if arguments.clean:
        folder = Path(os.path.realpath(arguments.clean))
        with naming(arguments.clean):
            if folder.exists() and any(folder.iterdir()):
                raise InputError("is not empty; give --clean a new or empty folder")
            if any(folder.is_relative_to(os.path.realpath(path)) for path in arguments.paths):
                raise InputError("lies in what is scanned; give --clean a folder outside it")
            if arguments.html and Path(os.path.realpath(arguments.html)).is_relative_to(folder):
                raise InputError("would hold the report, which quotes what was cut; give --html a place outside it")


def _files(arguments: argparse.Namespace) -> list[File]:
    hidden = []

    def wanted(path: Path) -> bool:
        if any(map(path.match, arguments.exclude)):
            return False
        if not is_visible(path):
            hidden.append(path)
        return is_visible(path)

    if not all(Path(pattern).parts for pattern in arguments.exclude):
        raise InputError("--exclude needs a name or a pattern, such as '*.json'.")
    found = find_sources(arguments.paths, filter(None, (arguments.index, arguments.html)), wanted)
    if hidden:
        report("warning", f"passed over {counted(len(hidden), 'hidden path')}, such as {min(hidden)}")
    if not (sources := without_media(found, arguments.paths)):
        raise InputError("There is nothing to scan.")
    if empty := [source.path for source in sources if _is_empty(source.path)]:  # as a failed export leaves
        report("warning", f"found {counted(len(empty), 'empty file')}, such as {empty[0]}")
    return [File(source.path, str(source.path)) for source in sources]


def _is_empty(path: Path) -> bool:
    with suppress(OSError):  # reading it names the fault
        return path.is_file() and not path.stat().st_size
    return False


@contextmanager
def _failing_with_an_error() -> Iterator[None]:
    """A traceback's exit status would read as findings, and a cancelled job would leave its scratch files."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (GuardrailError, BrokenPipeError):
        raise
    except Exception as error:
        advice = " Scratch files go where TMPDIR says." if isinstance(error, OSError | sqlite3.Error) else ""
        raise GuardrailError(f"The scan failed: {type(error).__name__}: {error}.{advice}") from error
    finally:
        signal.signal(signal.SIGTERM, before)


def _clean(results: Results, arguments: argparse.Namespace, settings: Settings) -> str:
    """The copy has the layout of the deepest folder that holds all the paths."""
    named = [Path(os.path.abspath(path)) for path in arguments.paths]  # noqa: PTH100 - a link keeps its own name
    top = os.path.commonpath([path if path.is_dir() else path.parent for path in named])
    places = [Path(os.path.relpath(file.path, top)) for file in results.files]
    folder = Path(arguments.clean)
    with naming(folder), progress() as bars:
        bars.add_task("Cleaning", total=None)
        folder.mkdir(parents=True, exist_ok=True)
        count, removed = write_clean(results, places, folder, settings)
    unread = " What could not be read is left out." if results.errors else ""
    return printable(f"Wrote {counted(count, 'file')} to {folder}. Removed: {listed(removed) or 'nothing'}.{unread}")
