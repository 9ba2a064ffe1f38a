"""Tables whose numbers open their cases, each in its sentence."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.annotation.text import Sentences
from bingli.core.analysis.cases import DETAIL_KIND_NAMES, Case, Sheet
from bingli.gui import theme
from bingli.gui.widgets.basics import Command, button, column, label, panel, row, side_by_side
from bingli.gui.widgets.record_list import title_of
from bingli.gui.widgets.tables import LazyRows, StyledCell, TableView
from bingli.gui.widgets.text_view import TextView


class SheetView(QWidget):
    opened = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sheet = Sheet("", (), ())
        self.table = TableView().by_cell()
        self.table.horizontalHeader().setMinimumSectionSize(64)
        self._notes = label(role="muted", wrap=True)
        self.setLayout(column((self.table, 1), self._notes))
        self.table.selectionModel().currentChanged.connect(self.opened)

    @property
    def cases(self) -> Sequence[Case]:
        index = self.table.currentIndex()
        return self.sheet.rows[index.row()][index.column()].cases if index.isValid() else ()

    def show_sheet(self, sheet: Sheet) -> None:
        """The same cell stays open."""
        index, self.sheet = self.table.currentIndex(), sheet
        place = index.row(), index.column()

        def cells(number: int) -> list[StyledCell]:
            accent = theme.colour("accent")
            return [
                StyledCell(
                    str(figure),
                    background=theme.tinted(accent, round(130 * figure.shade))
                    if figure.shade
                    else None,
                    faint=figure.value == 0,
                )
                for figure in sheet.rows[number]
            ]

        self.table.fill([f"{title}  " for title in sheet.columns], LazyRows(len(sheet.rows), cells))
        self._notes.setText(" ".join(sheet.notes))
        self.table.setCurrentIndex(self.table.model().index(*place))
        self.opened.emit()


class CasesView(QWidget):
    mended = Signal(object)
    """A case in which the gold should say what the other side says."""
    sought = Signal(int)
    """A record to open for editing."""

    def __init__(self) -> None:
        super().__init__()
        self._cases: Sequence[Case] = ()
        self._schema, self._sides, self._mendable = Schema(), ("", ""), False
        self.table, self.view = TableView(), TextView(1.2)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setMaximumSectionSize(190)
        self._count, self._heading = label(role="heading"), label(role="heading", elide=True)
        self.mend = button(
            _("The gold is wrong: mend it"),
            lambda: self.mended.emit(self.case),
            "auto-fix",
            tip="M",
        )
        self.edit = button(_("Open in Annotate"), self._seek, "marker")
        halves = side_by_side(
            (panel(self._count, (self.table, 1)), 520),
            (panel(row((self._heading, 1), self.mend, self.edit), (self.view, 1)), 720),
        )
        self.setLayout(column(halves))
        self.table.selectionModel().currentChanged.connect(self._show)
        Command("", ("M",), self.mend.click, repeats=False).on(self)
        self.show_cases(())

    @property
    def case(self) -> Case | None:
        index = self.table.currentIndex()
        return self._cases[index.row()] if index.isValid() else None

    def set_sides(self, schema: Schema, sides: tuple[str, str], *, mendable: bool) -> None:
        self._schema, self._sides, self._mendable = schema, sides, mendable

    def show_cases(self, cases: Sequence[Case], row: int = 0) -> None:
        def cells(number: int) -> list[str | StyledCell]:
            case = cases[number]
            schema = self._schema.with_types(span.type for span in case.spans)
            sides = (
                StyledCell(case.describe(gold=is_gold), schema[span.type].colour) if span else ""
                for span, is_gold in ((case.gold, True), (case.predicted, False))
            )
            return [_(DETAIL_KIND_NAMES[case.kind]), *sides]

        self._cases = cases
        self._count.setText(
            _("Cases: {count}", count=len(cases))
            if cases
            else _("Click a number to see its cases.")
        )
        self.table.fill([_("Kind"), *self._sides], LazyRows(len(cases), cells))
        self.table.selectRow(min(row, len(cases) - 1))
        self._show()

    def _show(self) -> None:
        case = self.case
        self.mend.setVisible(self._mendable)
        self.mend.setEnabled(self._mendable and case is not None and case.kind != "correct")
        self.edit.setEnabled(case is not None)
        self._heading.setText(title_of(case.pair.gold) if case else "")
        if not case:
            self.view.show_note("", (), self._schema)
            return
        pair, own = case.pair, case.spans
        start, end = Sentences(pair.gold.text).extent(min(own).start, max(span.end for span in own))
        # With what either side has in the same place, so that a wrong type over it shows too.
        gold, said = (
            {
                replace(span, start=span.start - start, end=span.end - start, assertion=None)
                for span in {*(record.spans or ()), *filter(None, [its])}
                if start <= span.start and span.end <= end and any(map(span.overlap, own))
            }
            for record, its in ((pair.gold, case.gold), (pair.predicted, case.predicted))
        )
        self.view.suggested = frozenset(said - gold)
        self.view.captions = {
            span: " "
            + " + ".join(
                name for name, side in zip(self._sides, (gold, said), strict=True) if span in side
            )
            for span in gold | said
        }
        schema = self._schema.with_types(span.type for span in gold | said)
        self.view.show_note(pair.gold.text[start:end], sorted(gold | said), schema)

    def _seek(self) -> None:
        if self.case:
            self.sought.emit(self.case.pair.id)
