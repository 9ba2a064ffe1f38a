"""Choosing who is in a study, with the count after each criterion."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.text import fold
from bingli.core.study.cells import value_text
from bingli.core.study.checks import check_definitions
from bingli.core.study.criteria import COMPARISON_NAMES, Comparison, Criterion, condition
from bingli.core.study.summary import flow_description, usual_values, value_label
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import ValueType, Variable
from bingli.gui.jobs import Background
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, column, label, row
from bingli.gui.widgets.tables import TableView
from bingli.gui.widgets.ticks import Ticks


class CriteriaDialog(QDialog):
    """Builds criteria from ticked variables, or takes a typed formula."""

    def __init__(self, parent: QWidget, table: StudyTable) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Inclusion and exclusion criteria"))
        self._table, self.criteria = table, list(table.study.criteria)
        self._counting = Background(self)
        self.search = QLineEdit(placeholderText=_("Find a variable"))
        self.variables = Ticks[Variable](
            ((each, each.name, False) for each in table.variables), ticks_on_click=True
        )
        self.variables.setWrapping(True)
        self.variables.setUniformItemSizes(False)
        self.variables.setResizeMode(Ticks.ResizeMode.Adjust)
        self.comparison, self.value = QComboBox(), QComboBox(editable=True)
        for comparison, title in COMPARISON_NAMES.items():
            self.comparison.addItem(_(title), comparison.value)
        self.formula = QLineEdit(placeholderText=_("Or type a formula: [年龄] ≥ 18 and [胃癌] = 1"))
        self.include = button(_("Include only these"), partial(self._add, excludes=False), "check")
        self.exclude = button(_("Exclude these"), partial(self._add, excludes=True), "close")
        self.flow = TableView(stretch=0)
        self.flow.setProperty("role", "boxed")
        self.remove = button(_("Remove"), self._remove, "trash-can-outline")
        self.earlier = button(_("Move up"), self._move_up, "arrow-up")
        self.go = button(_("Save"), self._save, role="primary")
        self._build()
        self.search.textChanged.connect(self._narrow)
        self.variables.itemChanged.connect(self._offer_values)
        self.comparison.activated.connect(self._write_formula)
        self.value.editTextChanged.connect(self._write_formula)
        self.formula.textChanged.connect(self._show_tools)
        self.flow.selectionModel().currentChanged.connect(self._show_tools)
        self._counting.failed.connect(lambda cause: dialogs.tell(self, cause))
        self.finished.connect(self._counting.stop)
        self._show_flow(table)

    def _build(self) -> None:
        left = column(
            label(_("1. Tick a variable. With several, any one is enough."), "heading"),
            self.search,
            (self.variables, 1),
            label(_("2. Say what its value must be."), "heading"),
            row(self.comparison, (self.value, 1)),
            self.formula,
            label(_("3. Add it as a criterion."), "heading"),
            row((self.include, 1), (self.exclude, 1)),
        )
        right = column(
            label(_("The criteria, in order"), "heading"),
            (self.flow, 1),
            row(self.remove, self.earlier, None, button(_("Cancel"), self.reject), self.go),
        )
        self.setLayout(row((left, 1), (right, 1), margin=16, spacing=18))
        self.resize(1200, 600)

    def _narrow(self, text: str) -> None:
        for at, variable in enumerate(self.variables.values):
            item = self.variables.item(at)
            is_ticked = item.checkState() == Qt.CheckState.Checked
            item.setHidden(not is_ticked and fold(text.strip()) not in fold(variable.name))

    def _offer_values(self) -> None:
        ticked = self.variables.ticked
        self.value.clear()
        if ticked:
            for value in usual_values(self._table.columns[ticked[0].name]):
                self.value.addItem(value_label(value), value_text(value))
            usual = {
                ValueType.NUMBER: Comparison.AT_LEAST,
                ValueType.DATE: Comparison.AT_LEAST,
                ValueType.TEXTS: Comparison.CONTAINS,
            }.get(ticked[0].type, Comparison.IS)
            self.comparison.setCurrentIndex(self.comparison.findData(usual.value))
        self._write_formula()

    def _condition(self) -> str:
        typed = self.value.currentText()
        typed = self.value.itemData(self.value.findText(typed)) or typed
        return condition(self.variables.ticked, Comparison(self.comparison.currentData()), typed)

    def _write_formula(self) -> None:
        try:
            self.formula.setText(self._condition())
        except Problem:
            self.formula.clear()  # The value is still being typed. Adding it says what is wrong.
        self._show_tools()

    def _show_tools(self) -> None:
        for tool in (self.include, self.exclude):
            tool.setEnabled(bool(self.variables.ticked or self.formula.text().strip()))
        self.remove.setEnabled(self.flow.currentIndex().row() > 0)
        self.earlier.setEnabled(self.flow.currentIndex().row() > 1)

    def _add(self, *, excludes: bool) -> bool:
        try:
            criterion = Criterion(self.formula.text().strip() or self._condition(), excludes)
            check_definitions(self._table.variables, [criterion])
        except Problem as problem:
            dialogs.tell(self, str(problem))
            return False
        self.criteria.append(criterion)
        self.variables.tick_all(False)
        self.search.clear()
        self._count()
        return True

    def _remove(self) -> None:
        if 0 < (at := self.flow.currentIndex().row()) <= len(self.criteria):
            del self.criteria[at - 1]
            self._count()

    def _move_up(self) -> None:
        if 1 < (at := self.flow.currentIndex().row()) <= len(self.criteria):
            self.criteria.insert(at - 2, self.criteria.pop(at - 1))
            self._count()

    def _count(self) -> None:
        study = replace(self._table.study, criteria=tuple(self.criteria))
        self._counting.request(partial(self._table.with_study, study), self._show_flow)

    def _show_flow(self, table: StudyTable) -> None:
        self._table = table
        self.flow.fill(*flow_description(table))
        self._show_tools()

    def _save(self) -> None:
        if self.include.isEnabled():
            question = _("One condition has not been added. Include only the rows that meet it?")
            if not (
                dialogs.confirm(self, question, _("Include only these"))
                and self._add(excludes=False)
            ):
                return
        self.accept()
