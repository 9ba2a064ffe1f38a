"""The page of studies: from a hospital's export, or a pasted note, to a table and a workbook."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QMenu, QStackedWidget, QTabWidget

from bingli.annotation.formats.read_report import report_lines
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.models.loading import Model, model_named
from bingli.core.operations import sample
from bingli.core.operations import study as studies
from bingli.core.operations.extract import continue_run, extract_note, project_extractor
from bingli.core.operations.study import OpenStudy
from bingli.core.runtime.progress import Progress
from bingli.core.store.changes import Changes
from bingli.core.store.project import Project
from bingli.core.store.studies import StudyEntry
from bingli.core.store.values import Imported, Layer, Status
from bingli.core.study.changes import Snapshot, TableChanges, compare_tables
from bingli.core.study.table import StudyTable
from bingli.gui.extract.model_choice import ModelChoice
from bingli.gui.extract.notes_tab import NotesTab
from bingli.gui.extract.paste_tab import PasteTab
from bingli.gui.extract.study_menu import StudyMenu, started
from bingli.gui.jobs import JobBar
from bingli.gui.study.small_dialogs import WhichStudyDialog
from bingli.gui.study.summary_page import SummaryPage
from bingli.gui.study.table_page import TablePage
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import (
    Command,
    button,
    column,
    empty_state,
    label,
    menu,
    panel,
    row,
)
from bingli.gui.widgets.page import Page, Reader

Start = Callable[[Progress], tuple[Layer, Imported]]
"""Creates or extends a run, and returns it with the report of the import."""


class ExtractPage(Page):
    """Shows one study at a time. Progress and messages are below it, so they move no button."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, _("Extract"), "text-search")
        self.study: StudyEntry | None = None
        self.run: Layer | None = None
        self._listed: list[StudyEntry] = []
        self._before_export: Snapshot | None = None
        self._is_stale = False
        project.listeners.append(self._note_write)

        self.building = JobBar()
        """Builds and changes the table. Nothing is lost if it is stopped."""
        self.table, self.notes, self.paste = TablePage(self.building), NotesTab(self), PasteTab()
        self.summary = SummaryPage(self.table)
        self.tabs, self._first_tab = QTabWidget(), QStackedWidget()
        self.studies, self.model = QComboBox(minimumContentsLength=22), ModelChoice()
        self.studies.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.studies.setAccessibleName(_("Study"))
        files, folder = self.choosers(self._new_study)
        self.whole_project = Command(_("All records in this project"), (), self.extract_project)
        sources = [files, folder, self.whole_project]
        next_files, _next_folder = self.choosers(self.take_next_export)
        add_export: Callable[[], object] | QMenu = next_files.act
        if sample.is_sample_study(project):
            sources.insert(0, Command(_("The sample notes"), (), self.start_sample))
            add_sample = partial(self.take_next_export, [sample.SAMPLE_NEXT_EXPORT])
            next_sample = Command(_("The sample's next export"), (), add_sample)
            add_export = menu(self, next_sample, next_files)
        self.new_study = button(_("New study"), menu(self, *sources), "plus")
        self.add_export = button(_("Add the next export…"), add_export, "table-plus")
        self.menu = StudyMenu(self)
        self.more = button("", self.menu, "dots-horizontal", "quiet", _("More…"))
        self.resume = button(_("Continue"), self._resume, "play", "primary")
        self.again = button(
            _("Extract again"),
            self._extract_again,
            "refresh",
            tip=_("Extract again with the chosen model"),
        )
        self.export_button = button(
            _("Export to Excel…"), self.menu.export, "microsoft-excel", "primary"
        )
        self._build(files)

        self.studies.activated.connect(lambda at: self.list_studies(self._listed[at].id))
        self.paste.wanted.connect(self._extract_note)
        self._about_conflicts = ""
        self.table.changed.connect(self._drop_settled_conflicts)
        self.jobs.changed.connect(self._job_changed)
        self.jobs.advanced.connect(self.notes.follow_job)
        for signal in (
            self.model.activated,
            self.paste.changed,
            self.tabs.currentChanged,
            self.building.changed,
        ):
            signal.connect(self._show_tools)
        self._show_tools()

    def _build(self, files: Command) -> None:
        advice = _(
            "Drop an export (xlsx, csv), text files or a folder here. Bingli proposes variables "
            "that fit the notes, and fills a table with a row for each patient. Nothing leaves "
            "this computer."
        )
        choose = button(files.text, files.act, role="primary")
        paste = button(_("Paste a note"), self._ask_for_note)
        title = _("From notes to a table of findings")
        self._first_tab.addWidget(panel(empty_state("text-search", title, advice, choose, paste)))
        self._first_tab.addWidget(self.table)
        waiting = _("Meanwhile, you can read what has been found so far under “Notes”.")
        title = _("The table appears when the run is finished.")
        self._first_tab.addWidget(panel(empty_state("table-clock", title, waiting)))
        tabs = {
            _("Data table"): self._first_tab,
            _("Table 1 and methods"): self.summary,
            _("Notes"): self.notes,
            _("Paste a note"): self.paste,
        }
        for title, tab in tabs.items():
            tab.setContentsMargins(0, 6, 0, 0)
            self.tabs.addTab(tab, title)
        top = row(
            *(
                label(_("Study"), "title"),
                self.studies,
                self.more,
                self.add_export,
                self.new_study,
                None,
            ),
            *(self.resume, self.again, label(_("Model")), self.model, self.export_button),
            spacing=6,
        )
        below = (self.jobs, self.building, self.notice)
        self.setLayout(column(top, (self.tabs, 1), *below, margin=10, spacing=4))

    def _ask_for_note(self) -> None:
        self.tabs.setCurrentWidget(self.paste)
        self.paste.note.setFocus()

    # Showing

    def refresh(self) -> None:
        self.model.refresh()
        self.list_studies()

    def _note_write(self, changes: Changes) -> None:
        """Note that the table is out of date. This is called on any thread, after every write."""
        if changes.records or changes.schema or changes.codes:
            self._is_stale = True

    def leave(self) -> None:
        self.project.listeners.remove(self._note_write)

    def use_model(self, model: Model) -> None:
        self.model.choose(model)
        self._show_tools()

    def saved_state(self) -> tuple[StudyEntry | None, str, int]:
        return self.study, self.paste.text, self.tabs.currentIndex()

    def restore_state(self, state: tuple[StudyEntry | None, str, int]) -> None:
        self.study, pasted, tab = state
        self.paste.note.setPlainText(pasted)
        self.tabs.setCurrentIndex(tab)

    def _job_changed(self) -> None:
        if self.jobs.busy:
            self._show_tools()
        else:
            self.list_studies()

    def list_studies(self, wanted: int | None = None) -> None:
        """List the studies, and show `wanted`. Without it, keep the open one or show the newest."""
        wanted = wanted or (self.study.id if self.study else None)
        self._listed = self.project.studies.listed()[::-1]
        at = next((at for at, each in enumerate(self._listed) if each.id == wanted), 0)
        self.studies.clear()
        for each in self._listed:
            when = f"  ·  {started(each.runs[-1])}" if each.runs else ""
            self.studies.addItem((each.name or _("Study")) + when)
        self.studies.setCurrentIndex(at)
        self.study = self._listed[at] if self._listed else None
        run = self.study.runs[-1] if self.study and self.study.runs else None
        if run != self.run or (self._is_stale and not self.jobs.busy):
            self._is_stale = False
            self.close_table()
            self.notes.show_run(run)
        self.run = run
        is_ready = run and not self.project.count(run, Status.NEW) and not self.jobs.busy
        if is_ready and not (self.table.study or self.building.busy):
            self._open_table()
        self.notes.show_progress()
        self._show_tools()

    def close_table(self) -> None:
        self.building.stop()
        self.table.show_study(None)
        self.summary.refresh()

    def _open_table(self) -> None:
        run, before = self.run, self._before_export
        self._before_export = None
        if run is None:
            return

        def build(progress: Progress) -> tuple[OpenStudy, TableChanges | None]:
            opened = OpenStudy.of_run(self.project, run, progress)
            is_same = before and before.study_id == opened.study.id
            return opened, compare_tables(before, opened.table) if before and is_same else None

        def show(result: tuple[OpenStudy, TableChanges | None]) -> None:
            opened, changes = result
            self.table.show_study(opened, changes)
            self.summary.refresh()
            lines = list(changes.lines()) if changes else []
            if opened.is_new:
                advice = _(
                    "Bingli proposed {count} variables that fit these notes. Change them under "
                    "“Variables”, choose patients under “Criteria”, then press “Next to check”.",
                    count=len(opened.table.variables),
                )
                lines.append(advice)
            self._about_conflicts = _about_conflicts(opened.table)
            if self._about_conflicts:
                lines.append(self._about_conflicts)
            if lines:
                self.notice.say(dict.fromkeys([*lines, *self.notice.text.splitlines()]))
            if self.table.isVisible():
                self.table.grid.setFocus()
            self._show_tools()

        self.building.start(build, show)

    def _drop_settled_conflicts(self) -> None:
        study = self.table.study
        if study and self._about_conflicts != _about_conflicts(study.table):
            self.notice.take_back(self._about_conflicts)
            self._about_conflicts = ""

    def _show_tools(self) -> None:
        is_idle, run = not self.jobs.busy, self.run
        is_changing = self.building.busy and self.table.study is not None
        is_pasting = self.tabs.currentWidget() is self.paste
        is_waiting = run is not None and self.project.count(run, Status.NEW) > 0
        is_other = run is not None and run.details.get("model") != str(self.model.chosen)
        self._first_tab.setCurrentIndex(0 if run is None else 2 if is_waiting else 1)
        self.again.setVisible(is_idle and is_other and not (is_pasting or is_waiting))
        lacks_table = run is not None and not (self.table.study or self.building.busy)
        self.resume.setVisible(is_idle and (is_waiting or lacks_table))
        for tool in (self.studies, self.add_export, self.more):
            tool.setEnabled(is_idle and self.study is not None and not is_changing)
        for tool in (self.new_study, self.model):
            tool.setEnabled(is_idle)
        for tab in (self.summary, self.notes):
            self.tabs.setTabEnabled(self.tabs.indexOf(tab), run is not None)
        self.paste.show_tools(is_idle=is_idle)
        is_ready = (
            self.paste.result is not None if is_pasting else run is not None and not is_waiting
        )
        self.export_button.setEnabled(is_idle and is_ready and not self.building.busy)

    # Extracting

    def _extract_note(self) -> None:
        def show(result: tuple[Record, Schema]) -> None:
            self.notice.say(self.jobs.notes)
            self.paste.show_result(result)

        self.notice.say([])
        self.jobs.start(
            partial(extract_note, self.project, self.model.chosen, self.paste.text), show
        )

    def take(self, paths: list[Path]) -> None:
        if self.study is None:
            self._new_study(paths)
        elif dialogs.ask(dialog := WhichStudyDialog(self, self.study.name)):
            (self.take_next_export if dialog.adds else self._new_study)(paths)

    def start_sample(self) -> None:
        self._new_study([sample.SAMPLE_EXPORT])

    def _new_study(self, paths: list[Path], study_id: int | None = None) -> None:
        def read(reader: Reader) -> None:
            model = self.model.chosen
            self._start(
                lambda p: studies.study_from_files(self.project, model, reader(p), p, study_id)
            )

        self.preview(paths, _("Extract"), read)

    def take_next_export(self, paths: list[Path]) -> None:
        run, model = self.run, self.model.chosen
        if run is None:
            self._new_study(paths, self.study.id if self.study else None)
            return

        def read(reader: Reader) -> None:
            before = Snapshot.of(self.table.study.table) if self.table.study else None
            self._start(
                lambda p: studies.add_export(self.project, run, model, reader(p), p), before
            )

        self.preview(paths, _("Add"), read, earlier=self.project.studies.of_run(run).layouts)

    def extract_project(self) -> None:
        self._start(partial(studies.study_from_project, self.project, self.model.chosen))

    def _extract_again(self) -> None:
        if self.run:
            self._start(partial(studies.extract_again, self.project, self.run, self.model.chosen))

    def _start(self, start: Start, before: Snapshot | None = None) -> None:
        """Start a run. If `before` is given, the new table is compared with it."""

        def go_on(started: tuple[Layer, Imported]) -> None:
            run, what = started
            self.notice.say([*report_lines(what.reports), *self.jobs.notes])
            self.tabs.setCurrentIndex(0)
            self._continue(run)
            self._before_export = before
            self.close_table()
            self.list_studies(self.project.studies.of_run(run).id)
            self.notes.show_run(run)

        self.jobs.start(start, go_on)

    def _resume(self) -> None:
        """Continue the extraction or, if that is finished, build the table again."""
        if self.run and self.project.count(self.run, Status.NEW):
            self._continue(self.run)
        else:
            self.list_studies()

    def _continue(self, run: Layer) -> None:
        def read(progress: Progress) -> None:
            extractor = project_extractor(self.project, model_named(run.details["model"]), progress)
            continue_run(self.project, run, extractor, progress)

        def finished(_result: None) -> None:
            if self.jobs.notes:
                self.notice.say([*self.notice.text.splitlines(), *self.jobs.notes])

        self.jobs.start(read, finished)


def _about_conflicts(table: StudyTable) -> str:
    if not (count := table.rows.undecided_conflicts):
        return ""
    return _(
        "Numbers that conflict with a name, sex or identity card: {count}. These people have "
        "separate rows until you decide, below the table.",
        count=count,
    )
