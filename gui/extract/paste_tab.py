"""Trying a model on one pasted note, which is stored nowhere."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.text import is_blank
from bingli.gui.extract.note_view import NoteView
from bingli.gui.widgets.basics import Command, button, column, panel, side_by_side


class PasteTab(QWidget):
    """A box for the note, and what was found in it."""

    wanted = Signal()
    """The user wants the note to be read."""
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.result: tuple[Record, Schema] | None = None
        self.note = QPlainTextEdit(placeholderText=_("Paste a note here."))
        self.note.setAcceptDrops(False)
        self.note.setTabChangesFocus(True)
        self.go = button(_("Extract"), self.wanted.emit, role="primary", tip="Ctrl+Enter")
        self.reading = NoteView()
        typed = panel(self.go, (self.note, 1))
        self.setLayout(column(side_by_side((typed, 280), (self.reading, 970))))
        # When the text changes, the old result no longer belongs to it.
        self.note.textChanged.connect(lambda: self.show_result(None))
        Command(_("Extract"), ("Ctrl+Return", "Ctrl+Enter"), self.go.click).on(self.note)
        self.show_result(None)

    @property
    def text(self) -> str:
        # toPlainText would rewrite no-break spaces.
        return self.note.document().toRawText().replace("\u2029", "\n")

    def show_result(self, result: tuple[Record, Schema] | None) -> None:
        self.result = result
        self.reading.show_record(_("Pasted note"), *(result or (Record(""), Schema())))
        self.changed.emit()

    def show_tools(self, *, is_idle: bool) -> None:
        self.note.setReadOnly(self.isVisible() and not is_idle)
        self.go.setEnabled(is_idle and not is_blank(self.text))
