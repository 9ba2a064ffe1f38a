import os
import time

import pytest

from bingli.annotation.problems import Problem
from bingli.core.runtime.child import in_child
from bingli.core.runtime.progress import Cancelled
from tests.support import Listener


def talk(progress):
    progress.note("hello")
    return os.getpid()


def die(_progress):
    os._exit(137)


def slip(_progress):
    raise KeyError("患者的病历")


def hang(progress):
    progress.step("working")
    time.sleep(600)


def test_a_child_reports_and_gives_its_result():
    listener = Listener()
    assert in_child(talk, listener) != os.getpid()
    assert listener.notes == ["hello"]


def test_a_child_that_is_killed_ends_in_advice():
    with pytest.raises(Problem, match="not enough memory"):
        in_child(die, Listener())


def test_a_fault_is_reported_without_the_text_it_quotes():
    with pytest.raises(Problem, match="KeyError") as raised:
        in_child(slip, Listener())
    assert "患者" not in str(raised.value)


def test_a_child_that_does_not_listen_is_cancelled_all_the_same():
    with pytest.raises(Cancelled):
        in_child(hang, Listener(cancel_at=1))
