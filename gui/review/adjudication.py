"""The Adjudication tab, which shows one dispute at a time above the current gold."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from bingli.annotation.language import _
from bingli.core.review import wording
from bingli.core.review.adjudication import Waiting, take_unanimous
from bingli.core.review.adjudicator import Adjudicator
from bingli.core.review.questions import SpanQuestion
from bingli.core.store.changes import Changes
from bingli.core.store.project import Project
from bingli.core.store.values import Entry
from bingli.gui.review.dispute_view import DisputeView, ShownVersion
from bingli.gui.waiting import wait_for
from bingli.gui.widgets.basics import Command, button, column, label, panel, row, side_by_side
from bingli.gui.widgets.editor import Editor
from bingli.gui.widgets.record_list import RecordList, numbered_title
from bingli.gui.widgets.undo_bar import UndoBar


class _GoldEditor(Editor):
    """Shows what the annotators agree on as labels, and lets an edit settle a dispute."""

    edited = Signal()

    def __init__(self, project: Project, keys_in: QWidget, state: Adjudicator) -> None:
        super().__init__(project, keys_in)
        self._state = state

    def read_entry(self, record_id: int) -> Entry:
        return self._state.gold or super().read_entry(record_id)

    def edit(self, action: str, change: Callable[[Entry], Entry]) -> None:
        if self._state.edit(action, change):
            self.reload()
            self.edited.emit()


class Adjudication(QWidget):
    """The tab that shows an `Adjudicator`."""

    changed = Signal()
    """This is emitted when the list of waiting records must be reloaded."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self.state = Adjudicator(project)
        self.records = RecordList(partial(project.entry, project.gold))
        self.view = _GoldEditor(project, self, self.state)
        self.view.set_size(1.15, 1)
        self.versions, self.undo_bar = DisputeView(), UndoBar(project, self)
        self.heading, self.subject = (
            label(role="muted", elide=True),
            label(role="question", elide=True),
        )
        self.flags, self.hint = label(wrap=True), label(role="muted", wrap=True)
        self.guideline = QPlainTextEdit(readOnly=True)
        self.unanimous = button("", self._take_unanimous, "check-all")
        self.finish = button(_("Done, next"), self._finish, "check", "primary", "Ctrl+Enter")
        self._build()
        for command in (
            Command("", ("Ctrl+Return", "Ctrl+Enter"), self.finish.click, repeats=False),
            Command("", ("Ctrl+Down",), partial(self.records.move_by, 1)),
            Command("", ("Ctrl+Up",), partial(self.records.move_by, -1)),
            Command("", ("F2",), self._switch_focus),
        ):
            command.on(self)
        self.records.chosen.connect(self._open)
        self.records.clicked.connect(lambda: self.versions.setFocus())
        self.versions.taken.connect(self._take)
        self.versions.stepped.connect(self._step)
        self.versions.undecided.connect(lambda: self._show_hint(wording.advice(self.state.dispute)))
        self.view.edited.connect(self._edited)
        self.view.relations_removed.connect(self._show_hint)
        self.view.customContextMenuRequested.connect(self._offer)
        self.undo_bar.stepped.connect(self._undone)

    def _build(self) -> None:
        tools = (
            button("", partial(self._step, -1), "chevron-left", "quiet", _("Previous dispute")),
            button("", partial(self._step, 1), "chevron-right", "quiet", _("Next dispute")),
            self.finish,
        )
        for tool in (*tools, self.guideline):
            tool.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        titles = column(self.heading, self.subject, spacing=0)
        dispute = panel(row((titles, 1), *tools, spacing=4), self.flags, self.versions, self.hint)
        middle = QWidget()
        middle.setLayout(column(dispute, (panel((self.view, 1), self.undo_bar, margin=4), 1)))
        keys = _("← → other disputes · F2 goes to the note for your own labels, and back")
        reference = panel(
            self.view.types,
            label(_("Guideline"), "heading"),
            (self.guideline, 1),
            label(keys, "muted", wrap=True),
        )
        listed = panel((self.records, 1), self.unanimous)
        self.setLayout(column(side_by_side((listed, 200), (middle, 740), (reference, 305))))
        self.setFocusProxy(self.versions)

    def show_waiting(self, waiting: Waiting) -> None:
        self.state.waiting, schema = waiting, self._project.schema()
        self.view.types.show_schema(schema)
        self.guideline.setPlainText(schema.guideline)
        self.unanimous.setText(" " + _("Take {count} undisputed", count=len(waiting.unanimous)))
        self.unanimous.setEnabled(bool(waiting.unanimous))
        self.records.fill(sorted(waiting.versions, key=lambda id_: id_ in waiting.unanimous))
        self.undo_bar.refresh()

    def _open(self) -> None:
        self.state.open(self.records.current_id)
        self.view.open(self.state.gold, self._project.schema())
        flags = [
            _("Flagged by {name}: {comment}", name=wording.people([name]), comment=comment)
            for name, comment in self.state.flags.items()
        ]
        self.flags.setText("\n".join(f"⚑ {flag}" for flag in flags))
        self.flags.setVisible(bool(flags))
        self._show()

    def _show(self, *, in_note: bool = True) -> None:
        state, dispute, text = self.state, self.state.dispute, self.view.text
        self.records.refresh()
        self.finish.setEnabled(state.gold is not None)
        self.heading.setText(
            f"{numbered_title(state.gold)}  ·  {state.progress()}" if state.gold else ""
        )
        if not dispute:
            self.versions.show_versions([], None, self.view.schema)
            self.subject.setText(state.advice())
            self._show_hint()
            return
        question, schema = dispute.question, self.view.schema
        self.subject.setText(wording.subject(question, text))
        cards = [
            ShownVersion(
                wording.people(names),
                wording.answer_words(question, answer, text, schema),
                wording.excerpt(question, answer, text, state.result_of(answer)),
                is_taken=dispute.is_settled and answer == question.gold,
            )
            for names, answer in dispute.versions
        ]
        self.versions.show_versions(cards, dispute.proposed, schema)
        self._show_hint()
        if in_note and isinstance(question, SpanQuestion):
            self.view.select(*wording.extent(question))
        elif in_note:
            self.view.pick(next((s for s in self.view.spans if s in question.spans), None))

    def _show_hint(self, warning: str = "") -> None:
        self.hint.setText(warning or wording.advice(self.state.dispute))
        self.hint.setProperty("role", "warning" if warning else "muted")
        self.hint.style().polish(self.hint)
        self.hint.setVisible(bool(self.hint.text()))

    def _take(self, place: int) -> None:
        if dispute := self.state.dispute:
            names, answer = dispute.versions[place]
            words = wording.answer_words(dispute.question, answer, self.view.text, self.view.schema)
            if self.state.take(answer):
                said = _(
                    "Took the version of {name}: {version}",
                    name=wording.people(names),
                    version=words,
                )
                self.undo_bar.done(said)
            self.view.reload()
            self._show()
            self.versions.setFocus()

    def _step(self, direction: int) -> None:
        self.state.move(direction)
        self._show()

    def _edited(self) -> None:
        """Update the dispute after an edit in the note, and keep the user's selection there."""
        self.undo_bar.done(_("Your own labels"))
        self._show(in_note=False)

    def _switch_focus(self) -> None:
        if self.view.hasFocus():
            self.versions.setFocus()
            self._show()
        else:
            self.view.setFocus()

    def _offer(self, point: QPoint) -> None:
        self.view.choices().popup(self.view.mapToGlobal(point))

    def _finish(self) -> None:
        if left := self.state.open_count:
            self.state.go_to_open()
            self._show()
            self._show_hint(_("Settle every dispute first. Left: {count}.", count=left))
        elif gold := self.state.gold:
            if self.state.finish():
                self.undo_bar.done(_("{title} is gold now.", title=numbered_title(gold)))
            self.view.reload()
            self._show()
            if following := self.state.next_waiting(self.records.ids):
                self.records.go_to(following)
        self.versions.setFocus()

    def _undone(self, changes: Changes) -> None:
        id_ = changes.only_record
        if not id_ or id_ not in self.records.ids:
            self.changed.emit()
        elif id_ == self.records.current_id:
            self._open()
        else:
            self.records.go_to(id_)

    def _take_unanimous(self) -> None:
        take = partial(take_unanimous, self._project, self.state.waiting)
        if edited := wait_for(self, take).edited:
            self.undo_bar.done(_("Undisputed records made gold: {count}.", count=len(edited)))
        self.changed.emit()
