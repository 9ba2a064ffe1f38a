"""The Annotate page: the user picks a record, selects text and presses a type's key."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStackedWidget

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.operations.suggest import Suggestions
from bingli.core.store.changes import Changes
from bingli.core.store.history import Stack
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Entry, Remarks, Status
from bingli.gui.annotate import files
from bingli.gui.annotate.browser import Browser
from bingli.gui.annotate.detail_panel import AttributeButtons, ValueButtons
from bingli.gui.annotate.hints import hint_for, step_in_words
from bingli.gui.annotate.keys import PageKeys
from bingli.gui.annotate.like_this import label_alike
from bingli.gui.annotate.note_tabs import NoteTabs
from bingli.gui.annotate.schema.dialog import SchemaEditor
from bingli.gui.annotate.small_dialogs import CommentDialog, UndecidedDialog
from bingli.gui.annotate.suggester import Suggester
from bingli.gui.coding.span_dialog import code_picked_span
from bingli.gui.waiting import wait_for
from bingli.gui.widgets import dialogs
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
from bingli.gui.widgets.editor import Editor
from bingli.gui.widgets.erasing import ErasingCommands
from bingli.gui.widgets.page import Page
from bingli.gui.widgets.record_list import STATUS_NAMES, details_of, numbered_title


class AnnotatePage(Page):
    """The page on which records are labelled."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, _("Annotate"), "marker")
        self._schema = self._shown_schema = project.schema()
        self.suggestions = Suggestions(project)
        self.browser, self.view, self.suggester = (
            Browser(project),
            Editor(project, self),
            Suggester(self.suggestions),
        )
        self.records = self.browser.records
        self._heading = label(role="heading", elide=True)
        self._details = label(role="muted", elide=True)
        self._comment = label(elide=True)
        self._hint = label(role="muted", elide=True)
        self.undo = button(
            "", partial(self._step, "undo"), "undo", "quiet", _("Undo") + " (Ctrl+Z)"
        )
        self.redo = button(
            "", partial(self._step, "redo"), "redo", "quiet", _("Redo") + " (Ctrl+Y)"
        )
        self.accept = button(_("Accept"), self.view.accept, "check", tip="Space")
        self.delete = button(_("Delete"), self.view.remove, "close", tip="Delete")
        self.accept_all = button("", self.view.accept_all, "check-all", tip="A")
        self.reopen = button(_("Reopen"), partial(self._set_status, Status.STARTED))
        self.finish = button(_("Done, next"), self._finish, "check", "primary", "Ctrl+Enter")
        self.edit_types = button(
            "", self._edit_schema, "pencil-outline", "quiet", _("Types and guideline")
        )
        self.edit_first = button(_("Types and guideline"), self._edit_schema, "pencil-outline")
        self.types = self.view.types
        self.attributes, self.tabs = AttributeButtons(self.view), NoteTabs(self.view)
        self.record_labels = ValueButtons(self.view.label_keys, columns=3)
        self._body = QStackedWidget()
        self._saving_position = QTimer(self, singleShot=True, interval=2000)
        self._saved_position: int | None = project.setting("position")
        self.setFocusProxy(self.view)
        actions = [command.on(self) for command in self._record_commands()]
        self.erasing = ErasingCommands(self, self.view, self.records, self._reopen_view)
        self._keys = PageKeys(self, self.view, self.browser, [*actions, *self.erasing.actions])
        self._build()
        self._connect()

    @property
    def entry(self) -> Entry | None:
        return self.view.entry

    def _build(self) -> None:
        more = button("", self._keys.offer_at_top, "dots-vertical", "quiet", _("More…"))
        above = (self.undo, self.redo, more, self.reopen, self.finish)
        below = (self.accept, self.delete, self.accept_all)
        for tool in (*above, *below):
            tool.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        chosen, folder = self.choosers()
        hidden = self.hidden_import = Command(
            _("Choose files, and de-identify them…"), (), partial(files.choose_and_deidentify, self)
        )
        self._body.addWidget(
            empty_state(
                "tray-arrow-down",
                _("This project has no records yet"),
                _(
                    "Drop files here: a hospital's export, notes as text files, or a "
                    "labelled corpus."
                ),
                button(chosen.text, chosen.act, role="primary"),
                button(folder.text, folder.act),
                button(hidden.text, hidden.act),
                self.edit_first,
            )
        )
        middle = panel(
            row((self._heading, 1), *above, spacing=4),
            self._details,
            self._comment,
            self.record_labels,
            (self.view, 1),
            row(*below, None, spacing=4),
            self._hint,
        )
        types = row(label(_("Entity types"), "heading"), None, self.edit_types)
        right = panel(types, self.types, self.attributes, (self.tabs, 1))
        self._body.addWidget(side_by_side((panel(self.browser), 260), (middle, 650), (right, 340)))
        self.export_button = button(
            _("Export corpus…"), partial(files.export, self), "tray-arrow-up"
        )
        ways = menu(self, chosen, folder, hidden)
        self.importing = button(_("Import…"), ways, "tray-arrow-down")
        keys = button(
            "", self._keys.show_list, "keyboard-outline", "quiet", _("Keys") + " (Shift+F1)"
        )
        tools = [label(_("Suggestions")), self.suggester, keys, self.importing, self.export_button]
        self.lay_out([None, *tools], self._body)

    def _record_commands(self) -> list[Command]:
        view = self.view
        return [
            Command(_("Accept all suggestions"), ("A",), view.accept_all),
            Command(_("Label all like this"), ("L",), partial(label_alike, self, view)),
            Command(_("Code…"), ("C",), partial(code_picked_span, self, view)),
            Command(_("Done, next"), ("Ctrl+Return", "Ctrl+Enter"), self._finish, repeats=False),
            Command(_("Flag or comment…"), ("F",), partial(self._remark, skip=False)),
            Command(_("Skip…"), ("S",), partial(self._remark, skip=True)),
            Command(_("Reopen"), ("Ctrl+Shift+Return",), self.reopen.click),
            Command(_("Undo"), ("Ctrl+Z",), partial(self._step, "undo")),
            Command(_("Redo"), ("Ctrl+Y", "Ctrl+Shift+Z"), partial(self._step, "redo")),
        ]

    def _connect(self) -> None:
        self.browser.search.returnPressed.connect(self.view.setFocus)
        self.browser.useful.clicked.connect(self._set_ranking)
        self.records.chosen.connect(self._open)
        self.records.clicked.connect(lambda: self.view.setFocus())
        self.view.changed.connect(self._show_state)
        self.view.picked.connect(self._show_selection)
        self.view.relations_removed.connect(lambda message: self.say([message]))
        self.suggestions.ranking = self.browser.useful.isChecked()
        self.suggester.switched.connect(self._reopen_view)
        self.suggester.switched.connect(self.view.setFocus)
        self.suggester.failed.connect(lambda message: self.notice.say([message]))
        self._saving_position.timeout.connect(self.leave)

    # Showing

    def refresh(self) -> None:
        self._schema = self.project.schema()
        self.types.show_schema(self._schema)
        self.tabs.show_schema(self._schema)
        self.record_labels.setVisible(bool(self._schema.labels))
        for tool in (self.edit_types, self.importing):
            tool.setVisible(not self.project.task)
        self.suggester.refresh()
        self.browser.refresh(self._schema)
        self._body.setCurrentIndex(bool(self.browser.total))
        position, self._saved_position = self._saved_position, None
        if position:
            self.browser.reveal(position)

    def project_changed(self, changes: Changes) -> None:
        # An edit of one record comes from the editor, which shows it at once.
        if changes.records or changes.schema or len(changes.edited) > 1:
            self.refresh()
        elif changes.only_record != self.records.current_id:
            self.records.refresh()

    def show_record(self, record_id: int) -> None:
        self.browser.reveal(record_id)

    def leave(self) -> None:
        self._saving_position.stop()
        if self.entry:
            # If the disk is full, the position is not saved. That does not need a message.
            with suppress(Problem):
                self.project.set_setting("position", self.entry.id)

    def _open(self) -> None:
        self.view.search_text = self.browser.search.text().strip()
        same = self.entry and self.entry.id == self.records.current_id
        # When the list is refilled, the open record keeps its selection.
        if same and self._schema == self._shown_schema:
            self.view.reload()
        else:
            self._reopen_view()

    def _reopen_view(self) -> None:
        id_ = self.records.current_id
        self._shown_schema = self._schema
        self.view.open(
            None if id_ is None else self.project.entry(self.project.gold, id_), self._schema
        )
        self._details.setText(details_of(self.view.record))
        self._details.setToolTip(tooltip(details_of(self.view.record)))
        self._saving_position.start()

    def _show_state(self) -> None:
        entry, gold = self.entry, self.project.gold
        state = f"{numbered_title(entry)}  ·  {_(STATUS_NAMES[entry.status])}" if entry else ""
        self._heading.setText(state or _("No record matches"))
        remarks = entry.remarks if entry else Remarks()
        self._comment.setText(f"⚑ {remarks.comment}" if remarks.flagged else remarks.comment)
        self._comment.setToolTip(tooltip(remarks.comment))
        self._comment.setVisible(bool(self._comment.text()))
        if entry:
            self.browser.changed(entry)
            self.suggester.follow(self.view)
        self.export_button.setEnabled(bool(self.browser.done))
        self.finish.setEnabled(entry is not None)
        self.reopen.setVisible(entry is not None and entry.status not in UNFINISHED)
        self.undo.setEnabled(self.project.can_undo(gold))
        self.redo.setEnabled(self.project.can_redo(gold))
        waiting = len(self.view.suggested) + len(self.view.suggested_details)
        self.accept_all.setText(" " + _("Accept all {count}", count=waiting))
        self.accept_all.setVisible(bool(waiting))
        self.record_labels.show_values(self.view.schema.labels, self.view.record.labels)
        self._show_selection()

    def _show_selection(self) -> None:
        view, is_suggestion = self.view, self.view.picked_suggestion is not None
        self.delete.setEnabled(bool(view.current or view.detail))
        self.delete.setText(" " + (_("Reject") if is_suggestion else _("Delete")))
        self.accept.setEnabled(is_suggestion)
        self._hint.setText(hint_for(view))

    # Editing

    def _set_status(self, status: Status) -> None:
        self.view.edit(status, lambda entry: replace(entry, status=status))

    def _finish(self) -> None:
        if waiting := self.view.open_suggestions:
            if not dialogs.ask(dialog := UndecidedDialog(self, len(waiting))):
                return
            if dialog.accepts_all:
                self.view.accept_all()
        self._set_status(Status.DONE)
        self.suggester.refit()
        self._go_on()

    def _go_on(self) -> None:
        if not self.browser.go_to_unfinished(self.suggestions.most_useful):
            self._hint.setText(_("No unfinished record is left in this list."))

    def _set_ranking(self, ranking: bool) -> None:
        self.project.set_setting("most_useful", ranking)
        self.suggestions.ranking = ranking
        self.suggester.refit()

    def _remark(self, *, skip: bool) -> None:
        if not self.entry:
            return
        before = self.entry.remarks
        flagged = before.flagged or not (skip or before.comment)
        dialog = CommentDialog(
            self, _("Skip") if skip else _("Save"), before.comment, flagged=flagged
        )
        if dialogs.ask(dialog):
            remarks = replace(
                before, flagged=dialog.flagged.isChecked(), comment=dialog.comment.text()
            )
            self.view.edit(
                "skip" if skip else "comment",
                lambda e: replace(e, remarks=remarks, status=Status.SKIPPED if skip else e.status),
            )
            if skip:
                self._go_on()

    def _step(self, stack: Stack) -> None:
        """Undo or redo, and show the record that changed even if the search hides it."""
        if not self.project.has_step(self.project.gold, stack):
            return
        changes = wait_for(self, partial(self.project.step, self.project.gold, stack))
        if record_id := changes.only_record:
            self.browser.reveal(record_id)
            self.view.reload()
        else:
            self.say([step_in_words(changes, stack)])

    def _edit_schema(self) -> None:
        dialog = SchemaEditor(self, self._schema, wait_for(self, self.project.label_counts))
        if dialogs.ask(dialog):
            wait_for(self, partial(self.project.edit_schema, dialog.edit))

    def take(self, paths: list[Path]) -> None:
        files.take(self, paths)
