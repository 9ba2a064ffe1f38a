"""The dialog that checks this computer, and shows a report to copy."""

from functools import partial

from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from bingli.annotation.language import _
from bingli.core.operations.doctor import Report, examine
from bingli.gui.jobs import JobBar
from bingli.gui.models.hardware import remembered_hardware
from bingli.gui.widgets.basics import button, column, label, row


class DoctorDialog(QDialog):
    """Runs the same checks as `bingli doctor` as soon as it opens."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Check this computer"))
        self.verdict = label(_("This takes about a minute."), wrap=True)
        self.report = QPlainTextEdit(readOnly=True)
        self.jobs = JobBar()
        self.copy = button(_("Copy the report"), self._copy, "content-copy")
        self.copy.setEnabled(False)
        private = label(_("The report holds no patient's text."), "muted")
        buttons = row(private, None, self.copy, button(_("Close"), self.reject))
        self.setLayout(column(self.verdict, self.jobs, (self.report, 1), buttons, margin=18))
        self.resize(820, 620)
        self.finished.connect(self.jobs.stop)
        self.jobs.cancel_button.clicked.connect(self.reject)
        self.jobs.start(partial(examine, remembered_hardware().device), self._show)

    def _show(self, report: Report) -> None:
        self.verdict.setText(report.verdict)
        self.report.setPlainText(str(report))
        self.copy.setEnabled(True)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.report.toPlainText())
