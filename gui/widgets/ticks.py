"""A list of things to tick."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

T = TypeVar("T")


def _state(ticked: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked


class Ticks(QListWidget, Generic[T]):
    """A list of values, each with a check box."""

    def __init__(
        self, items: Iterable[tuple[T, str, bool]], *, ticks_on_click: bool = False
    ) -> None:
        """Each item is a value, the text shown for it, and whether it starts ticked."""
        super().__init__()
        self.setProperty("role", "boxed")
        self.setUniformItemSizes(True)
        self.ticks_on_click = ticks_on_click
        self.values: list[T] = []
        for value, shown, ticked in items:
            self.values.append(value)
            QListWidgetItem(shown, self).setCheckState(_state(ticked))
        self.setCurrentRow(0)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A click on an item's words ticks it, as a click on its box does."""
        item = self.itemAt(event.position().toPoint())
        before = item.checkState() if item else None
        super().mouseReleaseEvent(event)
        if self.ticks_on_click and item and item.checkState() == before:
            item.setCheckState(_state(before != Qt.CheckState.Checked))

    @property
    def ticked(self) -> list[T]:
        return [
            v
            for at, v in enumerate(self.values)
            if self.item(at).checkState() == Qt.CheckState.Checked
        ]

    def tick_all(self, ticked: bool) -> None:
        with QSignalBlocker(self):
            for at in range(self.count()):
                self.item(at).setCheckState(_state(ticked))
        self.itemChanged.emit(self.item(0))
