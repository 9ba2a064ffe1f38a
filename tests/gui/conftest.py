import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QThread, QUrl
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox

from bingli.gui import theme
from bingli.gui.jobs import Background, JobBar
from bingli.gui.window import Window

pytest.register_assert_rewrite("tests.gui.worked_study")

LEFT = Qt.MouseButton.LeftButton


class Person:
    """Uses the window with mouse and keys, and answers its dialogs."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self._patch = qtbot, monkeypatch
        self.told = []
        self.in_dialog = lambda dialog: dialog.go.click()
        monkeypatch.setattr(QMessageBox, "exec", lambda box: self._read(box))
        monkeypatch.setattr(QDialog, "exec", lambda dialog: self._answer(dialog))
        self.window = Window()
        with qtbot.waitActive(self.window):
            self.window.show()
            self.window.activateWindow()

    def _read(self, box):
        self.told.append(box.text())
        return QMessageBox.StandardButton.Yes

    def _answer(self, dialog):
        dialog.show()
        self.in_dialog(dialog)
        dialog.hide()
        self.window.activateWindow()
        return dialog.result()

    def open(self, project, page="annotate"):
        project.close()
        self.window.open_project(project.path)
        return self.go_to(page)

    def go_to(self, name):
        page = getattr(self.window.workspace, name)
        self.window.workspace.go_to(page)
        self.qtbot.waitUntil(page.isVisible)
        QApplication.processEvents()
        return page

    def press(self, *keys):
        for key in keys:
            chord = QKeySequence(key)[0]
            self.qtbot.keyClick(self.window.windowHandle(), chord.key(), chord.keyboardModifiers())

    def click(self, button):
        assert button.isVisible()
        assert button.isEnabled()
        self.qtbot.mouseClick(button, LEFT)

    def drag(self, view, start, end):
        first, last = (view.point_of(offset).toPoint() for offset in (start, end))
        self.qtbot.mousePress(view.viewport(), LEFT, pos=first)
        self.qtbot.mouseMove(view.viewport(), last)
        self.qtbot.mouseRelease(view.viewport(), LEFT, pos=last)

    def click_character(self, view, offset):
        middle = (view.point_of(offset) + view.point_of(offset + 1)) / 2
        self.qtbot.mouseClick(view.viewport(), LEFT, pos=middle.toPoint())

    def drop(self, page, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        event = QDropEvent(
            QPointF(), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
        )
        with self.qtbot.waitSignal(page.jobs.changed):
            page.dropEvent(event)

    def save_as(self, button, path):
        self._patch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        self.click(button)
        self.wait()

    def choose(self, *paths):
        """What the next file or folder chooser answers."""
        names = list(map(str, paths))
        self._patch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))
        self._patch.setattr(QFileDialog, "getExistingDirectory", lambda *_: names[0])

    def wait(self):
        bars = [*self.window.findChildren(JobBar), *self.window.findChildren(Background)]
        self.qtbot.waitUntil(lambda: not any(bar.busy for bar in bars), timeout=180_000)


@pytest.fixture(scope="session")
def _themed(qapp):
    theme.apply(qapp)


@pytest.fixture
def person(_themed, qtbot, monkeypatch):
    someone = Person(qtbot, monkeypatch)
    yield someone
    unexpected = list(someone.told)
    jobs = someone.window.findChildren(QThread)
    assert someone.window.close()
    someone.window.deleteLater()
    assert unexpected == []
    assert not any(job.isRunning() for job in jobs)
