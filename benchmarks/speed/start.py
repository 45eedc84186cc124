"""Fresh processes: `Guard.load`, the first request beside the median, and memory with the default models."""

import asyncio
import os
import statistics
from dataclasses import replace

from speed.bench import Bench, in_new_process, timed
from speed.check import target_rows
from speed.inputs import extent
from speed.report import figure, median, print_table

from guardrail import Guard, Index

PROCESSES = 3  # for each case without vectors; one with them
LATER_REQUESTS = 15
MOST_FIRST = 2  # times the median
MOST_MEGABYTES = 1200


async def first_requests(options, folder, case):
    """The case's name, samples of the load, the first and later requests, and the peak. None if the first strayed."""
    inputs = Bench(options).inputs
    with Index.open(folder) as index:
        _, characters = extent(index)
    guard, load = await timed(Guard.load, [folder], os.getpid())
    rows = target_rows(guard.check, inputs, characters=None if folder == options.index else characters)
    first = await rows[case].sample()
    if rows[case].strays:
        return None
    later = [await rows[case].sample() for _ in range(LATER_REQUESTS)]
    if guard.index.embedded:  # a long question is also searched by vectors
        rows.append(replace(rows[0], make=lambda: (inputs.unprotected(60),), expect=bool))
    others = [await row.sample() for row in rows for _ in range(3)]
    return rows[case].name, load, first, later, max(sample.peak for sample in (load, first, *later, *others))


def in_this_process(options, folder, case):
    return asyncio.run(first_requests(options, folder, case))


async def run(bench):
    options, lines = bench.options, []
    for folder, processes in ((options.index, bench.runs(PROCESSES, 1)), (options.vectors, 1)):
        with Index.open(folder) as index:
            which = f"{extent(index)[0]} {'with' if index.embedded else 'without'} vectors"
        most = 0
        for case in range(3):
            runs = []
            while len(runs) < processes:
                seeded = replace(options, seed=bench.inputs.random.getrandbits(32))
                runs += filter(None, [in_new_process(in_this_process, seeded, folder, case)])
            (name, *_), loads, firsts, laters, peaks = zip(*runs, strict=True)
            ratios = [first.wall / median(later) for first, later in zip(firsts, laters, strict=True)]
            ratio, most = statistics.median(ratios), max(most, *peaks)
            figures = median(loads), median(firsts), statistics.median(map(median, laters)), ratio, max(ratios)
            lines.append([which, name, *map(figure, figures), str(processes), figure(max(peaks))])
            wanted = f"at most {MOST_FIRST} times the median"
            bench.target(f"First {name}; {which}", wanted, f"{figure(ratio)} times", ratio <= MOST_FIRST)
        bench.target(f"Peak memory; {which}", f"under {MOST_MEGABYTES:,} MB", f"{most:,.0f} MB", most < MOST_MEGABYTES)
    times = "imports and load", "first request", "later ones", "first over later", "the worst process"
    print_table(("index", "request", *times, "processes", "peak memory"), lines)
