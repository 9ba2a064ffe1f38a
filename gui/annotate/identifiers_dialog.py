"""The review of what de-identification has found, before anything is stored."""

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from bingli.annotation.formats.lists import words
from bingli.annotation.language import _
from bingli.core.privacy.deidentifier import Choices
from bingli.core.privacy.review import Found
from bingli.gui.widgets.basics import button, column, label, row
from bingli.gui.widgets.ticks import Ticks


class IdentifiersDialog(QDialog):
    """Lists the identifiers and the columns that were found, for the user to tick."""

    def __init__(self, parent: QWidget, found: Found, before: Choices) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Identifiers"))
        self._before = before
        rows = found.rows()
        self.strings = Ticks(
            (text, f"{text}  ·  {kind} × {count}  ·  {context}", text not in before.keep)
            for text, kind, count, context in rows
        )
        self.columns = Ticks(
            (name, name, before.columns.get(name, hidden)) for name, hidden in found.columns.items()
        )
        self.also = QLineEdit(placeholderText=_("Other words to mask, with commas between"))
        self.also.setText("、".join(before.also))
        # Enter must not import: it is often pressed after a word, before the list is checked.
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

    def choices(self) -> Choices:
        keep = {*self._before.keep, *self.strings.values} - set(self.strings.ticked)
        columns = {name: name in self.columns.ticked for name in self.columns.values}
        return Choices(keep, words(self.also.text()), {**self._before.columns, **columns})
