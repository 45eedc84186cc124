"""What every command needs to write to a terminal."""

import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from guardrail.text.credit import printable

__all__ = ["counted", "printable", "progress", "report"]


def progress() -> Progress:
    """Bars on standard error, shown only in a terminal."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def report(level: str, message: object) -> None:
    print(f"{level}: {printable(str(message))}", file=sys.stderr)
