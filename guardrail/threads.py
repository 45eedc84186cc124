"""Keeps the CPU threads of torch and FAISS quick when they are called from more than one thread."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SOFT = 1  # omp_pause_soft


@contextmanager
def borrowed_threads() -> Iterator[None]:
    """Ends the calling thread's OpenMP workers afterwards. They start again when they are needed.

    GNU OpenMP keeps workers for each calling thread. Once they outnumber the cores, all of them sleep between any two
    operations, which makes a short pass half as slow again, and the app's own models with it.
    """
    try:
        yield
    finally:
        if sys.platform == "linux" and (pause := getattr(ctypes.pythonapi, "omp_pause_resource_all", None)):
            pause(_SOFT)
