import subprocess
import sys

import pytest

COUNT_WORKERS = """
import os, time, torch
from guardrail.threads import borrowed_threads
threads = lambda: len(os.listdir("/proc/self/task"))
torch.set_num_threads(3)
values = torch.ones(1_000_000)
with borrowed_threads():
    during = values.add(1).sum() and threads()
deadline = time.monotonic() + 10
while threads() > during - 2 and time.monotonic() < deadline:
    time.sleep(0.01)
print(during - threads(), int(values.add(1).sum()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only GNU OpenMP needs it")
def test_workers_end_afterwards_and_torch_goes_on_working():
    assert subprocess.check_output([sys.executable, "-c", COUNT_WORKERS], text=True).split() == ["2", "2000000"]
