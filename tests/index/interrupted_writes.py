"""Run by test_durability.py: repeats one write on copies of an index, and stops it later each time.

Prints each copy's folder and how its write ended, until one succeeds.
"""

import itertools
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

from guardrail import CatalogueError, Entry, Index

CALLS_THAT_WRITE = {"execute", "executemany", "rollback", "open", "write", "fsync", "unlink", "close"}


def kill_at_call(step):
    calls = itertools.count()

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in CALLS_THAT_WRITE and next(calls) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)


def refuse_bytes(step):
    resource.setrlimit(resource.RLIMIT_FSIZE, (step * 12_000, resource.RLIM_INFINITY))


def kill_at_byte(step):
    """The kernel ends the process as a file passes the limit, which may be inside SQLite's commit."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    refuse_bytes(step)


def write(folder, change, text):
    index = Index.open(folder, create=True)
    if change == "remove":
        index.remove("Old")
    else:
        index.add_many([Entry(text, "New", "old.txt" if change == "replace" else "new.txt")])


def main(original, stop, change):
    text = sys.stdin.read()
    for step in itertools.count():
        folder = f"{original}-{step}"
        if Path(original).exists():
            shutil.copytree(original, folder)
        if not os.fork():
            globals()[stop](step)
            try:
                write(folder, change, text)
            except CatalogueError:
                os._exit(3)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        print(folder, status, sep="\t", flush=True)
        if status in (0, 1):
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
