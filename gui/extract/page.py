"""Paste a note or drop files, see what a model finds, and export it."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QStackedWidget, QTabWidget

from bingli.annotation.formats.read_report import report_lines
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.text import is_blank
from bingli.core.models.loading import Model, model_label, model_named
from bingli.core.operations.export import export, export_layer, layer_schema
from bingli.core.operations.extract import continue_run, extract_note, project_extractor, start_run
from bingli.core.operations.importing import import_inputs
from bingli.core.privacy.gate import unchanged
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Imported, Layer, LayerKind, Status
from bingli.gui.extract.findings_view import FindingsView
from bingli.gui.extract.model_choice import ModelChoice
from bingli.gui.extract.note_view import NoteView
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import (
    Command,
    button,
    column,
    empty_state,
    group,
    label,
    menu,
    panel,
    row,
    side_by_side,
    tooltip,
)
from bingli.gui.widgets.page import Page, Reader
from bingli.gui.widgets.record_list import RecordList, title_of

Source = Callable[[Progress], tuple[str, Imported]]
"""Gives the records for a run, and what to call them."""


class ExtractPage(Page):
    """Files become a run in the project. A pasted note is stored nowhere unless it is exported."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, _("Extract"), "text-search")
        self.run: Layer | None = None
        self._runs: list[Layer] = []
        self._waiting = False
        self._run_schema = Schema()
        self._pasted: tuple[Record, Schema] | None = None

        self.model = ModelChoice()
        self.export_button = button(
            _("Export to Excel…"), self._export, "microsoft-excel", "primary"
        )
        self.note = QPlainTextEdit(placeholderText=_("Paste a note here."))
        self.note.setAcceptDrops(False)
        self.note.setTabChangesFocus(True)
        self.extract_note = button(
            _("Extract"), self._extract_note, role="primary", tip="Ctrl+Enter"
        )
        self.runs = QComboBox(minimumContentsLength=10)
        self.runs.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.records = RecordList(self._entry)
        self._tally = label(role="muted", wrap=True)
        self.resume = button(_("Continue"), self._continue, "play", "primary")
        self.again = button(
            _("Extract again with the chosen model"), self._extract_again, "refresh"
        )
        self.sources = QTabWidget()

        self.reading, self.findings = NoteView(), FindingsView(project)
        self.results = QTabWidget()
        self._body = QStackedWidget()
        self._build()

        self.runs.activated.connect(self._open_run)
        self.records.chosen.connect(self._show)
        self.records.clicked.connect(self._read)
        self.sources.currentChanged.connect(self._show)
        self.model.activated.connect(self._show_tools)
        self.note.textChanged.connect(self._note_changed)
        self.jobs.changed.connect(self._job_changed)
        self.jobs.advanced.connect(self._show_progress)
        Command(_("Extract"), ("Ctrl+Return", "Ctrl+Enter"), self.extract_note.click).on(self.note)

    def _build(self) -> None:
        files, folder = self.choosers()
        self.whole_project = Command(_("All records in this project"), (), self.extract_project)
        self.new_run = button(
            _("Extract from…"), menu(self, files, folder, self.whole_project), "plus"
        )
        self.delete = button(
            "", self._delete_run, "trash-can-outline", "quiet", _("Delete these results")
        )
        chosen = row((self.runs, 1), self.delete, spacing=2)
        tabs = {
            _("Files"): column(self.new_run, chosen, (self.records, 1), self._tally, self.resume),
            _("Paste a note"): column((self.note, 1), self.extract_note),
        }
        for title, layout in tabs.items():
            layout.setContentsMargins(0, 10, 0, 0)
            self.sources.addTab(group(layout), title)
        advice = _(
            "Drop an export (xlsx, csv), text files or a folder here, or paste a note. "
            "Nothing leaves this computer."
        )
        paste = button(_("Paste a note"), self._ask_for_note)
        choose = button(files.text, files.act, role="primary")
        self._body.addWidget(
            panel(
                empty_state(
                    "text-search", _("From notes to a table of findings"), advice, choose, paste
                )
            )
        )
        for title, view in ((_("Findings"), self.findings), (_("Notes"), self.reading)):
            self.results.addTab(view, title)
            view.setContentsMargins(0, 8, 0, 0)
        self._body.addWidget(self.results)
        body = side_by_side((panel(self.sources), 240), (self._body, 1010))
        self.lay_out([None, label(_("Model")), self.model, self.again, self.export_button], body)

    def _ask_for_note(self) -> None:
        self.sources.setCurrentIndex(1)
        self.note.setFocus()

    # Showing

    @property
    def _on_note(self) -> bool:
        return self.sources.currentIndex() == 1

    def refresh(self) -> None:
        self.model.refresh()
        self._list_runs(self.run)

    def use_model(self, model: Model) -> None:
        self.model.choose(model)

    def saved_state(self) -> tuple[Layer | None, str, int]:
        return self.run, self.note.document().toRawText(), self.sources.currentIndex()

    def restore_state(self, state: tuple[Layer | None, str, int]) -> None:
        self.run, pasted, tab = state
        self.note.setPlainText(pasted)
        self.sources.setCurrentIndex(tab)

    def _note_changed(self) -> None:
        """What was found in the text before must not pass for this one's."""
        self._pasted = None
        self._show()

    def _job_changed(self) -> None:
        if self.jobs.busy:
            self._show_tools()
        else:
            self._list_runs(self.run)

    def _list_runs(self, current: Layer | None) -> None:
        self._runs = [
            layer for layer in reversed(self.project.layers()) if layer.kind == LayerKind.RUN
        ]
        self.runs.clear()
        for run in self._runs:
            when = datetime.fromisoformat(run.created).astimezone()
            self.runs.addItem(
                f"{run.details['inputs']} · {model_label(str(run.model))} · {when:%m-%d %H:%M}"
            )
        self.runs.setCurrentIndex(self._runs.index(current) if current in self._runs else 0)
        self._open_run()

    def _open_run(self) -> None:
        self.run = self._runs[self.runs.currentIndex()] if self._runs else None
        self.runs.setToolTip(tooltip(self.runs.currentText()))
        if self.run:
            self._run_schema = layer_schema(self.project, self.run)
        self.records.fill(self.project.members(self.run) if self.run else [])
        finished = self.run and not self.project.count(self.run, Status.NEW)
        self.findings.show_run(self.run if finished else None)

    def _entry(self, record_id: int) -> Entry:
        return self.project.entry(self.run or self.project.gold, record_id)

    def _shown(self) -> tuple[Record, Schema] | None:
        if self._on_note:
            return self._pasted
        record_id = self.records.current_id
        return None if record_id is None else (self._entry(record_id).record, self._run_schema)

    def _show(self) -> None:
        shown = self._shown()
        self._body.setCurrentIndex(shown is not None)
        record, schema = shown or (Record(""), Schema())
        self._waiting = record.spans is None
        self.reading.show_record(
            _("Pasted note") if self._on_note else title_of(record), record, schema
        )
        self.results.tabBar().setVisible(not self._on_note)
        if self._on_note:
            self._read()
        self._show_tools()

    def _read(self) -> None:
        self.results.setCurrentWidget(self.reading)

    def _show_progress(self) -> None:
        """Results can be read while the rest are still coming."""
        if self.run and not self._on_note:
            self.records.refresh()
            if self._waiting:
                self._show()
            else:
                self._show_tools()

    def _show_tools(self) -> None:
        idle, total = not self.jobs.busy, len(self.records.ids)
        done = self.project.count(self.run, Status.DONE) if self.run else 0
        self._tally.setText(
            _("{done} of {total} records extracted", done=done, total=total) if total else ""
        )
        other = self.run is not None and self.run.details.get("model") != str(self.model.chosen)
        self.again.setVisible(idle and other and not self._on_note)
        self.resume.setVisible(idle and done < total)
        for widget in (self.runs, self.delete):
            widget.setVisible(self.run is not None)
        for tool in (self.runs, self.delete, self.new_run, self.model):
            tool.setEnabled(idle)
        self.note.setReadOnly(self._on_note and not idle)
        self.extract_note.setEnabled(idle and not is_blank(self.note.toPlainText()))
        ready = self._pasted is not None if self._on_note else 0 < done == total
        self.export_button.setEnabled(idle and ready)

    # Extracting

    def _extract_note(self) -> None:
        # toPlainText would rewrite no-break spaces.
        text, model = self.note.document().toRawText().replace("\u2029", "\n"), self.model.chosen

        def extract(progress: Progress) -> tuple[Record, Schema]:
            return extract_note(self.project, model, text, progress)

        def show(result: tuple[Record, Schema]) -> None:
            self._pasted = result
            self.notice.say(self.jobs.notes)
            self._show()

        self.notice.hide()
        self.jobs.start(extract, show)

    def take(self, paths: list[Path]) -> None:
        def read(reader: Reader) -> None:
            def source(progress: Progress) -> tuple[str, Imported]:
                inputs = reader(progress)
                return inputs.name, import_inputs(
                    self.project, inputs, progress, for_extraction=True
                )

            self._start(source)

        self.preview(paths, _("Extract"), read)

    def extract_project(self) -> None:
        def source(_progress: Progress) -> tuple[str, Imported]:
            if not (ids := self.project.find(self.project.gold)):
                raise Problem(_("This project has no records yet"))
            return self.project.path.stem, Imported(record_ids=ids)

        self._start(source)

    def _extract_again(self) -> None:
        if run := self.run:
            self._start(lambda _progress: (run.details["inputs"], self.project.inputs_of(run)))

    def _start(self, source: Source) -> None:
        model = self.model.chosen

        def prepare(progress: Progress) -> tuple[Layer, Imported]:
            # The model first: if it cannot be loaded, the project is left as it was.
            extractor = project_extractor(self.project, model, progress)
            name, what = source(progress)
            return start_run(self.project, extractor, model, name, what), what

        def go_on(prepared: tuple[Layer, Imported]) -> None:
            run, what = prepared
            again = _("Already there, and extracted again: {count}.", count=what.old_rows)
            lines = [*report_lines(what.reports), *[again] * bool(what.old_rows)]
            self.notice.say([*lines, *self.jobs.notes])
            self.sources.setCurrentIndex(0)
            self._list_runs(run)
            self._read()
            self._continue()

        self.jobs.start(prepare, go_on)

    def _continue(self) -> None:
        def finished(_result: None) -> None:
            self.results.setCurrentIndex(self._on_note)
            if self.jobs.notes:
                self.notice.say([*self.notice.text.splitlines(), *self.jobs.notes])

        if run := self.run:
            model = model_named(run.details["model"])
            self.jobs.start(
                lambda progress: continue_run(
                    self.project, run, project_extractor(self.project, model, progress), progress
                ),
                finished,
            )

    def _delete_run(self) -> None:
        question = _(
            "Delete these results? Records that were added only for them go too, unless they "
            "have labels."
        )
        if (run := self.run) and dialogs.confirm(self, question, _("Delete")):
            self.run = None
            self.records.fill([])
            self.findings.show_run(None)
            self.removing.emit()
            self.notice.hide()
            self.jobs.start(lambda _progress: self.project.delete_run(run), lambda _result: None)

    def _export(self) -> None:
        kinds = {".xlsx": _("Excel workbook"), ".jsonl": "Bingli JSONL"}
        if self._on_note and self._pasted:
            record, schema = self._pasted
            self.export(
                _("findings"),
                kinds,
                lambda path, progress: export(
                    unchanged([record]),
                    path,
                    schema=schema,
                    study=self.project.study.read(),
                    progress=progress,
                ),
            )
        elif run := self.run:
            self.export(
                Path(run.details["inputs"].split(", ")[0]).stem + "-" + _("findings"),
                kinds,
                lambda path, progress: export_layer(self.project, run, path, None, progress),
            )
