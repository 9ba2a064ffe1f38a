"""Measures a step in CPU time, which other programs on the computer hardly change."""

import resource
import time
from contextlib import contextmanager
from itertools import pairwise
from types import SimpleNamespace

from bingli.core.privacy import detection


def leave_out_the_masker():
    """The masker's model would take nearly all the time of any step that masks."""
    detection._model = lambda: SimpleNamespace(covering=lambda _text, _least: [])


def _cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@contextmanager
def timed(name):
    """Print the step's CPU time, with that of its child processes.

    It gives a function for the window to call whenever it answers. The longest pause is then the
    most CPU time that all the threads used between two calls, so waiting for a lock counts too.
    """
    began, answers = _cpu_seconds(), [time.process_time()]
    yield lambda: answers.append(time.process_time())
    pauses = [f"{after - before:.2f}" for before, after in pairwise(answers)]
    print(
        name,
        f"{_cpu_seconds() - began:.2f}",
        max(pauses, key=float, default=""),
        sep="\t",
        flush=True,
    )
