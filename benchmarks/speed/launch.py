"""Runs a command, then prints its sample. A child's peak memory starts from its parent's, so this one stays tiny."""

import os
import sys
import time

start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
wall = time.perf_counter() - start
print(f"\n{1000 * wall} {1000 * (used.ru_utime + used.ru_stime)} {used.ru_maxrss * 1024 / 1e6}", end="")
sys.exit(os.waitstatus_to_exitcode(status) not in (0, 1))  # a scan gives 1 for findings
