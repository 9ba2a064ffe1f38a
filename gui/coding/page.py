"""The page on which each different wording of a run is coded once."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QStackedWidget

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.operations.export import layer_schema
from bingli.core.operations.project_coders import ProjectCoders, relearned
from bingli.core.operations.project_coding import load_earlier, load_list, update_proposals
from bingli.core.runtime.progress import Progress
from bingli.core.store.changes import Changes
from bingli.core.store.history import Stack
from bingli.core.store.project import Project
from bingli.core.store.values import LayerKind
from bingli.core.store.wordings import RunWording
from bingli.core.terminology.coding.coder import Coder
from bingli.core.terminology.coding.values import ListKind
from bingli.core.terminology.names import Term
from bingli.gui.coding.chooser import Chooser
from bingli.gui.coding.queue import Queue
from bingli.gui.jobs import Background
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
)
from bingli.gui.widgets.layer_choice import LayerChoice
from bingli.gui.widgets.page import Page
from bingli.gui.widgets.tables import LazyRows, StyledCell, TableView
from bingli.gui.widgets.text_view import TextView

NO_LIST, NO_RUN, REVIEW = range(3)
"""The indexes of the three views that the page can show."""


class CodingPage(Page):
    """Lists a run's wordings, commonest first, beside the candidates for the open one."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, _("Coding"), "barcode")
        self._is_only_reading = False
        self.queue: Queue | None = None
        self.kinds, self.runs = QComboBox(), LayerChoice()
        self.kinds.addItems([kind.title_text for kind in ListKind])
        self.filter = QLineEdit(clearButtonEnabled=True, placeholderText=_("Find a wording"))
        self.everything = QCheckBox(_("Also sure and confirmed"))
        self.wordings, self.chooser, self._examples = TableView(stretch=0), Chooser(), TextView(1.1)
        self._list_name, self.summary = label(role="muted", elide=True), label(wrap=True)
        self.heading = label(role="title", elide=True)
        self.undo = button(
            "", partial(self._step, "undo"), "undo", "quiet", _("Undo") + " (Ctrl+Z)"
        )
        self.redo = button(
            "", partial(self._step, "redo"), "redo", "quiet", _("Redo") + " (Ctrl+Y)"
        )
        self.renew = button(
            _("Update proposals"),
            self._update_proposals,
            "refresh",
            tip=_("Code the remaining wordings again, with all that you have confirmed."),
        )
        self.load_list = Command(_("Code list…"), (), self._choose_list)
        self.load_earlier = Command(_("Earlier codings…"), (), self._choose_earlier)
        self._body, self._learning = QStackedWidget(), Background(self)
        self._build()
        self._connect()

    @property
    def kind(self) -> ListKind:
        return list(ListKind)[self.kinds.currentIndex()]

    def _build(self) -> None:
        for each in (self.undo, self.redo, self.renew, self.wordings, self._examples):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._examples.setFixedHeight(170)
        self._body.addWidget(
            empty_state(
                "barcode",
                _("Load your hospital's code list"),
                _(
                    "Choose diagnoses, operations or drugs above. The list is a table with a "
                    "column of codes and one of names, such as ICD-10 or ICD-9-CM-3."
                ),
                button(_("Choose the list…"), self._choose_list, role="primary"),
            )
        )
        self._body.addWidget(
            empty_state(
                "text-search",
                _("There is nothing to code yet"),
                _("Extract from your records on the Extract page. Their wordings appear here."),
            )
        )
        left = panel(row((self.filter, 1), self.everything), (self.wordings, 1), self.summary)
        right = panel(self.heading, self._examples, (self.chooser, 1))
        self._body.addWidget(side_by_side((left, 560), (right, 700)))
        remove = Command(_("Remove the list"), (), self._remove_list)
        files = menu(self, self.load_list, self.load_earlier, remove)
        self._need_a_list = files.actions()[1:]
        self._loading = button(_("Load…"), files, "tray-arrow-down")
        choices = (self.kinds, self.runs, (self._list_name, 1))
        self.lay_out([*choices, self.undo, self.redo, self.renew, self._loading], self._body)
        self.setFocusProxy(self.chooser)

    def _connect(self) -> None:
        for command in (
            Command(_("Undo"), ("Ctrl+Z",), self.undo.click),
            Command(_("Redo"), ("Ctrl+Y", "Ctrl+Shift+Z"), self.redo.click),
            Command(_("Next"), ("Ctrl+Down",), partial(self._move_by, 1)),
            Command(_("Previous"), ("Ctrl+Up",), partial(self._move_by, -1)),
        ):
            command.on(self)
        self.kinds.activated.connect(self.refresh)
        self.runs.activated.connect(self.refresh)
        self.filter.textChanged.connect(self._list)
        self.filter.returnPressed.connect(self.chooser.setFocus)
        self.everything.toggled.connect(self._list)
        self.wordings.clicked.connect(lambda index: self._open(index.row()))
        self.chooser.decided.connect(self._decide)
        self.jobs.changed.connect(self._show_tools)
        self._learning.failed.connect(lambda message: self.say([message]))

    # Loading

    @property
    def has_work_to_lose(self) -> bool:
        return self.jobs.busy and not self._is_only_reading

    def refresh(self) -> None:
        if not self.jobs.busy:
            self._reload(None)

    def project_changed(self, changes: Changes) -> None:
        if changes.layers or changes.records:
            self.refresh()

    def saved_state(self) -> Any:
        return self.kinds.currentIndex()

    def restore_state(self, state: Any) -> None:
        self.kinds.setCurrentIndex(state)

    def _reload(self, first: Callable[[Progress], object] | None) -> None:
        """Run `first` if it is given, and then reload the wordings."""
        project, kind = self.project, self.kind
        self.runs.fill([each for each in reversed(project.layers()) if each.kind == LayerKind.RUN])
        run = self.runs.layer

        def load(progress: Progress) -> tuple[bool, Queue | None, str]:
            refusal = ""
            try:
                if first:
                    first(progress)
            except Problem as problem:
                refusal = str(problem)
            has_list = kind in ProjectCoders(project).kinds
            queue = Queue(project, run, kind, progress) if has_list and run else None
            return has_list, queue, refusal

        def show(result: tuple[bool, Queue | None, str]) -> None:
            has_list, self.queue, refusal = result
            self._body.setCurrentIndex(REVIEW if self.queue else NO_RUN if has_list else NO_LIST)
            self.say(self.jobs.notes)
            self._list()
            if refusal:
                dialogs.tell(self, refusal)
            if self.isVisible():
                self.chooser.setFocus()

        # If the work is cancelled, wordings that may be out of date must not stay in sight.
        self._learning.stop()
        self.queue = None
        self._list()
        self._is_only_reading = first is None
        self.jobs.start(load, show)

    def take(self, paths: list[Path]) -> None:
        if not self.jobs.busy:
            self._reload(partial(load_list, self.project, self.kind, paths[0]))

    def _choose_list(self) -> None:
        if path := dialogs.open_file(self, _("Code list"), *dialogs.TABLES):
            self.take([path])

    def _choose_earlier(self) -> None:
        if path := dialogs.open_file(self, _("Earlier codings"), *dialogs.TABLES, ".jsonl"):
            self._reload(partial(load_earlier, self.project, self.kind, path))

    def _remove_list(self) -> None:
        self.project.codings.load(self.kind, "", {}, terms=())
        self.refresh()

    def _update_proposals(self) -> None:
        if self.queue:
            self._reload(partial(update_proposals, self.project, self.queue.run, self.kind))
        else:
            self.refresh()

    # Reviewing

    def _list(self) -> None:
        if self.queue:
            self.queue.filter(self.filter.text(), everything=self.everything.isChecked())
        self._fill()

    def _fill(self) -> None:
        queue = self.queue
        rows = (
            LazyRows(len(queue.shown), lambda at: _cells(queue.wordings[queue.shown[at]]))
            if queue
            else []
        )
        self.wordings.fill([_("Wording"), _("Mentions"), _("Code"), _("Status")], rows)
        for place, width in ((2, 150), (3, 90)):
            self.wordings.setColumnWidth(place, width)
        self._show_wording()

    def _open(self, position: int) -> None:
        if self.queue and 0 <= position < len(self.queue.shown):
            self.queue.position = position
            self._show_wording()
            self.chooser.setFocus()

    def _move_by(self, step: int) -> None:
        if self.queue:
            self._open(0 if self.queue.position is None else self.queue.position + step)

    def _decide(self, terms: list[Term]) -> None:
        if self.queue:
            self.queue.decide(terms)
            self.wordings.redraw()
            self._show_wording()
            self.chooser.setFocus()
            self._learn(self.queue)

    def _step(self, stack: Stack) -> None:
        if (stepped := self.project.codings.step(stack)) is None:
            return
        if stepped.wording and self.queue and stepped.kind is self.kind:
            self.queue.return_to(stepped.wording)
            self._fill()
            self._learn(self.queue, after_undo=True)
        else:
            self.kinds.setCurrentIndex(list(ListKind).index(stepped.kind))
            self.refresh()

    def _learn(self, queue: Queue, *, after_undo: bool = False) -> None:
        """Retrain the coder in the background, for the wordings that are opened later."""
        shown = self.chooser.choice

        def take(coder: Coder) -> None:
            queue.coder = coder
            # Until now the coder still answered with the decision that was undone.
            is_open = shown is not None and shown is self.chooser.choice and shown.is_untouched
            if after_undo and is_open and not self.chooser.search.text():
                self._show_wording()

        self._learning.request(partial(relearned, self.project, queue.coder.codes), take)

    def _show_wording(self) -> None:
        queue = self.queue
        choice = queue.choice() if queue else None
        self.chooser.show_choice(choice)
        self._show_tools()
        self.wordings.clearSelection()
        self._examples.setVisible(choice is not None)
        if queue is None:
            self.heading.clear()
            self.summary.clear()
            return
        self.heading.setText(choice.wording if choice else _("Nothing here needs review"))
        self.summary.setText(
            _(
                "Wordings to review: {waiting:,} of {total:,}. Mentions settled: {share:.0%}.",
                waiting=queue.waiting,
                total=len(queue.wordings),
                share=queue.settled_share,
            )
        )
        if queue.position is not None:
            self.wordings.selectRow(queue.position)
            passages = queue.examples()
            schema = layer_schema(self.project, queue.run).with_types(
                s.type for s in passages.spans
            )
            self._examples.show_note(passages.text, passages.spans, schema)

    def _show_tools(self) -> None:
        idle, codings = not self.jobs.busy, self.project.codings
        self.kinds.setEnabled(idle)
        self.runs.setEnabled(idle)
        self._loading.setEnabled(idle)
        self.runs.setVisible(self.runs.count() > 0)
        self.undo.setEnabled(idle and codings.has_step("undo"))
        self.redo.setEnabled(idle and codings.has_step("redo"))
        self.renew.setEnabled(idle and self._body.currentIndex() == REVIEW)
        file = codings.lists().get(self.kind)
        for action in self._need_a_list:
            action.setEnabled(file is not None)
        about = _("{name}, {count:,} terms", name=file.name, count=file.size) if file else ""
        self._list_name.setText(about)


def _cells(wording: RunWording) -> list[str | StyledCell]:
    codes = wording.codes
    if wording.is_decided:
        status = _("confirmed") if codes.code else _("none fits")
    elif codes.is_sure:
        status = _("sure")
    else:
        status = _("proposed") if codes.proposed_code else _("no match")
    shown = "; ".join(filter(None, (codes.code, codes.proposed_code)))
    faint = wording.needs_review
    return [
        wording.text,
        f"{wording.count:,}",
        StyledCell(shown, faint=faint),
        StyledCell(status, faint=faint),
    ]
