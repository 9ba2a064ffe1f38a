"""Any command's time and memory, with its children's: python -m tests.benchmarks.measure COMMAND

Memory is the peak of the sum over all the processes. Each counts its proportional set size, so a
library that two of them share is counted once. It needs Linux.
"""

import resource
import subprocess
import sys
import time
from contextlib import suppress

import psutil


def memory(process):
    """The megabytes of a process and of all its children."""
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total // 2**20


def _cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(command, **options):
    began, cpu_before, peak = time.perf_counter(), _cpu_seconds(), 0
    with psutil.Popen(command, **options) as process:
        while process.poll() is None:
            peak = max(peak, memory(process))
            time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds, cpu = time.perf_counter() - began, _cpu_seconds() - cpu_before
    print(f"In all: {seconds:.1f} s, {cpu:.1f} s of CPU, {peak} MB")


if __name__ == "__main__":
    measure(sys.argv[1:])
