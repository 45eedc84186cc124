"""Fresh processes: `Guard.load`, the first request beside the median, and memory with the default models."""

import asyncio
import os
import statistics
from dataclasses import replace

from guardrail import Guard
from speed.bench import Bench, in_new_process, timed
from speed.check import target_rows
from speed.report import figure, median, print_table

PROCESSES = 3  # for each case without vectors; one with them
LATER_REQUESTS = 11
MOST_FIRST = 2  # times the median
MOST_MEGABYTES = 1200


async def first_requests(options, folder, case):
    """The case's name, samples of the load, the first and later requests, and the peak. None if the first strayed."""
    inputs = Bench(options).inputs
    guard, load = await timed(Guard.load, [folder], os.getpid())
    assert guard.index.embedded == (folder == options.vectors), f"{folder} is not the kind of index asked for"
    rows = target_rows(guard.check, inputs)
    first = await rows[case].sample()
    if rows[case].strays:
        return None
    later = [await rows[case].sample() for _ in range(LATER_REQUESTS)]
    if folder == options.vectors:  # a long question is also searched by vectors
        rows.append(replace(rows[0], make=lambda: (inputs.unprotected(60),), expect=bool))
    others = [await row.sample() for row in rows for _ in range(2)]
    return rows[case].name, load, first, later, max(sample.peak for sample in (load, first, *later, *others))


def in_this_process(options, folder, case):
    return asyncio.run(first_requests(options, folder, case))


async def run(bench):
    options, lines = bench.options, []
    indexes = ("without vectors", options.index, bench.runs(PROCESSES, 1)), ("with vectors", options.vectors, 1)
    for which, folder, processes in indexes:
        most = 0
        for case in range(3):
            runs = []
            while len(runs) < processes:
                seeded = replace(options, seed=bench.inputs.random.getrandbits(32))
                runs += filter(None, [in_new_process(in_this_process, seeded, folder, case)])
            (name, *_), loads, firsts, laters, peaks = zip(*runs, strict=True)
            pairs = list(zip(firsts, laters, strict=True))
            ratios = [first.wall / median(later) for first, later in pairs]
            in_cpu = statistics.median(first.cpu / median(later, "cpu") for first, later in pairs)
            ratio, most = statistics.median(ratios), max(most, *peaks)
            figures = median(loads), median(firsts), statistics.median(map(median, laters)), ratio, max(ratios)
            lines.append([which, name, *map(figure, figures), str(processes), figure(max(peaks))])
            wanted = f"at most {MOST_FIRST} times the median"
            measured = f"{figure(ratio)} times ({figure(in_cpu)} in CPU time)"
            bench.target(f"First {name}; {which}", wanted, measured, ratio <= MOST_FIRST)
        bench.target(f"Peak memory; {which}", f"under {MOST_MEGABYTES:,} MB", f"{most:,.0f} MB", most < MOST_MEGABYTES)
    times = "imports and load", "first request", "later ones", "first over later", "the worst process"
    print_table(("index", "request", *times, "processes", "peak memory"), lines)
