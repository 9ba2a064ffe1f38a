"""Small builders for widgets and layouts. Users' text is never read as markup."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from bingli.gui import theme

Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""An item of a layout. A pair gives a stretch factor, and None is empty space that stretches."""

Box = TypeVar("Box", bound=QBoxLayout)


def tooltip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>"


def literal(text: str) -> str:
    """Escape text for a button or a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


class _Elided(QLabel):
    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, shown)


def label(text: str = "", role: str = "", *, wrap: bool = False, elide: bool = False) -> QLabel:
    made = _Elided() if elide else QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    if elide:
        made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return made


def button(
    text: str, act: Callable[[], object] | QMenu, icon: str = "", role: str = "", tip: str = ""
) -> QPushButton:
    made = QPushButton(f" {literal(text)}" if icon and text else literal(text))
    made.setProperty("role", role)
    made.setAutoDefault(False)
    if icon:
        made.setIcon(theme.icon(icon, "white") if role == "primary" else theme.icon(icon))
    if tip:
        made.setToolTip(tooltip(tip))
        made.setAccessibleName(text or tip)
    if isinstance(act, QMenu):
        made.setMenu(act)
    else:
        made.clicked.connect(lambda: act())
    return made


def accept_button(dialog: QDialog, text: str) -> QPushButton:
    """Build the button that accepts a dialog. Enter presses it."""
    made = button(text, dialog.accept, role="primary")
    made.setDefault(True)
    return made


@dataclass(frozen=True)
class Command:
    """An action that the user can take, with its title and its shortcut keys."""

    text: str
    keys: tuple[str, ...]
    act: Callable[[], object]
    repeats: bool = True
    """Whether holding its key down does it again."""

    def on(self, owner: QWidget) -> QAction:
        """Add it to `owner` as an action whose keys work while the focus is inside `owner`."""
        action = QAction(literal(self.text), owner)
        action.setShortcuts([QKeySequence(key) for key in self.keys])
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        action.setAutoRepeat(self.repeats)
        action.triggered.connect(lambda: self.act())
        owner.addAction(action)
        return action


def menu(owner: QWidget, *commands: Command) -> QMenu:
    made = QMenu(owner)
    made.addActions([command.on(owner) for command in commands])
    return made


def _fill(box: Box, parts: tuple[Part, ...], margin: int, spacing: int) -> Box:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, stretch)
        else:
            box.addWidget(item, stretch)
    return box


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing)


def group(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def scrolling(widget: QWidget) -> QScrollArea:
    """Wrap a widget so that it scrolls when there is too little room for it."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setWidget(widget)
    for part in (widget, area.viewport()):
        part.setAutoFillBackground(False)
    return area


def panel(*parts: Part, margin: int = 10) -> QFrame:
    made = QFrame()
    made.setObjectName("panel")
    made.setLayout(column(*parts, margin=margin))
    return made


def side_by_side(*panels: tuple[QWidget, int]) -> QSplitter:
    """Put panels in a splitter, at their starting widths. The second takes any extra room."""
    splitter = QSplitter(childrenCollapsible=False, handleWidth=8)
    for widget, _width in panels:
        splitter.addWidget(widget)
    splitter.setStretchFactor(1, 1)
    splitter.setSizes([width for _widget, width in panels])
    return splitter


def empty_state(icon: str, title: str, advice: str, *buttons: QWidget) -> QWidget:
    """Build what an empty page shows: an icon, a title and what to do next."""
    picture = QLabel()
    picture.setPixmap(theme.icon(icon, theme.colour("faint")).pixmap(56, 56))
    labels = (picture, label(title, "title"), label(advice, "muted", wrap=True))
    for each in labels:
        each.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return group(column(None, *labels, row(None, *buttons, None), None, margin=40, spacing=12))
