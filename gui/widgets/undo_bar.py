"""A strip that says what the last change to the gold was, and undoes it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget

from bingli.annotation.language import _
from bingli.core.review.own_steps import OwnSteps
from bingli.core.store.history import Stack
from bingli.core.store.project import Project
from bingli.gui.waiting import wait_for
from bingli.gui.widgets.basics import Command, button, label, row


class UndoBar(QFrame):
    """Shows one view's `OwnSteps`. Ctrl+Z and Ctrl+Y work anywhere inside `keys_in`."""

    stepped = Signal(object)
    """The `Changes` of an undo or a redo."""

    def __init__(self, project: Project, keys_in: QWidget) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._steps = OwnSteps(project)
        self.words = label(elide=True)
        self.undo = button(_("Undo"), partial(self._step, "undo"), "undo", "quiet", "Ctrl+Z")
        self.redo = button(_("Redo"), partial(self._step, "redo"), "redo", "quiet", "Ctrl+Y")
        for tool in (self.undo, self.redo):
            tool.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row((self.words, 1), self.undo, self.redo, margin=0, spacing=2))
        self.setContentsMargins(10, 0, 2, 0)
        Command("", ("Ctrl+Z",), partial(self._step, "undo")).on(keys_in)
        Command("", ("Ctrl+Y", "Ctrl+Shift+Z"), partial(self._step, "redo")).on(keys_in)
        self.hide()

    def done(self, words: str) -> None:
        """Record an edit that changed something, with the words that describe it."""
        self._steps.add(words)
        self.refresh()

    def refresh(self) -> None:
        done, undone = self._steps.next_on("undo"), self._steps.next_on("redo")
        self.words.setText(_("Undone: {change}", change=undone) if undone else done or "")
        self.undo.setEnabled(done is not None)
        self.redo.setEnabled(undone is not None)
        self.setVisible(bool(done or undone))

    def _step(self, stack: Stack) -> None:
        changes = wait_for(self, partial(self._steps.step, stack))
        self.refresh()
        if changes.edited:
            self.stepped.emit(changes)
