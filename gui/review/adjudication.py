"""The annotators' versions side by side, and below them the gold, with what is disputed dashed."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.annotation.spans import ASSERTION_NAMES, Span
from bingli.core.review.adjudication import Versions, take_unanimous
from bingli.core.store.history import Stack
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, button, column, label, panel, row, side_by_side
from bingli.gui.widgets.editor import Editor
from bingli.gui.widgets.record_list import RecordList
from bingli.gui.widgets.text_view import TextView


class Adjudication(QWidget):
    changed = Signal()

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._waiting: Mapping[int, Versions] = {}
        self.records = RecordList(partial(project.entry, project.gold))
        self.view = Editor(project, self)
        self.view.set_size(1.15, 1)
        self.sides: list[TextView] = []
        self._above = row()
        self._state = label(role="heading", elide=True)
        self.flags = label(wrap=True)
        self.unanimous = button("", self._take_unanimous, "check-all")
        self.finish = button(_("Done, next"), self._finish, "check", "primary", "Ctrl+Enter")
        tools = (
            button("", partial(self._step, "undo"), "undo", "quiet", _("Undo") + " (Ctrl+Z)"),
            button(_("Accept"), self.view.accept, "check", tip="Space"),
            button(_("Reject"), self.view.remove, "close", tip="Delete"),
            self.finish,
        )
        for tool in tools:
            tool.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        gold = panel(row((self._state, 1), *tools), self.flags, (self.view, 1), self.view.types)
        self.view.types.hide()
        right = QWidget()
        right.setLayout(column((self._above, 2), (gold, 3)))
        self.setLayout(
            column(side_by_side((panel((self.records, 1), self.unanimous), 240), (right, 1000)))
        )
        self.setFocusProxy(self.view)
        for command in (
            Command("", ("Ctrl+Return", "Ctrl+Enter"), self.finish.click, repeats=False),
            Command("", ("Ctrl+Down",), partial(self.records.move_by, 1)),
            Command("", ("Ctrl+Up",), partial(self.records.move_by, -1)),
            Command("", ("Ctrl+Z",), partial(self._step, "undo")),
            Command("", ("Ctrl+Y",), partial(self._step, "redo")),
        ):
            command.on(self)
        self.records.chosen.connect(self._open)
        self.records.clicked.connect(lambda: self.view.setFocus())
        self.view.changed.connect(self._show_state)
        self.view.picked.connect(self._follow)
        self.view.customContextMenuRequested.connect(self._offer)

    def show_waiting(self, waiting: Mapping[int, Versions]) -> None:
        self._waiting = waiting
        self.view.types.show_schema(self._project.schema())
        settled = sum(versions.is_unanimous for versions in waiting.values())
        self.unanimous.setText(" " + _("Take {count} undisputed", count=settled))
        self.unanimous.setEnabled(bool(settled))
        self.records.fill(sorted(waiting, key=lambda id_: waiting[id_].is_unanimous))

    def _open(self) -> None:
        project, id_, schema = self._project, self.records.current_id, self._project.schema()
        versions = self._waiting[id_] if id_ else Versions({})
        self.view.captions = {
            span: _whose(theirs)
            for span, theirs in versions.readings().items()
            if span in versions.disputed
        }
        self.view.versions = versions
        flags = [
            _("Flagged by {name}: {comment}", name=n, comment=c) for n, c in versions.flags.items()
        ]
        self.flags.setText("\n".join(f"⚑ {flag}" for flag in flags))
        self.flags.setVisible(bool(flags))
        self.view.open(project.entry(project.gold, id_) if id_ else None, schema)
        while (item := self._above.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        self.sides = [TextView(1) for _name in versions.by]
        for side, (name, spans) in zip(self.sides, versions.by.items(), strict=True):
            side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            side.show_note(self.view.text, spans, schema)
            self._above.addWidget(panel(label(name, "heading", elide=True), (side, 1), margin=6), 1)
        if id_:
            self.view.offer(id_, [*versions.agreed, *versions.disputed])
            self.view.pick(min(self.view.suggested, default=None))

    def _show_state(self) -> None:
        self.records.refresh()
        self.finish.setEnabled(self.view.entry is not None)
        self._state.setText(
            _(
                "Gold · disputes left: {count} · Space accepts, Delete rejects",
                count=len(self.view.suggested),
            )
            if self.view.entry
            else _("Records appear here once everyone who has them has finished.")
        )

    def _follow(self) -> None:
        """The same place in each version."""
        if span := self.view.current:
            for side in self.sides:
                side.select(span.start, span.end)

    def _offer(self, point: QPoint) -> None:
        self.view.choices().popup(self.view.mapToGlobal(point))

    def _finish(self) -> None:
        question = _(
            "Disputed spans are left: {count}. Leave them out?", count=len(self.view.suggested)
        )
        if not self.view.suggested or dialogs.confirm(self, question, _("Leave them out")):
            self.view.edit("adjudicate", lambda entry: replace(entry, status=Status.DONE))
            self.records.move_by(1)

    def _step(self, stack: Stack) -> None:
        """Only what was done here: an edit from another page would change out of sight."""
        project = self._project
        if project.next_step(project.gold, stack) in self._waiting:
            id_ = project.step(project.gold, stack).only_record
            if id_ and id_ != self.records.current_id:
                self.records.go_to(id_)
            self.view.reload()

    def _take_unanimous(self) -> None:
        take_unanimous(self._project, self._waiting)
        self.changed.emit()


def _whose(theirs: Mapping[str, Span]) -> str:
    if len({span.assertion for span in theirs.values()}) == 1:
        return " " + "+".join(theirs)
    said = (
        f"{name}:{_(ASSERTION_NAMES[s.assertion]) if s.assertion else '–'}"
        for name, s in theirs.items()
    )
    return " " + " ".join(said)
