"""Messages that do not interrupt the user."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from bingli.annotation.language import _
from bingli.gui.widgets.basics import button, row


def open_outside(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path.resolve()))


class Notice(QFrame):
    """A strip that reports the result of some work, with a button to open its output file."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._file = Path()
        self._text = QPlainTextEdit(readOnly=True)
        self._open = button(_("Open"), lambda: open_outside(self._file))
        close = button("", self.hide, "close", "quiet", _("Close"))
        # A click must not take the focus, which would go to some other control when this hides.
        close.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayout(row((self._text, 1), self._open, close, margin=4))
        self.hide()

    @property
    def text(self) -> str:
        return self._text.toPlainText()

    def say(self, lines: Iterable[str], file: Path | None = None) -> None:
        self._text.setPlainText("\n".join(lines))
        shown = min(self._text.blockCount(), 4)
        self._text.setFixedHeight(shown * (self.fontMetrics().lineSpacing() + 1) + 18)
        self._file = file or Path()
        self._open.setVisible(file is not None)
        self.setVisible(bool(self.text))

    def take_back(self, line: str) -> None:
        """Remove one line from the notice, such as a warning that the user has since dealt with."""
        lines = self.text.splitlines()
        if line in lines and not self.isHidden():
            lines.remove(line)
            self.say(lines, None if self._open.isHidden() else self._file)
