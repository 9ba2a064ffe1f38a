"""Filtering a column by its values, or by a range."""

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.study.browsing import Heading, TableBrowser, ValueFilter
from bingli.core.study.cells import CellValue, value_text
from bingli.core.study.summary import value_label
from bingli.core.study.variables import ValueType
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, column, label, row
from bingli.gui.widgets.ticks import Ticks


class FilterDialog(QDialog):
    """Asks for a column's filter. Once accepted, `chosen` is the filter, or None for all rows."""

    def __init__(self, parent: QWidget, browser: TableBrowser, heading: Heading) -> None:
        super().__init__(parent)
        self.setWindowTitle(heading.name)
        self.chosen = browser.filters.get(heading)
        now = self.chosen or ValueFilter()
        self._column = browser.table.columns[heading.name] if heading.is_variable else None
        self.values = Ticks[CellValue](
            (
                (value, f"{value_label(value)[:60]}  ({count})", value in (now.values or ()))
                for value, count in browser.value_counts(heading)
            ),
            ticks_on_click=True,
        )
        self.lowest = QLineEdit(value_text(now.lowest))
        self.highest = QLineEdit(value_text(now.highest))
        limits = QFormLayout()
        if self._column and self._column.variable.type in (ValueType.NUMBER, ValueType.DATE):
            limits.addRow(_("Or from"), self.lowest)
            limits.addRow(_("up to"), self.highest)
        self.go = button(_("Filter"), self._apply, role="primary")
        self.go.setDefault(True)
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        advice = label(_("Tick the values to show. With none ticked, all rows show."), "muted")
        self.setLayout(column(advice, (self.values, 1), limits, buttons, margin=16))
        self.resize(360, 440)

    def _apply(self) -> None:
        ticked = self.values.ticked
        self.chosen = ValueFilter(set(ticked)) if ticked else None
        if self._column and (self.lowest.text().strip() or self.highest.text().strip()):
            try:
                limits = [self._column.parse(each.text()) for each in (self.lowest, self.highest)]
            except Problem as problem:
                dialogs.tell(self, str(problem))
                return
            self.chosen = ValueFilter(None, *limits)
        self.accept()
