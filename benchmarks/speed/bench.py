"""Runs a group's rows in turns and keeps their samples."""

import asyncio
import inspect
import multiprocessing
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from speed.inputs import Inputs
from speed.report import Sample, print_rows

SCALES = {1: "The usual size", 10: "Ten times the usual size"}
FEWEST_RUNS = 3
MOST_STRAYS = 10  # in a row


@dataclass(frozen=True)
class Options:
    manifest: Path
    index: Path
    vectors: Path | None
    scratch: Path
    seed: int
    runs: float


@dataclass
class Row:
    name: str
    call: Callable  # may be async, and may return the `Sample` that another process took
    make: Callable[[], tuple]  # new arguments; not timed
    expect: Callable[..., object]  # whether the result shows that the call took the path that `name` gives
    runs: int
    process: int = field(default_factory=os.getpid)  # the one whose CPU time and memory count
    unguarded: "Row | None" = None
    samples: list[Sample] = field(default_factory=list)
    strays: int = 0

    async def sample(self):
        """A drawn text may stray from the path, by naming a book, say. That run is counted and made again."""
        for _ in range(MOST_STRAYS):
            result, sample = await timed(self.call, self.make(), self.process)
            if self.expect(result):
                return sample
            self.strays += 1
        raise AssertionError(f"{self.name!r} does not take its path. The last result: {result!r:.500}")


class Bench:
    def __init__(self, options):
        self.options = options
        self.inputs = Inputs(options.manifest, options.seed)
        self.targets = []
        self.warm_up = True  # the start group times first calls

    def runs(self, usual, fewest=FEWEST_RUNS):
        return max(round(usual * self.options.runs), fewest)

    async def table(self, title, rows):
        everything = [*rows, *(row.unguarded for row in rows if row.unguarded)]
        for row in everything if self.warm_up else ():
            await row.sample()
        turns = [row for row in everything for _ in range(self.runs(row.runs))]
        self.inputs.random.shuffle(turns)
        for row in turns:
            row.samples.append(await row.sample())
        print_rows(title, rows)

    async def at_both_sizes(self, rows_at):
        for scale, title in SCALES.items():
            await self.table(title, rows_at(scale))

    def target(self, name, wanted, measured, met):
        self.targets.append((name, wanted, measured, "yes" if met else "no"))


async def timed(call, arguments, process):
    Path(f"/proc/{process}/clear_refs").write_text("5")  # resets the peak
    clock = ~process << 3 | 2  # what clock_getcpuclockid(3) gives
    cpu, wall = time.clock_gettime(clock), time.perf_counter()
    if inspect.isawaitable(result := call(*arguments)):
        result = await result
    wall, cpu = time.perf_counter() - wall, time.clock_gettime(clock) - cpu
    return result, result if isinstance(result, Sample) else Sample(1000 * wall, 1000 * cpu, peak_megabytes(process))


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) * 1024 / 1e6


def new_process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def in_new_process(function, *arguments):
    with new_process() as process:
        return process.submit(function, *arguments).result()


def run_group(name, options):
    bench = Bench(options)
    asyncio.run(import_module(f"speed.{name}").run(bench))
    return bench.targets
