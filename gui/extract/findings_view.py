"""The findings table. A cell shows its sentences, and can be corrected."""

from collections.abc import Sequence
from itertools import product

from PySide6.QtWidgets import QComboBox, QWidget

from bingli.annotation.language import _
from bingli.annotation.text import fold
from bingli.core.operations.export import layer_schema
from bingli.core.operations.extract import index_run
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Layer
from bingli.core.study.findings import Matcher
from bingli.core.study.mention_index import MentionIndex
from bingli.core.study.table import CODE_NAMES, CONFLICT_RULE, Code, FindingsTable
from bingli.core.terminology.names import Term, read_dictionary
from bingli.gui import theme
from bingli.gui.extract.cells import Cells, code_buttons
from bingli.gui.extract.definitions_dialog import DefinitionsDialog
from bingli.gui.extract.sample_dialog import SampleDialog
from bingli.gui.jobs import JobBar
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, button, column, label, menu, panel, row, tooltip
from bingli.gui.widgets.passages import Passages
from bingli.gui.widgets.record_list import name_of, title_of
from bingli.gui.widgets.tables import LazyRows, StyledCell, TableView
from bingli.gui.widgets.text_view import TextView

FLAG = "#e0a21e"


class FindingsView(QWidget):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._run: Layer | None = None
        self._sources: list[str] = []
        self.cells: Cells | None = None
        self.jobs = JobBar()
        self.table = TableView().by_cell()
        self.table.verticalHeader().show()
        self.unit = QComboBox()
        self.unit.addItems([_("One row a patient"), _("One row a visit")])
        self.define = button(_("Define findings…"), self._define, "table-column-plus-after")
        self.load = Command(_("Load a dictionary…"), (), self._choose_dictionary)
        self.unload = Command(_("Remove the dictionary"), (), lambda: self._use_terms([]))
        self.dictionary = button("", menu(self, self.load, self.unload), "book-open-variant")
        self.check = button(_("Check a sample…"), self._check, "clipboard-check-outline")
        self.next_flag = button(_("Next to check"), self._go_to_flagged, "flag-outline")
        self._legend = label(role="muted", elide=True)
        self._legend.setToolTip(tooltip(_(CONFLICT_RULE)))
        self.heading = label(role="heading", elide=True)
        self.evidence = TextView(1.1)
        self.codes = code_buttons(self, self._correct)
        self.reset = button("", self._withdraw, "undo", "quiet", _("Withdraw the correction"))
        tools = row(self.unit, self.define, self.dictionary, None, self.next_flag, self.check)
        below = panel(row((self.heading, 1), *self.codes.values(), self.reset), (self.evidence, 1))
        below.setFixedHeight(200)
        self.setLayout(column(self.jobs, (panel(tools, (self.table, 1), self._legend), 1), below))
        self.table.selectionModel().currentChanged.connect(self._show_cell)
        self.unit.activated.connect(self._unit_chosen)
        self.jobs.changed.connect(self._show_cell)
        self._show(None)

    def show_run(self, run: Layer | None) -> None:
        """A finished run, or None."""
        if run != self._run or not (self.cells or self.jobs.busy):
            self.jobs.stop()
            self._run = run
            self._show(None)
            self._build(None)

    def _build(self, mention_index: MentionIndex | None) -> None:
        project, run = self._project, self._run
        if run is None:
            return

        def build(progress: Progress) -> Cells:
            indexed = mention_index or index_run(project, run, progress)
            progress.step(_("Building the table"))
            table = FindingsTable(indexed, project.study.read())
            return Cells(project, run, layer_schema(project, run), table)

        self.jobs.start(build, self._show)

    def _rebuild(self) -> None:
        self._build(self.cells.table.mention_index if self.cells else None)

    def _show(self, cells: Cells | None) -> None:
        self.cells = cells
        terms = len(cells.table.study.terms) if cells else 0
        self.dictionary.setText(
            " " + (_("Dictionary ({count})", count=terms) if terms else _("Dictionary"))
        )
        if cells is None:
            self.table.fill([], [])
            self._legend.setText(_("The table appears when the run is finished."))
        else:
            table = cells.table
            self.unit.setCurrentIndex(table.study.by_visit)
            self._sources = list(
                {n: 0 for note in table.mention_index.notes for n in note.about.meta}
            )
            names = [finding.name for finding in table.findings]
            first = _("Visit") if table.study.by_visit else _("Patient")
            self.table.fill([first, *names, *self._sources], LazyRows(len(table.rows), self._row))
            self.table.setCurrentIndex(self.table.model().index(0, 1))
            legend = [f"{code} {_(CODE_NAMES[code])}" for code in Code]
            legend += [_("? to check"), _("✓ corrected")]
            legend += [_("These are the commonest findings")] * (not table.study.findings)
            self._legend.setText("  ·  ".join(legend))
        self._show_cell()

    def _row(self, number: int) -> list[str | StyledCell]:
        if not self.cells:
            return []
        table, first = self.cells.table, self.cells.table.notes(number)[0].about
        shown: list[str | StyledCell] = [
            (not table.study.by_visit and first.patient) or name_of(first)
        ]
        for place in range(len(table.findings)):
            cell = table.cell(number, place)
            shade = FLAG if cell.flagged else theme.colour("done") if cell.code == 1 else None
            text = f"{cell.code}{' ?' * cell.flagged}{' ✓' * cell.corrected}"
            faint = cell.code is Code.UNMENTIONED
            shown.append(
                StyledCell(text, background=theme.tinted(shade) if shade else None, faint=faint)
            )
        return [*shown, *map(first.value, self._sources)]

    @property
    def _place(self) -> tuple[int, int] | None:
        index = self.table.currentIndex()
        if self.cells and 0 < index.column() <= len(self.cells.table.findings):
            return index.row(), index.column() - 1
        return None

    def _show_cell(self) -> None:
        cells, place, passages = self.cells, self._place, Passages()
        for tool in (self.unit, self.define, self.dictionary, self.check, self.next_flag):
            tool.setEnabled(cells is not None and not self.jobs.busy)
        for tool in self.codes.values():
            tool.setEnabled(place is not None and not self.jobs.busy)
        self.reset.setEnabled(bool(cells and place and cells.table.verdicts(*place)))
        if not (cells and place):
            self.heading.setText(_("Click a cell to see its sentences."))
            self.evidence.show_note("", (), self.evidence.schema)
            return
        finding, cell = cells.table.findings[place[1]], cells.table.cell(*place)
        matches, records = Matcher(finding, cells.table.names), cells.records(place[0])
        # In a conflict the denials come first, since they are the fewer.
        for denials, record in product((True, False), records):
            spans = [
                span
                for span in record.spans or ()
                if (cell.flagged and span.assertion == "absent") == denials
                and matches(span.role, fold(record.mention(span)))
            ]
            passages.sentences(title_of(record), record.text, spans)
        if not passages.spans:
            for record in records:
                passages.whole(title_of(record), record.text, ())
        parts = [self.table.rows[place[0]][0], finding.name, _(CODE_NAMES[cell.code])]
        if cell.corrected:
            parts.append(_("automatic: {code}", code=cells.table.automatic(*place).code))
        self.heading.setText(" · ".join(map(str, parts)))
        schema = cells.schema.with_types(span.type for span in passages.spans)
        self.evidence.show_note(passages.text, passages.spans, schema)

    def _changed(self) -> None:
        self.table.redraw()
        self._show_cell()
        self.table.setFocus()

    def _correct(self, code: Code) -> None:
        if self.cells and self._place:
            self.cells.decide(*self._place, code)
            self._changed()

    def _withdraw(self) -> None:
        if self.cells and self._place:
            self.cells.withdraw(*self._place)
            self._changed()

    def _go_to_flagged(self) -> None:
        if not self.cells:
            return
        table, here = self.cells.table, self._place or (0, -1)
        width = len(table.findings)
        size, start = len(table.rows) * width, here[0] * width + here[1] + 1
        places = (divmod((start + step) % size, width) for step in range(size))
        if found := next((place for place in places if table.cell(*place).flagged), None):
            self.table.setCurrentIndex(self.table.model().index(found[0], found[1] + 1))
            self.table.setFocus()
        else:
            dialogs.tell(self, _("No cell is flagged."))

    def _unit_chosen(self, index: int) -> None:
        self._project.study.set_by_visit(bool(index))
        self._rebuild()

    def _define(self) -> None:
        if self.cells and dialogs.ask(dialog := DefinitionsDialog(self, self.cells.table)):
            self._project.study.define(dialog.findings, dialog.renamed)
            self._rebuild()

    def _check(self) -> None:
        if self.cells:
            self.hide()
            dialogs.ask(SampleDialog(self, self.cells))
            self.show()
            self._changed()

    def _choose_dictionary(self) -> None:
        if path := dialogs.open_file(self, _("Dictionary"), *dialogs.TABLES):
            self.jobs.start(lambda progress: read_dictionary(path, progress.note), self._use_terms)

    def _use_terms(self, terms: Sequence[Term]) -> None:
        self._project.study.set_terms(terms)
        self._rebuild()
