"""The view of one dispute, with a card for each version and the annotators who gave it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy

from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.core.review.wording import VERSION_KEYS, Excerpt
from bingli.gui.widgets.basics import column, group, label, row, tooltip
from bingli.gui.widgets.text_view import TextView

MAX_HEIGHT, ABOUT_WIDTH = 280, 180
_ACCEPT_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter)
_DELETE_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
_VERSION_STEPS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}
_DISPUTE_STEPS = {Qt.Key.Key_Right: 1, Qt.Key.Key_Left: -1}


@dataclass(frozen=True)
class ShownVersion:
    """What one card says."""

    people: str
    words: str
    excerpt: Excerpt
    is_taken: bool


class _Card(QFrame):
    clicked = Signal()

    def __init__(self, key: str, version: ShownVersion, schema: Schema) -> None:
        super().__init__()
        self.setObjectName("version")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(f"{key} {version.people}: {version.words}")
        self.setToolTip(tooltip(f"{version.people}: {version.words}"))
        self.view = TextView(1.1)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.viewport().setAutoFillBackground(False)
        text, spans, links = version.excerpt
        self.view.show_note(text, spans, schema.with_types(span.type for span in spans), links)
        who = label(
            ("✓ " if version.is_taken else "") + version.people,
            "done" if version.is_taken else "heading",
            elide=True,
        )
        about = group(column(who, label(version.words, elide=True), spacing=0))
        if text:
            about.setFixedWidth(ABOUT_WIDTH)
        cap = label(key, "key")
        cap.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.setLayout(row(cap, (about, 1), (self.view, 1)))
        self.setContentsMargins(8, 2, 2, 2)
        self.view.setVisible(bool(text))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.view.fit_height()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()


class DisputeView(QScrollArea):
    """Shows the versions of a dispute.

    A letter key accepts that version, and Space accepts the marked one. On a tie, none is marked.
    """

    taken = Signal(int)
    undecided = Signal()
    """A key was pressed that chooses no version, such as Space on a tie."""
    stepped = Signal(int)
    """The user wants the next dispute, or with -1 the one before."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName(_("Versions"))
        self.versions: Sequence[ShownVersion] = ()
        self.marked: int | None = None
        self._cards: list[_Card] = []
        self._list = column(spacing=6)
        self._body = group(self._list)
        self.setWidget(self._body)
        self._body.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
        self._body.installEventFilter(self)

    def show_versions(
        self, versions: Sequence[ShownVersion], marked: int | None, schema: Schema
    ) -> None:
        for card in self._cards:
            card.hide()
            card.deleteLater()
        self.versions = versions
        keys = [*VERSION_KEYS, *[""] * len(versions)]
        self._cards = [_Card(key, each, schema) for key, each in zip(keys, versions, strict=False)]
        for place, card in enumerate(self._cards):
            card.clicked.connect(partial(self.taken.emit, place))
            self._list.addWidget(card)
        self._mark(marked)

    def _mark(self, marked: int | None) -> None:
        self.marked = marked
        for place, card in enumerate(self._cards):
            card.setProperty("marked", place == marked)
            card.style().polish(card)
            card.update()
        if marked is not None:
            self.ensureWidgetVisible(self._cards[marked], 0, 0)

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        """Keep this view as tall as its cards, so that the note gets the remaining height."""
        if event.type() == QEvent.Type.LayoutRequest:
            self.setFixedHeight(max(1, min(self._list.sizeHint().height(), MAX_HEIGHT)))
        return False

    def event(self, event: QEvent) -> bool:
        # Accepting the override keeps these keys from the editor's shortcuts.
        is_override = event.type() == QEvent.Type.ShortcutOverride
        if is_override and isinstance(event, QKeyEvent) and self._action_of(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if act := self._action_of(event):
            act()
        else:
            super().keyPressEvent(event)

    def _action_of(self, event: QKeyEvent) -> Callable[[], object] | None:
        key, count = Qt.Key(event.key()), len(self._cards)
        if event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return None
        if key in _DISPUTE_STEPS:
            return partial(self.stepped.emit, _DISPUTE_STEPS[key])
        if key in _VERSION_STEPS and count:
            start = self.marked if self.marked is not None else min(0, -_VERSION_STEPS[key])
            return partial(self._mark, (start + _VERSION_STEPS[key]) % count)
        place = key - Qt.Key.Key_A
        if key not in (*_ACCEPT_KEYS, *_DELETE_KEYS) and not 0 <= place < len(VERSION_KEYS):
            return None
        # A key that is held down, or belongs to no version, must not change the dispute or the
        # note.
        chosen = self.marked if key in _ACCEPT_KEYS else place
        if event.isAutoRepeat() or not count:
            return self.update
        if chosen is None or not 0 <= chosen < count:
            return self.undecided.emit
        return partial(self.taken.emit, chosen)
