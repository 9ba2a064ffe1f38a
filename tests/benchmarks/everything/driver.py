"""Presses the window's buttons, answers its dialogs, and times the work that follows."""

import sys
from functools import cache

from tests.benchmarks.window import open_window  # isort: skip

from PySide6.QtCore import QEventLoop, QLoggingCategory, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox

from bingli.gui.jobs import Background, JobBar
from tests.benchmarks.everything.timing import timed


def accept(dialog):
    assert dialog.go.isEnabled()
    dialog.go.click()


class Driver:
    """One window. Any warning or error in it fails the step."""

    def __init__(self):
        self._answer, self._failures = accept, []
        QDialog.exec = lambda dialog: self._ask(dialog)
        QMessageBox.exec = lambda box: self._confirm(box)
        sys.excepthook = self._fail
        # Off screen, Qt warns at every change of a layout.
        QLoggingCategory.setFilterRules("default.warning=false")
        self.window = open_window()

    def _fail(self, *error):
        self._failures.append(error[1])
        sys.__excepthook__(*error)

    def _confirm(self, box):
        if box.icon() != QMessageBox.Icon.Question:
            self._failures.append(box.text())
        return QMessageBox.StandardButton.Yes

    def _ask(self, dialog):
        dialog.show()
        self.wait(dialog)
        self._answer(dialog)
        dialog.hide()
        return dialog.result()

    def wait(self, widget=None):
        """Run the event loop until the widget, or else the window, has no work left."""
        widget, loop = widget or self.window, QEventLoop()
        while True:
            QApplication.processEvents()
            workers = [*widget.findChildren(JobBar), *widget.findChildren(Background)]
            if not (busy := [each for each in workers if each.busy]):
                return
            timer = QTimer(interval=20, timeout=lambda busy=busy: busy[0].busy or loop.quit())
            timer.start()
            loop.exec()
            timer.stop()

    def step(self, name, act, answer=accept, files=()):
        """`answer` fills in any dialog, and `files` is what any file chooser gives."""
        self._answer, names = answer, list(map(str, files))
        QFileDialog.getOpenFileNames = lambda *_arguments: (names, "")
        QFileDialog.getOpenFileName = QFileDialog.getSaveFileName = lambda *_a: (names[0], "")
        QFileDialog.getExistingDirectory = lambda *_arguments: names[0]
        with timed(name) as answered:
            timer = QTimer(interval=20, timeout=answered)
            timer.start()
            act()
            self.wait()
            timer.stop()
            answered()
        assert not self._failures, self._failures

    def click(self, name, button, answer=accept, files=()):
        assert button.isEnabled()
        self.step(name, button.click, answer, files)

    def open(self, path):
        self.window.open_project(path)
        self.wait()
        return self.window.workspace

    def go_to(self, page):
        self.step(f"{page.title}: show the page", lambda: self.window.workspace.go_to(page))
        return page


def choose(box, index):
    box.setCurrentIndex(index)
    box.activated.emit(index)


def search(box, text):
    box.setText(text)
    box.returnPressed.emit()


driver = cache(Driver)
"""Qt allows one application in a process."""
