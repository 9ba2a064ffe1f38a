"""Where a person gives a cell's value: four buttons for yes/no, and a box for other types."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QStackedWidget

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.study.cells import CODE_NAMES, CellValue, Code, value_text
from bingli.core.study.columns import VariableColumn
from bingli.core.study.variables import ValueType
from bingli.gui.widgets.basics import button, group, row


class AnswerBox(QStackedWidget):
    """The controls for a cell's value. Their height is fixed, so nothing around them moves."""

    answered = Signal(object)
    refused = Signal(str)
    """The typed text is not a valid value for the variable. The argument is the reason."""

    def __init__(self) -> None:
        super().__init__()
        self._column: VariableColumn | None = None
        self.codes = {
            code: button(f"{code} {_(CODE_NAMES[code])}", partial(self.answered.emit, code))
            for code in Code
        }
        for each in self.codes.values():
            each.setStyleSheet("padding: 5px 4px")
        self.line = QLineEdit()
        self.choices = QComboBox(editable=True)
        self.choices.setLineEdit(self.line)
        self.choices.setCompleter(None)  # type: ignore[arg-type]
        self.choices.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.choices.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.choices.setAccessibleName(_("Value"))
        self.save = button(_("Save"), self._commit)
        self.addWidget(group(row(*self.codes.values(), spacing=4)))
        self.addWidget(group(row((self.choices, 1), self.save, spacing=4)))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.line.returnPressed.connect(self._commit)

    def ask(
        self, column: VariableColumn, value: CellValue = None, choices: Sequence[CellValue] = ()
    ) -> None:
        self._column, kind = column, column.variable.type
        self.setCurrentIndex(0 if kind is ValueType.YES_NO else 1)
        self.choices.clear()
        self.choices.addItems([value_text(each) for each in choices])
        self.choices.setCurrentIndex(self.choices.findText(value_text(value)))
        self.line.setText(value_text(value))
        example = "2019-03-06" if kind is ValueType.DATE else column.unit
        self.line.setPlaceholderText(f"{_('Type a value')}  {example}".strip())

    def take_key(self, text: str) -> None:
        """Take a key that was pressed elsewhere. It answers at once, or starts a value."""
        if self.currentIndex() == 1:
            self.choices.setFocus()
            self.line.setText(text)
        elif text in map(str, Code):
            self.answered.emit(Code(int(text)))

    def edit(self) -> None:
        """Take the keyboard focus, so that the arrow keys go through the choices."""
        if self.currentIndex() == 1:
            self.choices.setFocus()
            self.line.selectAll()
        else:
            self.codes[Code.YES].setFocus()

    def _commit(self) -> None:
        if self._column:
            try:
                value = self._column.parse(self.line.text())
            except Problem as problem:
                self.refused.emit(str(problem))
            else:
                self.answered.emit(value)
