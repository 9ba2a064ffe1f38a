"""Tables of figures. Clicking a figure lists its cases, each with its sentence."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.core.analysis.cases import DETAIL_KIND_NAMES, Case, Sheet
from bingli.core.analysis.layers import correct_gold
from bingli.core.review.case_passage import case_passage
from bingli.core.store.project import Project
from bingli.gui import theme
from bingli.gui.widgets.basics import Command, button, column, label, panel, row, side_by_side
from bingli.gui.widgets.record_list import record_title
from bingli.gui.widgets.tables import LazyRows, StyledCell, TableView
from bingli.gui.widgets.text_view import TextView
from bingli.gui.widgets.undo_bar import UndoBar


class SheetView(QWidget):
    """A table of figures. `cases` holds the cases behind the selected figure."""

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
        """Show the sheet, and keep the same cell selected."""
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
    """A list of cases beside the sentence of the one that is picked, where it can be corrected."""

    corrected = Signal(int)
    """The record whose gold was corrected, or whose correction was undone."""
    record_wanted = Signal(int)
    """The user wants to open this record on the Annotate page."""

    def __init__(self, project: Project, keys_in: QWidget) -> None:
        """Undo and redo work wherever the focus is inside `keys_in`."""
        super().__init__()
        self._project = project
        self.undo_bar = UndoBar(project, keys_in)
        self.undo_bar.stepped.connect(lambda changes: self.corrected.emit(changes.only_record))
        self._cases: Sequence[Case] = ()
        self._schema, self._sides, self._can_correct = Schema(), ("", ""), False
        self.table, self.view = TableView(), TextView(1.2)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setMaximumSectionSize(190)
        self._count, self._heading = label(role="heading"), label(role="heading", elide=True)
        self.correct = button(
            _("The gold is wrong: correct it"),
            self._correct,
            "auto-fix",
            tip="M",
        )
        self.edit = button(_("Open in Annotate"), self._open_record, "marker")
        halves = side_by_side(
            (panel(self._count, (self.table, 1)), 520),
            (panel(row((self._heading, 1), self.correct, self.edit), (self.view, 1)), 720),
        )
        self.setLayout(column((halves, 1), self.undo_bar))
        self.table.selectionModel().currentChanged.connect(self._show)
        Command("", ("M",), self.correct.click, repeats=False).on(self)
        self.show_cases(())

    @property
    def case(self) -> Case | None:
        index = self.table.currentIndex()
        return self._cases[index.row()] if index.isValid() else None

    def set_sides(self, schema: Schema, sides: tuple[str, str], *, can_correct: bool) -> None:
        self._schema, self._sides, self._can_correct = schema, sides, can_correct
        self.undo_bar.refresh()

    def show_cases(self, cases: Sequence[Case], row: int = 0) -> None:
        def cells(number: int) -> list[str | StyledCell]:
            case = cases[number]
            schema = self._schema.with_types(span.type for span in case.spans)
            sides = (
                StyledCell(case.describe(gold=is_gold), schema[span.type].colour if span else "")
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
        self.correct.setVisible(self._can_correct)
        self.correct.setEnabled(self._can_correct and case is not None and case.kind != "correct")
        self.edit.setEnabled(case is not None)
        self._heading.setText(record_title(case.pair.id, case.pair.gold) if case else "")
        if not case:
            self.view.suggested_details = ()
            self.view.show_note("", (), self._schema)
            return
        shown = case_passage(case, self._sides)
        self.view.suggested, self.view.captions = shown.only_second, shown.captions
        self.view.suggested_details = shown.second_links
        schema = self._schema.with_types(span.type for span in shown.spans)
        self.view.show_note(shown.text, shown.spans, schema, shown.links)

    def _correct(self) -> None:
        if (case := self.case) and self._can_correct and correct_gold(self._project, case).edited:
            before, after = (case.describe(gold=each) or _("nothing") for each in (True, False))
            if case.gold and case.predicted and before == after:
                known = self._schema.with_types(span.type for span in case.spans)
                before, after = (f"{before} {known[span.type].label}" for span in case.spans)
            words = _("Corrected the gold: {before} is now {after}", before=before, after=after)
            self.undo_bar.done(words)
            self.corrected.emit(case.pair.id)

    def _open_record(self) -> None:
        if self.case:
            self.record_wanted.emit(self.case.pair.id)
