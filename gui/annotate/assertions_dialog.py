"""The dialog in which another tool's assertion values are mapped to Bingli's."""

from collections import Counter

from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QWidget

from bingli.annotation.definitions import ASSERTION_TYPE
from bingli.annotation.formats.collecting import KEEP
from bingli.annotation.language import _
from bingli.gui.widgets.basics import accept_button, button, column, group, label, row, scrolling
from bingli.gui.widgets.tags import shortened


class AssertionsDialog(QDialog):
    """Lists the unknown values with their counts. Each stays an attribute unless it is mapped."""

    def __init__(self, parent: QWidget, unknown: Counter[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Assertion"))
        self.choices: dict[str, QComboBox] = {}
        form = QFormLayout()
        for value, count in unknown.most_common():
            choice = self.choices[value] = QComboBox()
            choice.addItem(_("Keep as an attribute"), KEEP)
            for known in ASSERTION_TYPE.values:
                choice.addItem(ASSERTION_TYPE.label_of(known.name), known.name)
            form.addRow(label(f"{shortened(value, 30)} ({count})"), choice)
        listed = scrolling(group(form))
        self.go = accept_button(self, _("Import"))
        advice = _(
            "The files have assertion values that Bingli does not know. What does each mean?"
        )
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        self.setLayout(
            column(label(advice, wrap=True), (listed, 1), buttons, margin=18, spacing=12)
        )
        self.setMinimumWidth(480)

    @property
    def mapping(self) -> dict[str, str]:
        return {value: choice.currentData() for value, choice in self.choices.items()}
