"""Samples as Markdown tables."""

import math
import statistics
from typing import NamedTuple


class Sample(NamedTuple):
    wall: float  # ms
    cpu: float  # ms, of all threads
    peak: float  # MB resident
    output: str = ""  # of a command


def median(samples, clock="wall"):
    return statistics.median(getattr(sample, clock) for sample in samples)


def percentile_99(samples):
    return sorted(sample.wall for sample in samples)[math.ceil(0.99 * len(samples)) - 1]


def figure(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def print_table(headings, lines):
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)


def print_rows(title, rows):
    headings = [title, "median", "99th percentile", "CPU, median", "runs", "peak memory"]
    if compared := any(row.unguarded for row in rows):
        headings += ["unguarded, median", "added to the median", "added to the 99th"]
    print_table(headings, [_own_cells(row) + (_added_cells(row) if compared else []) for row in rows])


def _own_cells(row):
    times = median(row.samples), percentile_99(row.samples), median(row.samples, "cpu")
    runs = f"{len(row.samples):,}" + (f" ({row.strays} drawn again)" if row.strays else "")
    return [row.name, *map(figure, times), runs, f"{max(sample.peak for sample in row.samples):,.0f}"]


def _added_cells(row):
    if not row.unguarded:
        return [""] * 3
    plain = row.unguarded.samples
    return [
        figure(median(plain)),
        *(figure(summary(row.samples) - summary(plain)) for summary in (median, percentile_99)),
    ]
