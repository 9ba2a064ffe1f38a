"""Pick a record, select text, press a type's key."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QStackedWidget,
    QTabWidget,
)

from bingli.annotation import editing
from bingli.annotation.formats.columns import bio_rows
from bingli.annotation.language import _
from bingli.annotation.records import Record, Span
from bingli.annotation.text import is_invisible, trim
from bingli.core.accounts import import_lines
from bingli.core.store.history import Stack
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Imported, Status
from bingli.core.work import export_layer, import_inputs
from bingli.gui.annotate.type_palette import TypePalette
from bingli.gui.widgets.basics import (
    Command,
    button,
    empty_state,
    label,
    menu,
    panel,
    row,
    side_by_side,
    tooltip,
)
from bingli.gui.widgets.entity_table import EntityTable
from bingli.gui.widgets.page import Page, Reader
from bingli.gui.widgets.record_list import STATUS_NAMES, RecordList, details_of, title_of
from bingli.gui.widgets.tables import Cell, Table
from bingli.gui.widgets.text_view import TextView


class AnnotatePage(Page):
    def __init__(self, project: Project) -> None:
        super().__init__(project, _("Annotate"), "marker")
        self._layer = project.gold
        self._schema = project.schema()
        self._total = 0
        self.entry: Entry | None = None

        self.search = QLineEdit(placeholderText=_("Search text or ID"), clearButtonEnabled=True)
        self._typing = QTimer(self, singleShot=True, interval=250)
        self.filter = QComboBox()
        self.filter.addItem(_("All"), [])
        self.filter.addItem(_("Not done"), [Status.NEW, Status.STARTED])
        self.filter.addItem(_("Done"), [Status.DONE])
        self.records = RecordList(partial(project.entry, self._layer))
        self._tally = label(role="muted", elide=True)

        self.view = TextView()
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._heading, self._details = (
            label(role="heading", elide=True),
            label(role="muted", elide=True),
        )
        self._hint = label(role="muted", wrap=True)
        self.undo = button(
            "", partial(self._step, "undo"), "undo", "quiet", _("Undo") + " (Ctrl+Z)"
        )
        self.redo = button(
            "", partial(self._step, "redo"), "redo", "quiet", _("Redo") + " (Ctrl+Y)"
        )
        self.delete = button(
            "", self._remove, "trash-can-outline", "quiet", _("Delete the span") + " (Delete)"
        )
        self.reopen = button(_("Reopen"), self._reopen)
        self.finish = button(_("Done, next"), self._finish, "check", "primary", "Ctrl+Enter")

        self.types = TypePalette(self, self._label)
        self.entities, self.bio = EntityTable(self.view), Table(stretch=1)
        self._guideline = QPlainTextEdit(readOnly=True)
        self.tabs = QTabWidget()
        self._body = QStackedWidget()
        self.setFocusProxy(self.view)
        self._build()
        self._connect()

    def _build(self) -> None:
        self.tabs.addTab(self.entities, _("Entities"))
        self.tabs.addTab(self.bio, "BIO")
        self.tabs.addTab(self._guideline, _("Guideline"))
        self.bio.verticalHeader().show()
        for tool in (self.undo, self.redo, self.delete, self.reopen, self.finish):
            tool.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tools = row(
            (self._heading, 1),
            self.undo,
            self.redo,
            self.delete,
            self.reopen,
            self.finish,
            spacing=4,
        )
        files, folder = self.choosers()
        self._body.addWidget(
            empty_state(
                "tray-arrow-down",
                _("This project has no records yet"),
                _(
                    "Drop files here: a hospital's export, notes as text files, or a "
                    "labelled corpus."
                ),
                button(files.text, files.act, role="primary"),
                button(folder.text, folder.act),
            )
        )
        self._body.addWidget(
            side_by_side(
                (panel(row((self.search, 1), self.filter), (self.records, 1), self._tally), 270),
                (panel(tools, self._details, (self.view, 1), self._hint), 640),
                (panel(label(_("Entity types"), "heading"), self.types, (self.tabs, 1)), 340),
            )
        )
        self.export_button = button(_("Export corpus…"), self._export, "tray-arrow-up")
        importing = button(_("Import…"), menu(self, files, folder), "tray-arrow-down")
        self.lay_out([None, importing, self.export_button], self._body)

    def _connect(self) -> None:
        self.search.textChanged.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self.view.setFocus)
        self._typing.timeout.connect(self._list)
        self.filter.currentIndexChanged.connect(self._list)
        self.records.chosen.connect(self._open)
        self.records.clicked.connect(lambda: self.view.setFocus())
        self.view.picked.connect(self._show_selection)
        self.view.customContextMenuRequested.connect(self._offer)
        self.tabs.currentChanged.connect(self._show_tags)
        self._span_actions = [
            Command(_("Start earlier"), ("Ctrl+Left",), partial(self._move_edge, "start", -1)).on(
                self.view
            ),
            Command(_("Start later"), ("Ctrl+Right",), partial(self._move_edge, "start", 1)).on(
                self.view
            ),
            Command(_("End earlier"), ("Alt+Left",), partial(self._move_edge, "end", -1)).on(
                self.view
            ),
            Command(_("End later"), ("Alt+Right",), partial(self._move_edge, "end", 1)).on(
                self.view
            ),
            Command(_("Delete the span"), ("Del", "Backspace"), self._remove).on(self),
        ]
        self.commands = [
            Command(_("Undo"), ("Ctrl+Z",), partial(self._step, "undo")).on(self),
            Command(_("Redo"), ("Ctrl+Y", "Ctrl+Shift+Z"), partial(self._step, "redo")).on(self),
            Command(_("Next span"), ("Tab",), partial(self.view.pick_next, 1)).on(self.view),
            Command(_("Previous span"), ("Shift+Tab",), partial(self.view.pick_next, -1)).on(
                self.view
            ),
            Command(_("Done, next"), ("Ctrl+Return", "Ctrl+Enter"), self._finish, repeats=False).on(
                self
            ),
            Command(_("Next record"), ("Ctrl+Down",), partial(self.records.move_by, 1)).on(self),
            Command(_("Previous record"), ("Ctrl+Up",), partial(self.records.move_by, -1)).on(self),
            Command(_("Search"), ("Ctrl+F",), self.search.setFocus).on(self),
        ]

    # Showing

    def refresh(self) -> None:
        self._schema = self.project.schema()
        self._total = len(self.project.find(self._layer))
        self.types.show_schema(self._schema)
        self._guideline.setPlainText(self._schema.guideline)
        self._body.setCurrentIndex(bool(self._total))
        self._list()

    def _list(self) -> None:
        self._typing.stop()
        statuses = [Status(status) for status in self.filter.currentData()]
        self.records.fill(self.project.find(self._layer, self.search.text().strip(), statuses))

    def _open(self) -> None:
        record_id = self.records.current_id
        entry = None if record_id is None else self.project.entry(self._layer, record_id)
        # When the list is refilled, the record under the user's hands keeps its selection.
        if entry and entry == self.entry and self.view.schema == self._schema:
            self._show_state()
            return
        self.entry = entry
        record = self._record
        self._details.setText(details_of(record))
        self._details.setToolTip(tooltip(details_of(record)))
        self.view.show_note(record.text, record.spans or (), self._schema)
        self._show_state()

    @property
    def _record(self) -> Record:
        return self.entry.record if self.entry else Record("")

    def _show_state(self) -> None:
        entry, done = self.entry, self.project.count(self._layer, Status.DONE)
        state = f"{title_of(entry.record)}  ·  {_(STATUS_NAMES[entry.status])}" if entry else ""
        self._heading.setText(state or _("No record matches"))
        self._tally.setText(_("{done} of {total} done", done=done, total=self._total))
        self.export_button.setEnabled(done > 0)
        self.finish.setEnabled(entry is not None)
        self.reopen.setVisible(entry is not None and entry.status == Status.DONE)
        self.undo.setEnabled(self.project.can(self._layer, "undo"))
        self.redo.setEnabled(self.project.can(self._layer, "redo"))
        self.entities.refresh()
        self._show_tags()

    def _show_tags(self) -> None:
        if self.tabs.currentWidget() is self.bio:
            colours = {kind.name: kind.colour for kind in self._schema.types}
            rows: list[Sequence[str | Cell]] = [
                (token, Cell(tag, colours.get(tag[2:], "")))
                for token, tag in bio_rows(self._record)
            ]
            self.bio.fill([_("Character"), _("Tag")], rows, first_number=0)
            self._show_selection()

    def _show_selection(self) -> None:
        span = self.view.current
        self.delete.setEnabled(span is not None)
        if span:
            self._hint.setText(
                _("A type's key changes it · Delete removes it · Ctrl or Alt + ← → moves an edge")
            )
            self.bio.scrollTo(
                self.bio.model().index(span.start, 0), Table.ScrollHint.PositionAtCenter
            )
        else:
            self._hint.setText(
                _(
                    "Select text, then press a type's key · Right-click for more · Every "
                    "change is saved"
                )
            )

    def _offer(self, point: QPoint) -> None:
        choices = QMenu(self)
        choices.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for actions, apply in (
            (self.types.type_actions, self.view.current or self.view.selection),
            (self._span_actions, self.view.current),
            (self.commands, True),
        ):
            if apply:
                choices.addActions(actions)
                choices.addSeparator()
        choices.popup(self.view.mapToGlobal(point))

    # Editing

    def _label(self, name: str) -> None:
        if span := self.view.current:
            self._put(replace(span, type=name), span)
        elif selection := self.view.selection:
            # Selecting exactly what is labelled already means that span, not a second one.
            same = next((s for s in self.view.spans if (s.start, s.end) == selection), None)
            self._put(replace(same, type=name) if same else Span(*selection, name), same)

    def _move_edge(self, edge: str, direction: int) -> None:
        if not (span := self.view.current):
            return
        text, offset = self.view.text, getattr(span, edge)
        while (moved := self.view.beside(offset, direction)) != offset:
            offset = moved
            start, end = (offset, span.end) if edge == "start" else (span.start, offset)
            if start >= end:
                return
            if not is_invisible(text[start if edge == "start" else end - 1]):
                start, end = trim(text, start, end)
                self._put(replace(span, start=start, end=end), span)
                return

    def _put(self, span: Span, instead_of: Span | None) -> None:
        if span == instead_of:
            self.view.pick(span)
        else:
            self._save(editing.put(self.view.spans, span, instead_of), span)

    def _remove(self) -> None:
        if span := self.view.current:
            self._save(editing.remove(self.view.spans, span), None)

    def _save(self, spans: list[Span], current: Span | None) -> None:
        if self.entry:
            self.project.set_spans(self._layer, self.entry.id, spans)
            self._reload(self.entry.id, current)

    def _reload(self, record_id: int, current: Span | None = None) -> None:
        """What is shown is always read back from the project, so it is what was saved."""
        self.entry = self.project.entry(self._layer, record_id)
        self.view.show_spans(self.entry.record.spans or (), current)
        self.records.refresh()
        self._show_state()

    def _finish(self) -> None:
        if self.entry:
            self.project.set_done(self._layer, self.entry.id, True)
            self._reload(self.entry.id)
            self.records.move_by(1)

    def _reopen(self) -> None:
        if self.entry:
            self.project.set_done(self._layer, self.entry.id, False)
            self._reload(self.entry.id)

    def _step(self, stack: Stack) -> None:
        """The record that changes is brought into sight, whatever the search."""
        if (record_id := self.project.step(self._layer, stack)) is None:
            return
        if record_id not in self.records.ids:
            self.search.clear()
            self.filter.setCurrentIndex(0)
            self._list()
        self.records.go_to(record_id)
        self._reload(record_id)

    # Files

    def take(self, paths: list[Path]) -> None:
        def read(reader: Reader) -> None:
            self.jobs.start(
                lambda progress: import_inputs(self.project, reader(progress), progress), report
            )

        def report(result: Imported) -> None:
            self.refresh()
            if self.isVisible():
                self.view.setFocus()
            self.notice.say([*import_lines(result), *self.jobs.notes])

        self.preview(paths, _("Import"), read)

    def _export(self) -> None:
        kinds = {".jsonl": "Bingli JSONL", ".bio": "BIO", ".xlsx": _("Excel workbook")}
        self.export(
            self.project.path.stem,
            kinds,
            lambda path, progress: export_layer(self.project, self._layer, path, None, progress),
        )
