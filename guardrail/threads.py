"""Keeps the CPU threads of torch and FAISS quick when they are called from more than one thread."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SOFT = 1  # omp_pause_soft

_thread = threading.local()


@contextmanager
def borrowed_threads() -> Iterator[None]:
    """Ends the calling thread's OpenMP workers after the outermost block. Starting them again takes a millisecond.

    GNU OpenMP keeps workers for each calling thread. Once they outnumber the cores, all of them sleep between any two
    operations, which makes a short pass half as slow again, and the app's own models with it.
    """
    nested, _thread.borrowing = getattr(_thread, "borrowing", False), True
    try:
        yield
    finally:
        _thread.borrowing = nested
        if not nested and sys.platform == "linux" and hasattr(ctypes.pythonapi, "omp_pause_resource_all"):
            ctypes.pythonapi.omp_pause_resource_all(_SOFT)
