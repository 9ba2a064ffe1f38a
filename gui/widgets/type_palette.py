"""The schema's types, as buttons that show their keys."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from bingli.annotation.schema import EntityType, Schema
from bingli.gui.widgets.basics import Command, button


def _key_cap(kind: EntityType) -> QIcon:
    picture = QPixmap(60, 60)
    picture.setDevicePixelRatio(3)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(kind.colour).darker(108))
        painter.drawRoundedRect(QRectF(0, 0, 20, 20), 4, 4)
        font = painter.font()
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor("white"))
        painter.drawText(QRectF(0, 0, 20, 19), Qt.AlignmentFlag.AlignCenter, kind.key)
    return QIcon(picture)


class TypePalette(QWidget):
    """Has a button and an action for each entity type."""

    def __init__(self, keys_in: QWidget, choose: Callable[[str], None]) -> None:
        super().__init__()
        self._keys_in, self._choose = keys_in, choose
        self._schema = Schema()
        self.type_actions: list[QAction] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)

    def show_schema(self, schema: Schema) -> None:
        if schema == self._schema:
            return
        self._schema = schema
        for action in self.type_actions:
            self._keys_in.removeAction(action)
        for child in self.findChildren(QWidget):
            child.deleteLater()
        self.type_actions = []
        for place, kind in enumerate(schema.types):
            choose = partial(self._choose, kind.name)
            self.type_actions.append(Command(kind.label, (kind.key,), choose).on(self._keys_in))
            made = button(f" {kind.label}", choose, role="type", tip=f"{kind.label} ({kind.name})")
            made.setIcon(_key_cap(kind))
            made.setIconSize(QSize(20, 20))
            made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            self._grid.addWidget(made, *divmod(place, 2))
