"""Asking for passwords."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from bingli.annotation.language import _
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import accept_button, button, column, label, row


def _field(hint: str) -> QLineEdit:
    field = QLineEdit(placeholderText=hint)
    field.setEchoMode(QLineEdit.EchoMode.Password)
    return field


class NewPassword(QWidget):
    """Two boxes in which a new password is typed twice."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fields = _field(_("Password")), _field(_("Repeat the password"))
        self.setLayout(row(*self.fields))
        for field in self.fields:
            field.textChanged.connect(self.changed)

    @property
    def text(self) -> str | None:
        """The password, or None while the two boxes differ."""
        first, second = (field.text() for field in self.fields)
        return first if first == second else None


class PasswordDialog(QDialog):
    """Asks for an existing password, or for a new one."""

    def __init__(self, parent: QWidget, message: str, *, new: bool = False) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Password"))
        self.entry = NewPassword() if new else _field(_("Password"))
        self.go = accept_button(self, _("Save") if new else _("Open"))
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        self.setLayout(
            column(label(message, wrap=True), self.entry, buttons, margin=18, spacing=12)
        )
        self.setMinimumWidth(480)
        if isinstance(self.entry, NewPassword):
            self.entry.changed.connect(lambda: self.go.setEnabled(self.password is not None))

    @property
    def password(self) -> str | None:
        return self.entry.text if isinstance(self.entry, NewPassword) else self.entry.text()


def ask_password(parent: QWidget, message: str, *, new: bool = False) -> str | None:
    dialog = PasswordDialog(parent, message, new=new)
    return dialog.password if dialogs.ask(dialog) else None
