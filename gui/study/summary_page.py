"""Table 1, the flow counts and the methods paragraph, as the workbook will have them."""

from dataclasses import replace

from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from bingli.annotation.language import _
from bingli.core.runtime.progress import Progress
from bingli.core.study.methods import methods_paragraph
from bingli.core.study.summary import (
    Description,
    can_group_by,
    flow_description,
    table_one,
    table_one_remarks,
)
from bingli.gui.jobs import Background
from bingli.gui.study import markup
from bingli.gui.study.table_page import TablePage
from bingli.gui.widgets.basics import button, column, label, panel, row, side_by_side
from bingli.gui.widgets.tables import TableView


class SummaryPage(QWidget):
    """Shows a study's summary, which is computed only while the page is visible."""

    def __init__(self, source: TablePage) -> None:
        super().__init__()
        self._source, self._work = source, Background(self)
        self.group_by = QComboBox(minimumContentsLength=14, maxVisibleItems=24)
        self.table, self.flow = TableView(), TableView(stretch=0)
        self.methods = markup.text_browser()
        copy = button(
            _("Copy"), lambda: QGuiApplication.clipboard().setText(self.methods.toPlainText())
        )
        tools = row(label(_("Table 1"), "heading"), label(_("by")), self.group_by, None)
        left = panel(tools, (self.table, 1), label(table_one_remarks(), "muted", wrap=True))
        right = panel(
            label(_("Flow"), "heading"),
            (self.flow, 2),
            row(label(_("Methods"), "heading"), None, copy),
            (self.methods, 3),
        )
        self.setLayout(column(side_by_side((left, 720), (right, 530))))
        self.group_by.activated.connect(self._group_chosen)
        source.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        self.setEnabled(self._source.study is not None)
        if not (self._source.study and self.isVisible()):
            self._show((Description([], []), ""))
            return
        table = self._source.study.table
        self.group_by.clear()
        self.group_by.addItem(_("No groups"), "")
        for variable in filter(can_group_by, table.variables):
            self.group_by.addItem(variable.name, variable.name)
        self.group_by.setCurrentIndex(max(0, self.group_by.findData(table.study.group_by)))
        self.flow.fill(*flow_description(table))

        def describe(_progress: Progress) -> tuple[Description, str]:
            return table_one(table), methods_paragraph(table)

        self._work.request(describe, self._show)

    def _show(self, result: tuple[Description, str]) -> None:
        self.table.fill(*result[0])
        self.methods.setPlainText(result[1])

    def _group_chosen(self) -> None:
        if study := self._source.study:
            self._source.change(replace(study.study, group_by=self.group_by.currentData()), "group")
