"""A read-only table over plain rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Self

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QIcon
from PySide6.QtWidgets import QHeaderView, QTableView

from bingli.gui import theme
from bingli.gui.widgets.basics import tooltip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


@dataclass(frozen=True)
class StyledCell:
    """A table cell's text, with an optional coloured dot, background or faint colour."""

    text: str
    swatch: str = ""
    background: QColor | None = None
    faint: bool = False
    right: bool = False
    """Whether the text stands against the right edge."""


@cache
def _dot(colour: str) -> QIcon:
    """A coloured dot. It is cached as a picture, since a font icon is redrawn for each cell."""
    return QIcon(theme.icon("circle", colour, scale=0.8).pixmap(64, 64))


class LazyRows(Sequence[Sequence[str | StyledCell]]):
    """A sequence of rows that are built only when they are shown."""

    def __init__(self, count: int, make: Callable[[int], Sequence[str | StyledCell]]) -> None:
        self._count, self.make = count, lru_cache(maxsize=256)(make)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self.make(range(self._count)[index])


class _Rows(QAbstractTableModel):
    titles: Sequence[str] = ()
    rows: Sequence[Sequence[str | StyledCell]] = ()
    first_number = 1

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        across = orientation == Qt.Orientation.Horizontal
        return self.titles[section] if across else str(section + self.first_number)

    def data(self, index: Index, role: int = 0) -> Any:
        given = self.rows[index.row()][index.column()]
        cell = given if isinstance(given, StyledCell) else StyledCell(given)
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return " ".join(cell.text[:200].splitlines())
            case Qt.ItemDataRole.ToolTipRole:
                return tooltip(cell.text[:600])
            case Qt.ItemDataRole.DecorationRole:
                return _dot(cell.swatch) if cell.swatch else None
            case Qt.ItemDataRole.TextAlignmentRole if cell.right:
                return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            case Qt.ItemDataRole.BackgroundRole:
                return cell.background
            case Qt.ItemDataRole.ForegroundRole:
                return theme.colour("faint") if cell.faint else None
        return None


class TableView(QTableView):
    """A read-only table of rows of text."""

    def __init__(self, stretch: int | None = None) -> None:
        """The column `stretch` takes the room that the others leave."""
        super().__init__()
        self._rows = _Rows(self)
        self._stretch = stretch
        self.setModel(self._rows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(60)
        if stretch is None:
            header.setMaximumSectionSize(320)

    @property
    def rows(self) -> Sequence[Sequence[str | StyledCell]]:
        return self._rows.rows

    def by_cell(self) -> Self:
        """Make the user select single cells instead of rows."""
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.setShowGrid(True)
        self.setProperty("role", "cells")
        return self

    def redraw(self) -> None:
        """Repaint the table after the data behind its lazy rows has changed."""
        if isinstance(self.rows, LazyRows):
            self.rows.make.cache_clear()
        self.viewport().update()

    def fill(
        self,
        titles: Sequence[str],
        rows: Sequence[Sequence[str | StyledCell]],
        first_number: int = 1,
    ) -> None:
        model = self._rows
        model.beginResetModel()
        model.titles, model.rows, model.first_number = titles, rows, first_number
        model.endResetModel()
        self.resizeColumnsToContents()
        for place in range(len(titles)):
            modes = QHeaderView.ResizeMode
            mode = modes.Stretch if place == self._stretch else modes.Interactive
            self.horizontalHeader().setSectionResizeMode(place, mode)
