"""The review of what de-identification has found, before anything is stored."""

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from bingli.annotation.formats.lists import words
from bingli.annotation.language import _
from bingli.core.privacy.hiding import Found, Hider, pseudonym_key
from bingli.gui.widgets.basics import button, column, label, row
from bingli.gui.widgets.ticks import Ticks


class IdentifiersDialog(QDialog):
    def __init__(self, parent: QWidget, found: Found) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Identifiers"))
        rows = found.rows()
        self.strings = Ticks(
            (text, f"{text}  ·  {kind} × {count}  ·  {context}", True)
            for text, kind, count, context in rows
        )
        self.columns = Ticks((name, name, hidden) for name, hidden in found.columns.items())
        self.also = QLineEdit(placeholderText=_("Other words to mask, with commas between"))
        self.go = button(_("Import"), self.accept, role="primary")
        advice = _(
            "Untick what identifies nobody. Some identifiers will be missed, and dates, ages and "
            "hospitals' names stay, so read the notes before you share them."
        )
        lists = row(
            (
                column(
                    label(_("Masked in the text: {count}", count=len(rows)), "heading"),
                    self.strings,
                    self.also,
                ),
                3,
            ),
            (column(label(_("Columns that get pseudonyms"), "heading"), self.columns), 1),
        )
        buttons = row(
            (label(advice, "muted", wrap=True), 1), button(_("Cancel"), self.reject), self.go
        )
        self.setLayout(column((lists, 1), buttons, margin=16))
        self.resize(1040, 600)

    def hider(self) -> Hider:
        keep = set(self.strings.values) - set(self.strings.ticked)
        return Hider(pseudonym_key(), keep, words(self.also.text()), self.columns.ticked)
