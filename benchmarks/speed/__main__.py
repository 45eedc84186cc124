"""Times every feature through every interface: python benchmarks/speed books.csv

Each group runs in a process of its own, at the usual size and at ten times it. The rows of a table take turns in a
shuffled order, each time on a new input. Under 100 runs, the 99th percentile is the slowest run. Linux only.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

# In place of this folder, whose modules would hide the libraries that they are named after.
# ruff: noqa: E402
sys.path[0] = str(Path(__file__).resolve().parents[1])

from speed.bench import Options, in_new_process, run_group
from speed.building import build, with_vectors
from speed.report import print_table

GROUPS = (
    *("check", "start", "filter", "index", "notices", "judges", "decoding"),
    *("langchain", "llama_index", "openai", "cli", "http"),
)
NEED_VECTORS = {"start", "index"}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path, help="of UTF-8 books, with the columns file, title and author")
    parser.add_argument("--only", action="append", choices=GROUPS, metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--index", type=Path, help="of all the books, without vectors; else one is built")
    parser.add_argument("--vectors", type=Path, metavar="INDEX", help="the same with vectors; else most are made up")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=float, default=1, metavar="FACTOR", help="0.1 for a quick look, 10 for the tail")
    arguments = parser.parse_args()
    groups, manifest, targets = arguments.only or GROUPS, arguments.manifest, []
    with tempfile.TemporaryDirectory() as scratch:
        index = arguments.index or in_new_process(build, manifest, Path(scratch, "books"))
        vectors = arguments.vectors
        if not vectors and NEED_VECTORS.intersection(groups):
            vectors = in_new_process(with_vectors, index, Path(scratch, "vectors"))
        print(f"{len(os.sched_getaffinity(0))} cores, seed {arguments.seed}. Times are in ms, memory in MB.")
        options = Options(manifest, index, vectors, Path(scratch), arguments.seed, arguments.runs)
        for group in groups:
            print(f"\n## {group}", flush=True)
            targets += in_new_process(run_group, group, options)
    if targets:
        print("\n## targets")
        print_table(("", "target", "measured", "met"), targets)


if __name__ == "__main__":
    main()
