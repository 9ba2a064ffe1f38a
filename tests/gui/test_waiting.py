"""Waiting for work while the window is still painted."""

from threading import Event

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel, QProgressBar

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.gui import waiting


def test_the_window_says_that_it_is_busy_and_keeps_its_focus(person, project):
    project.import_records([marked("[咳|Sym]")], "a")
    page, seen, may_end = person.open(project), [], Event()

    def look():
        seen.extend(each.text() for each in person.window.findChildren(QLabel) if each.isVisible())
        may_end.set()

    def work():
        return may_end.wait(60)

    QTimer.singleShot(0, look)
    assert waiting.wait_for(page, work)
    assert "Please wait…" in seen
    assert not any(bar.isVisible() for bar in person.window.findChildren(QProgressBar))
    assert page.view.hasFocus()


def test_a_failure_reaches_the_caller(person):
    def fail():
        raise Problem("the disk is full")

    with pytest.raises(Problem, match="the disk is full"):
        waiting.wait_for(person.window, fail)


@pytest.mark.parametrize("patience", [0, 60])
def test_the_page_shows_a_write_as_soon_as_it_has_ended(person, project, monkeypatch, patience):
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", patience)
    page = person.open(project)
    waiting.wait_for(page, lambda: page.project.import_records([marked("[咳|Sym]")], "a"))
    assert page.view.text == "咳"
