"""The notes of a run, which can be read while the rest are still being extracted."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.operations.export import layer_schema
from bingli.core.store.values import Entry, Layer, Status
from bingli.gui.extract.note_view import NoteView
from bingli.gui.widgets.basics import column, label, panel, side_by_side
from bingli.gui.widgets.erasing import ErasingCommands
from bingli.gui.widgets.page import Page
from bingli.gui.widgets.record_list import RecordList, title_of


class NotesTab(QWidget):
    """A list of a run's records, and the chosen one with its entities."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._project, self._schema = page.project, Schema()
        self._run: Layer | None = None
        self._is_waiting = False
        self._done = 0
        self.records, self.reading = RecordList(self._entry), NoteView()
        self._tally = label(role="muted", wrap=True)
        listed = panel((self.records, 1), self._tally)
        self.setLayout(column(side_by_side((listed, 240), (self.reading, 1010))))
        self.records.chosen.connect(self._show)
        view = self.reading.view
        self.erasing = ErasingCommands(page, view, self.records, lambda: self.show_run(self._run))
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def _entry(self, record_id: int) -> Entry:
        return self._project.entry(self._run or self._project.gold, record_id)

    def show_run(self, run: Layer | None) -> None:
        self._run = run
        if run:
            self._schema = layer_schema(self._project, run)
        self.records.fill(self._project.members(run) if run else [])
        self._show()
        self._show_tally()

    def follow_job(self) -> None:
        """Called at each step of any job. Reading the list again each time would slow the job."""
        is_unfinished = self._done < len(self.records.ids)
        if self._run and is_unfinished and self._project.count(self._run, Status.DONE) > self._done:
            self.show_progress()

    def show_progress(self) -> None:
        self.records.refresh()
        self._show_tally()
        if self._is_waiting:
            self._show()

    def _show(self) -> None:
        record_id = self.records.current_id
        record = Record("") if record_id is None else self._entry(record_id).record
        self._is_waiting = record.spans is None
        self.reading.show_record(title_of(record), record, self._schema)

    def _show_tally(self) -> None:
        if self._run:
            done, total = self._project.count(self._run, Status.DONE), len(self.records.ids)
            self._tally.setText(_("{done} of {total} records extracted", done=done, total=total))
            self._done = done
