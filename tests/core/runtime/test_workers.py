import multiprocessing
import os
import subprocess
import sys
import time
from itertools import count, takewhile

import pytest

from bingli.annotation.problems import Problem
from bingli.core.runtime.progress import SILENT, Cancelled, Progress
from bingli.core.runtime.workers import spread


def reader(_batch):
    """More than a pipe holds, so that a blocked pipe would show."""
    time.sleep(0.01)
    return os.getpid(), bytes(500_000)


def dies_in_a_worker(_batch):
    if multiprocessing.parent_process():
        os._exit(137)
    time.sleep(0.01)


def slips_in_a_worker(_batch):
    if multiprocessing.parent_process():
        raise KeyError("患者的病历")
    time.sleep(0.01)


def hangs_in_a_worker(_batch):
    time.sleep(600 if multiprocessing.parent_process() else 0.01)


def test_batches_come_back_in_order_from_several_processes():
    before, readers, numbers = set(multiprocessing.active_children()), set(), []
    batches = ((n, bytes(500_000)) for n in takewhile(lambda _n: len(readers) < 3, count()))
    for batch, result in spread(reader, batches, 2, SILENT):
        numbers.append(batch[0])
        readers.add(result[0])
    assert numbers == list(range(len(numbers)))
    assert os.getpid() in readers
    assert set(multiprocessing.active_children()) <= before


def test_a_worker_that_dies_ends_in_advice():
    with pytest.raises(Problem, match="not enough memory"):
        list(spread(dies_in_a_worker, count(), 1, SILENT))


def test_a_fault_in_a_worker_is_reported_without_the_text_it_quotes():
    with pytest.raises(Problem, match="KeyError") as raised:
        list(spread(slips_in_a_worker, count(), 1, SILENT))
    assert "患者" not in str(raised.value)


def test_cancelling_stops_a_busy_worker():
    class Cancelling(Progress):
        def check(self):
            raise Cancelled

    before = set(multiprocessing.active_children())
    with pytest.raises(Cancelled):
        list(spread(hangs_in_a_worker, count(), 1, Cancelling()))
    assert set(multiprocessing.active_children()) <= before


KILLED_PARENT = """
import itertools, os
from bingli.core.runtime.progress import SILENT
from bingli.core.runtime.workers import spread

for _batch, folder in spread(os.path.realpath, itertools.repeat("/proc/self"), 1, SILENT):
    if int(os.path.basename(folder)) != os.getpid():
        os._exit(9)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The worker names itself through /proc.")
def test_a_worker_ends_quietly_when_its_parent_is_killed():
    # The worker shares these pipes, so they close only once it has ended too.
    done = subprocess.run([sys.executable, "-c", KILLED_PARENT], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (9, b"")
