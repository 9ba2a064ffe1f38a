"""The dialogs for a comment, for undecided suggestions and for the list of keys."""

from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QLineEdit, QWidget

from bingli.annotation.language import _
from bingli.gui.widgets.basics import (
    Command,
    accept_button,
    button,
    column,
    group,
    label,
    row,
    scrolling,
)


class CommentDialog(QDialog):
    """Asks for a comment on a record, and whether to flag it."""

    def __init__(self, parent: QWidget, verb: str, comment: str, *, flagged: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle(verb)
        self.comment = QLineEdit(comment, placeholderText=_("A comment, if you like"))
        self.flagged = QCheckBox(_("Flagged"))
        self.flagged.setChecked(flagged)
        self.go = accept_button(self, verb)
        buttons = row(self.flagged, None, button(_("Cancel"), self.reject), self.go)
        self.setLayout(column(self.comment, buttons, margin=16))
        self.setMinimumWidth(480)


class UndecidedDialog(QDialog):
    """Asks what becomes of the suggestions that are still open when a record is finished."""

    def __init__(self, parent: QWidget, count: int) -> None:
        super().__init__(parent, modal=True)
        self.setWindowTitle(_("Done, next"))
        self.accepts_all = False
        self.accept_all = button(_("Accept all {count}", count=count) + "  (A)", self._accept_all)
        self.go = button(_("Leave them out") + "  (Delete)", self.accept)
        back = button(_("Go back") + "  (Esc)", self.reject, role="primary")
        back.setDefault(True)
        Command("", ("A",), self.accept_all.click, repeats=False).on(self)
        Command("", ("Del", "Backspace"), self.go.click, repeats=False).on(self)
        question = label(
            _("Suggestions that are neither accepted nor rejected: {count}.", count=count)
        )
        self.setLayout(
            column(question, row(self.accept_all, self.go, None, back), margin=18, spacing=14)
        )

    def _accept_all(self) -> None:
        self.accepts_all = True
        self.accept()


class KeysDialog(QDialog):
    """Lists the keys of the Annotate page, with those of the project's schema."""

    def __init__(self, parent: QWidget, actions: Sequence[QAction]) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Keys"))
        self.keys = [("← → ↑ ↓", _("Move")), ("Shift + ← → ↑ ↓", _("Select"))] + [
            (action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), action.iconText())
            for action in actions
            if action.isVisible() and not action.shortcut().isEmpty()
        ]
        grid, height = QGridLayout(), (len(self.keys) + 2) // 3
        grid.setHorizontalSpacing(18)
        for number, (key, meaning) in enumerate(self.keys):
            across, down = divmod(number, height)
            grid.addWidget(label(key, "heading"), down, 2 * across)
            grid.addWidget(label(meaning), down, 2 * across + 1)
        self.go = button(_("Close"), self.accept)
        self.go.setDefault(True)
        listed = scrolling(group(grid))
        self.setLayout(column(listed, row(None, self.go), margin=18))
        self.resize((grid.sizeHint() + QSize(70, 90)).boundedTo(parent.window().size()))
