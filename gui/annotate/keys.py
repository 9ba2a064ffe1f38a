"""The Annotate page's menu, its list of keys, and the keys that change no label."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.gui import preferences
from bingli.gui.annotate.browser import Browser
from bingli.gui.annotate.small_dialogs import KeysDialog
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command
from bingli.gui.widgets.editor import Editor


class PageKeys(QObject):
    """Adds the keys for text size and for moving between records, and lists every key."""

    def __init__(
        self, page: QWidget, view: Editor, browser: Browser, record_actions: Sequence[QAction]
    ) -> None:
        super().__init__(page)
        self._page, self._view, self._record_actions = page, view, record_actions
        sizes = (
            Command(_("Larger text"), ("Ctrl+=", "Ctrl++"), partial(self._resize, 0.15, 0)),
            Command(_("Smaller text"), ("Ctrl+-",), partial(self._resize, -0.15, 0)),
            Command(_("Wider spacing"), ("Ctrl+]",), partial(self._resize, 0, 4)),
            Command(_("Narrower spacing"), ("Ctrl+[",), partial(self._resize, 0, -4)),
        )
        moves = (
            Command(_("Next record"), ("Ctrl+Down",), partial(browser.records.move_by, 1)),
            Command(_("Previous record"), ("Ctrl+Up",), partial(browser.records.move_by, -1)),
            Command(_("Search"), ("Ctrl+F",), browser.search.setFocus),
            Command(_("Keys"), ("Shift+F1", "?"), self.show_list),
        )
        self._size_actions = [command.on(page) for command in sizes]
        self._moving_actions = [command.on(page) for command in moves]
        view.customContextMenuRequested.connect(self._offer)
        self._resize(0, 0)

    def offer_at_top(self) -> None:
        self._offer(QPoint(self._view.width() - 240, 0))

    def _offer(self, point: QPoint) -> None:
        choices = self._view.choices()
        choices.addActions(self._record_actions)
        choices.addMenu(_("Text size")).addActions(self._size_actions)
        choices.popup(self._view.mapToGlobal(point))

    def show_list(self) -> None:
        view = self._view
        actions = [
            *view.commands.moving,
            *self._moving_actions,
            *view.types.type_actions,
            *view.commands.deciding,
            *view.commands.edges,
            view.commands.relate,
            *view.attribute_keys.actions,
            *view.label_keys.actions,
            *self._record_actions,
            *self._size_actions,
        ]
        dialogs.ask(KeysDialog(self._page, actions))

    def _resize(self, scale: float, gap: int) -> None:
        scale = min(max(float(preferences.recall("text_scale") or 1.35) + scale, 0.9), 3)
        gap = min(max(int(preferences.recall("text_gap") or 3) + gap, -1), 43)
        preferences.remember("text_scale", str(scale))
        preferences.remember("text_gap", str(gap))
        self._view.set_size(scale, gap)
