"""Beside the table: a cell's evidence, all of a patient's variables, and their timeline."""

from PySide6.QtCore import QModelIndex, QUrl, Signal
from PySide6.QtWidgets import QFrame, QTabWidget

from bingli.annotation.language import _
from bingli.core.study.browsing import Heading
from bingli.core.study.cells import flag_reason
from bingli.core.study.evidence import (
    Evidence,
    cell_evidence,
    cell_remarks,
    timeline,
    value_choices,
)
from bingli.core.study.summary import value_label
from bingli.core.study.table import StudyTable
from bingli.gui import theme
from bingli.gui.study import markup
from bingli.gui.study.answer_box import AnswerBox
from bingli.gui.study.grid import FLAG, styled_cell
from bingli.gui.widgets.basics import button, column, label, row, tooltip
from bingli.gui.widgets.tables import TableView

_MOST_EVIDENCE = 60


class SidePanel(QFrame):
    """Shows the current cell. The buttons are above all messages, so that they never move."""

    confirmed = Signal()
    withdrawn = Signal()
    variable_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._table: StudyTable | None = None
        self._place: tuple[int, Heading] | None = None
        self.evidence: list[Evidence] = []
        self.heading = label(role="heading", elide=True)
        self.answer = AnswerBox()
        self.confirm = button(
            _("It is right"),
            self.confirmed.emit,
            "check",
            tip=_("Space. Then go to the next to check."),
        )
        self.withdraw = button(_("Withdraw the correction"), self.withdrawn.emit, role="quiet")
        self.reason = label(wrap=True)
        self.reason.setStyleSheet(f"color: {theme.ink(FLAG).darker(115).name()}; font-weight: 600")
        self.sentences, self.timeline = markup.text_browser(), markup.text_browser()
        self.patient = TableView(stretch=1)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.sentences, _("Evidence"))
        self.tabs.addTab(self.patient, _("All variables"))
        self.tabs.addTab(self.timeline, _("Timeline"))
        keys = label(_("Type to correct · Space confirms · F3 goes on"), "muted", elide=True)
        buttons = row(self.confirm, None, self.withdraw)
        self.setLayout(
            column(self.heading, self.answer, buttons, (self.tabs, 1), self.reason, keys, margin=10)
        )
        self.tabs.currentChanged.connect(self._show_tab)
        self.sentences.anchorClicked.connect(self._choose)
        self.patient.clicked.connect(self._go_to_variable)
        self.answer.refused.connect(self._refuse)

    def show_cell(self, table: StudyTable | None, place: tuple[int, Heading] | None) -> None:
        self._table, self._place, self.evidence = table, place, []
        is_cell = table is not None and place is not None and place[1].is_variable
        for tool in (self.answer, self.confirm):
            tool.setEnabled(is_cell)
        self.withdraw.setEnabled(False)
        self.heading.setText(_("Click a cell to see its sentences."))
        self.reason.hide()
        if table and place:
            row_number, name = place[0], place[1].name
            parts = [table.row_name(row_number), name]
            if is_cell:
                cells = table.columns[name]
                value = cells.cell(row_number).value
                self.evidence = cell_evidence(table, row_number, name)
                self.answer.ask(cells, value, value_choices(table, row_number, name))
                self.withdraw.setEnabled(row_number in cells.answers)
                parts.append(
                    value_label(value) if value is None else f"{value_label(value)} {cells.unit}"
                )
            self.heading.setText("  ·  ".join(parts))
            self.heading.setToolTip(tooltip(self.heading.text()))
        self._show_tab()

    def _show_tab(self) -> None:
        """Fill the open tab. The others are filled when they are opened."""
        if not (self._table and self._place):
            self.sentences.clear()
            self.timeline.clear()
            self.patient.fill([], [])
            return
        table, (row_number, heading) = self._table, self._place
        if self.tabs.currentWidget() is self.timeline:
            self.timeline.setHtml(markup.timeline_html(timeline(table, row_number)))
        elif self.tabs.currentWidget() is self.patient:
            cells = [(v.name, table.cell(row_number, v.name)) for v in table.variables]
            scrolled = self.patient.verticalScrollBar().value()
            self.patient.fill(
                [_("Variable"), _("Its value")], [[name, styled_cell(cell)] for name, cell in cells]
            )
            self.patient.verticalScrollBar().setValue(scrolled)
        else:
            self.sentences.setHtml(self._evidence_html(table, row_number, heading))

    def _evidence_html(self, table: StudyTable, row_number: int, heading: Heading) -> str:
        name = heading.name if heading.is_variable else None
        flags = table.cell(row_number, name).flags if name else ()
        parts = [markup.warning(flag_reason(flag)) for flag in flags]
        parts += [f"<p>{markup.muted(line)}</p>" for line in cell_remarks(table, row_number, name)]
        parts.append(markup.evidence_html(self.evidence[:_MOST_EVIDENCE]))
        notes = zip(table.rows.notes[row_number], table.notes(row_number), strict=True)
        marks = [each.candidate for each in self.evidence]
        return "".join([*parts, "<hr>", markup.notes_html(notes, marks, markup.MOST_CHARACTERS)])

    def _choose(self, link: QUrl) -> None:
        self.answer.answered.emit(self.evidence[int(link.toString())].candidate.value)

    def _go_to_variable(self, index: QModelIndex) -> None:
        self.variable_wanted.emit(str(self.patient.rows[index.row()][0]))

    def _refuse(self, reason: str) -> None:
        self.reason.setText(reason)
        self.reason.show()
