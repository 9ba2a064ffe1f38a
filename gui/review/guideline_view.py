"""The guideline's versions, what each changed, and the writing of a new one."""

from collections.abc import Sequence
from datetime import datetime

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QPlainTextEdit, QWidget

from bingli.annotation.language import _
from bingli.core.review import guideline
from bingli.core.store.guidelines import Guideline
from bingli.core.store.project import Project
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import accept_button, button, column, label, panel, row, side_by_side


class RevisionDialog(QDialog):
    """Asks for the guideline's new text, and for a note to the annotators."""

    def __init__(self, parent: QWidget, text: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Change the guideline"))
        self.text, self.note = QPlainTextEdit(tabChangesFocus=True), QLineEdit()
        self.text.setPlainText(text)
        self.go = accept_button(self, _("Save"))
        about = _("What has changed and why. Annotators read this when they open their next task.")
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        self.setLayout(
            column((self.text, 1), label(about, wrap=True), self.note, buttons, margin=16)
        )
        self.resize(820, 560)


class GuidelineView(QWidget):
    """The tab that lists the versions, the newest first."""

    handout_wanted = Signal()

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._versions: Sequence[Guideline] = ()
        self.listed = QListWidget()
        self.listed.setSpacing(2)
        self.text, self.changes = QPlainTextEdit(readOnly=True), QPlainTextEdit(readOnly=True)
        self.revise = button(_("Change the guideline…"), self._revise, "pencil-outline", "primary")
        self.restore = button(_("Start from this version…"), self._restore, "history")
        self.again = button(
            _("Hand finished records out again…"), self.handout_wanted.emit, "replay"
        )
        parts = side_by_side(
            (panel(self.listed), 210),
            (panel(label(_("Guideline"), "heading"), (self.text, 1)), 600),
            (panel(label(_("What this version changed"), "heading"), (self.changes, 1)), 440),
        )
        self.setLayout(column(row(self.revise, self.restore, None, self.again), (parts, 1)))
        self.listed.currentRowChanged.connect(self._show)

    def refresh(self) -> None:
        self._versions = self._project.guidelines.versions()
        self.listed.clear()
        for each in reversed(self._versions):
            when = datetime.fromisoformat(each.created).astimezone()
            title = _("Version {number}", number=each.number)
            self.listed.addItem(f"{title}\n{when:%Y-%m-%d %H:%M}")
        self.listed.setCurrentRow(0)

    @property
    def _current(self) -> Guideline:
        return self._versions[-1 - max(0, self.listed.currentRow())]

    def _show(self) -> None:
        shown, lines = self._current, [_("This is the first version.")]
        if shown.number > 1:
            lines = list(guideline.differences(self._versions[shown.number - 2], shown))
        self.text.setPlainText(shown.text)
        self.changes.setPlainText("\n\n".join(filter(None, [shown.note, *lines])))
        self.restore.setEnabled(shown.text != self._versions[-1].text)

    def _revise(self) -> None:
        self._ask(self._versions[-1].text)

    def _restore(self) -> None:
        self._ask(self._current.text)

    def _ask(self, text: str) -> None:
        if dialogs.ask(dialog := RevisionDialog(self, text)):
            guideline.revise(self._project, dialog.text.toPlainText(), dialog.note.text().strip())
            self.refresh()
