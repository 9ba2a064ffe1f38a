"""A study's table with its tools, and the evidence beside it."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from bingli.annotation.language import _
from bingli.core.operations.study import OpenStudy
from bingli.core.runtime.progress import Progress
from bingli.core.store.history import Stack
from bingli.core.study.browsing import Heading, Scope, TableBrowser
from bingli.core.study.cells import CODE_NAMES, CellValue, Code
from bingli.core.study.changes import TableChanges
from bingli.core.study.study import Study
from bingli.gui.jobs import JobBar
from bingli.gui.study.criteria_dialog import CriteriaDialog
from bingli.gui.study.grid import StudyGrid
from bingli.gui.study.row_tools import RowTools
from bingli.gui.study.sample_dialog import SampleChoice, SampleDialog
from bingli.gui.study.side_panel import SidePanel
from bingli.gui.study.small_dialogs import IdentityDialog, OldAnswersDialog
from bingli.gui.study.variables_dialog import VariablesDialog
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import (
    Command,
    button,
    column,
    label,
    panel,
    row,
    side_by_side,
    tooltip,
)


class TablePage(QWidget):
    """Shows a study's table. Every change that a person makes to the study goes through it."""

    changed = Signal()
    """This is emitted when the study or its table has changed."""

    def __init__(self, jobs: JobBar) -> None:
        """Slow changes run in `jobs`, and the table takes no input meanwhile."""
        super().__init__()
        self.jobs = jobs
        self.study: OpenStudy | None = None
        self.browser: TableBrowser | None = None
        self.grid, self.side = StudyGrid(), SidePanel()
        self.variables = button(_("Variables…"), self.edit_variables, "table-column-plus-after")
        self.criteria = button(_("Criteria…"), self._edit_criteria, "filter-variant")
        self.unit = QComboBox()
        self.unit.addItems([_("One row a patient"), _("One row a visit")])
        self.row_tools = RowTools(self.grid)
        self.undo = button("", lambda: self._step("undo"), "undo", "quiet", _("Undo") + " (Ctrl+Z)")
        self.redo = button("", lambda: self._step("redo"), "redo", "quiet", _("Redo") + " (Ctrl+Y)")
        self.next_flag = button(_("Next to check"), self._go_to_flagged, "flag-outline", tip="F3")
        self.check = button(_("Check a sample…"), self._check, "clipboard-check-outline")
        self.status = label(elide=True)
        self.identities = button("", self.decide_identities, "account-alert-outline", "quiet")
        self._build()
        self._connect()
        self.show_study(None)

    def _build(self) -> None:
        codes = [f"{code} {_(CODE_NAMES[code])}" for code in Code]
        legend = label("  ·  ".join([*codes, _("? to check"), _("✓ checked")]), "muted")
        self.status.setToolTip(
            tooltip(
                _(
                    "Type 1, 2, 0 or 9, or any other value, to correct a cell. Enter lists its "
                    "values, Space confirms it, Delete empties it, and F3 goes on."
                )
            )
        )
        for each in (self.row_tools.clear_filters, self.identities):
            each.setStyleSheet("padding: 0 6px")
        below = row((self.status, 1), self.identities, self.row_tools.clear_filters, legend)
        halves = side_by_side((panel((self.grid, 1), below, margin=6), 880), (self.side, 370))
        halves.setStretchFactor(0, 1)
        halves.setStretchFactor(1, 0)
        tools = row(
            *(
                self.variables,
                self.criteria,
                self.unit,
                self.row_tools.scope,
                (self.row_tools.search, 1),
            ),
            *(self.undo, self.redo, self.next_flag, self.check),
            spacing=6,
        )
        self.setLayout(column(tools, (halves, 1), spacing=6))

    def _connect(self) -> None:
        self.grid.moved.connect(self._show_cell)
        self.grid.typed.connect(self._typed)
        self.side.answer.answered.connect(self._correct)
        self.side.confirmed.connect(self._confirm)
        self.side.withdrawn.connect(self._withdraw)
        self.side.variable_wanted.connect(lambda name: self.grid.go_to_column(Heading(name)))
        self.unit.activated.connect(self._unit_chosen)
        self.row_tools.changed.connect(self._show_tools)
        self.row_tools.variable_wanted.connect(self.edit_variables)
        self.jobs.changed.connect(self._show_tools)
        Command("", ("F3",), self.next_flag.click).on(self)
        Command("", ("Ctrl+Z",), self.undo.click).on(self)
        Command("", ("Ctrl+Y", "Ctrl+Shift+Z"), self.redo.click).on(self)
        Command("", ("Ctrl+F",), self.row_tools.search.setFocus).on(self)
        Command("", ("Escape",), self._back_to_grid).on(self.side)
        Command("", ("Space",), self.side.confirm.click, repeats=False).on(self.grid)
        Command("", ("Return", "Enter", "F2"), self.side.answer.edit).on(self.grid)
        Command("", ("Delete",), self._empty, repeats=False).on(self.grid)

    # Showing

    def show_study(self, study: OpenStudy | None, changes: TableChanges | None = None) -> None:
        self.study = study
        self.browser = TableBrowser(study.table, changes) if study else None
        if self.browser and changes and changes.rows:
            self.browser.scope = Scope.CHANGED
            self.browser.refresh()
        self.row_tools.search.clear()
        self._fill(None)
        if changes and changes.cells:
            self._go_to(changes.cells[0].row, changes.cells[0].name)

    def _fill(self, place: tuple[int, Heading] | None) -> None:
        self.grid.fill(self.browser, place)
        self._show_tools()

    def _refresh(self) -> None:
        """Show the rows that the scope, the filters and the order now give."""
        if self.browser and self.study:
            place = self.grid.place
            self.browser.show(self.study.table)
            self._fill(place)

    def _show_tools(self) -> None:
        self.setEnabled(self.study is not None and not self.jobs.busy)
        self.identities.hide()
        self.row_tools.show_state()
        if not (self.study and self.browser):
            self.status.clear()
            return
        table, studies = self.study.table, self.study.project.studies
        self.unit.setCurrentIndex(table.study.by_visit)
        self.undo.setEnabled(studies.has_step(table.study.id, "undo"))
        self.redo.setEnabled(studies.has_step(table.study.id, "redo"))
        if table.rows.conflicts:
            undecided = table.rows.undecided_conflicts
            title = _("Conflicting IDs: {count}", count=undecided)
            # Once all are decided, the icon is enough, and the counts beside it need the room.
            self.identities.setText(f" {title}" if undecided else "")
            self.identities.setToolTip(title)
            self.identities.show()
        self.status.setText(
            _(
                "To check: {flagged}. Included: {included} of {total}. Showing {shown}.",
                shown=len(self.browser.rows),
                included=len(table.included),
                total=len(table.rows),
                flagged=self.browser.count_to_check(),
            )
        )

    def _show_cell(self) -> None:
        self.side.show_cell(self.browser.table if self.browser else None, self.grid.place)

    def _back_to_grid(self) -> None:
        self._show_cell()
        self.grid.setFocus()

    def _go_to(self, row_number: int, name: str) -> None:
        if self.browser:
            shown = self.browser.rows
            self.browser.reveal(row_number)
            if self.browser.rows is not shown:
                self.row_tools.search.clear()
                self._fill(None)
            self.grid.go_to(row_number, Heading(name))
            self.grid.scrollTo(self.grid.currentIndex(), StudyGrid.ScrollHint.PositionAtCenter)
            self.grid.setFocus()

    # Correcting

    @property
    def _cell(self) -> tuple[int, str] | None:
        place = self.grid.place
        return (place[0], place[1].name) if place and place[1].is_variable else None

    def _corrected(self) -> None:
        """Show a correction. No row moves, even if a filter would now hide it."""
        if self.browser and self.study:
            self.browser.table = self.study.table
            self.grid.viewport().update()
            self._show_tools()
            self._back_to_grid()
            self.changed.emit()

    def _typed(self, text: str) -> None:
        if self._cell:
            self.side.answer.take_key(text)

    def _correct(self, value: CellValue) -> None:
        if self.study and self._cell:
            self.study.correct(*self._cell, value)
            self._corrected()

    def _empty(self) -> None:
        if self.study and self._cell:
            self._correct(self.study.table.columns[self._cell[1]].empty.value)

    def _confirm(self) -> None:
        if self.study and self.browser and self._cell:
            cell = self.study.table.cell(*self._cell)
            self._correct(cell.value)
            if cell.flags and self.browser.count_to_check():
                self._go_to_flagged()

    def _withdraw(self) -> None:
        if self.study and self._cell:
            self.study.withdraw(*self._cell)
            self._corrected()

    def _go_to_flagged(self) -> None:
        if not self.browser:
            return
        if found := self.browser.next_to_check():
            self.side.tabs.setCurrentIndex(0)
            self._go_to(*found)
        else:
            dialogs.tell(self, _("No cell is flagged."))

    def _step(self, stack: Stack) -> None:
        if not (study := self.study):
            return
        stored = study.project.studies.step(study.study.id, stack)
        if stored.design() != study.study.design():
            self._in_background(lambda _progress: study.follow(stored))
            return
        place = study.first_difference(stored)
        study.follow(stored)
        self._corrected()
        if place:
            self._go_to(*place)

    def _check(self) -> None:
        if not self.study:
            return
        choice = SampleChoice(self, self.study.table, self._cell[1] if self._cell else "")
        if dialogs.ask(choice):
            # The reader must not see the automatic values behind the dialog.
            self.hide()
            dialogs.ask(SampleDialog(self, self.study, choice.names))
            self.show()
            self._corrected()

    # Changing the study

    def _in_background(
        self, work: Callable[[Progress], None], then: Callable[[], None] | None = None
    ) -> None:
        def done(_result: None) -> None:
            self._refresh()
            self.grid.setFocus()
            self.changed.emit()
            if then:
                then()

        self.jobs.start(work, done)

    def change(self, new: Study, action: str, then: Callable[[], None] | None = None) -> None:
        if (study := self.study) and new != study.study:
            self._in_background(lambda progress: study.change(new, action, progress), then)

    def _unit_chosen(self, index: int) -> None:
        if self.study:
            self.change(replace(self.study.study, by_visit=bool(index)), "rows")

    def edit_variables(self, name: str = "") -> None:
        if not (study := self.study):
            return
        dialog = VariablesDialog(self, study.table, name)
        if not dialogs.ask(dialog):
            return
        before, new = {(v.name, v.definition) for v in study.table.variables}, dialog.draft.study()
        redefined = [v.name for v in new.variables if (v.name, v.definition) not in before]

        def follow_up() -> None:
            if redefined:
                self.grid.go_to_column(Heading(redefined[-1]))
            if count := len(study.outdated(redefined)):
                question = OldAnswersDialog(self, count)
                if dialogs.ask(question) and question.keep is not None:
                    study.settle_outdated(redefined, keep=question.keep)
                    self._corrected()

        self.change(new, "variables", follow_up)

    def _edit_criteria(self) -> None:
        if (
            self.study
            and self.browser
            and dialogs.ask(dialog := CriteriaDialog(self, self.study.table))
        ):
            self.browser.scope = Scope.INCLUDED
            self.change(replace(self.study.study, criteria=tuple(dialog.criteria)), "criteria")

    def decide_identities(self) -> None:
        if self.study and dialogs.ask(dialog := IdentityDialog(self, self.study.table)):
            self.change(replace(self.study.study, same_person=dialog.decisions), "identities")
