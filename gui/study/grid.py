"""The grid of a study's table. It builds only the visible cells."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from bingli.annotation.language import _
from bingli.core.study.browsing import Heading, TableBrowser
from bingli.core.study.cells import Cell, Code, flag_reason, value_text
from bingli.core.study.summary import value_label
from bingli.gui import theme
from bingli.gui.widgets.basics import tooltip
from bingli.gui.widgets.tables import ROOT, Index, StyledCell

FLAG = "#e0a21e"
_WIDEST = 170
_MEASURED_ROWS = 30


def styled_cell(cell: Cell) -> StyledCell:
    """The value, with ? if it is flagged and ✓ if a person gave it."""
    text, shade = value_text(cell.value), None
    if cell.value is Code.YES:
        shade = theme.tinted(theme.colour("done"))
    if cell.corrected:
        text, shade = f"{text} ✓", theme.tinted(theme.colour("accent"))
    if cell.flags:
        text, shade = f"{text} ?", theme.tinted(FLAG, 80)
    is_faint = cell.value is Code.UNMENTIONED and shade is None
    return StyledCell(text.strip(), background=shade, faint=is_faint)


class _GridModel(QAbstractTableModel):
    browser: TableBrowser | None = None

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.browser.rows) if self.browser and not parent.isValid() else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.browser.headings) if self.browser and not parent.isValid() else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        browser, is_top = self.browser, orientation == Qt.Orientation.Horizontal
        if browser is None or section >= len(browser.headings if is_top else browser.rows):
            return None
        if role == Qt.ItemDataRole.ToolTipRole and is_top:
            return tooltip(_("Click to sort, filter or edit."))
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if not is_top:
            row = browser.rows[section]
            name = browser.table.row_name(row)[-24:]
            return f"{name} ?" if row in browser.table.rows.in_doubt else name
        heading = browser.headings[section]
        parts = [heading.name]
        if heading.is_variable and (unit := browser.table.columns[heading.name].unit):
            parts.append(f"({unit})")
        if heading == browser.sorted_by:
            parts.append("↓" if browser.descending else "↑")
        if heading in browser.filters:
            parts.append("▼")
        return " ".join(parts)

    def shown(self, place: int, column: int) -> StyledCell:
        if self.browser is None:
            return StyledCell("")
        row, heading = self.browser.rows[place], self.browser.headings[column]
        if not heading.is_variable:
            return StyledCell(value_text(self.browser.values(heading)(row)))
        cell = styled_cell(self.browser.table.cell(row, heading.name))
        if (row, heading.name) in self.browser.earlier_values:
            before = value_text(self.browser.earlier_values[row, heading.name])
            return StyledCell(f"{before} → {cell.text}", background=cell.background)
        return cell

    def data(self, index: Index, role: int = 0) -> Any:
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return " ".join(self.shown(index.row(), index.column()).text[:200].splitlines())
            case Qt.ItemDataRole.BackgroundRole:
                return self.shown(index.row(), index.column()).background
            case Qt.ItemDataRole.ForegroundRole:
                is_faint = self.shown(index.row(), index.column()).faint
                return theme.colour("faint") if is_faint else None
            case Qt.ItemDataRole.ToolTipRole if self.browser:
                row, heading = self.browser.rows[index.row()], self.browser.headings[index.column()]
                lines = [value_label(self.browser.values(heading)(row))[:600]]
                if heading.is_variable:
                    lines += map(flag_reason, self.browser.table.cell(row, heading.name).flags)
                return tooltip("\n".join(lines))
        return None


class StudyGrid(QTableView):
    """Shows a `TableBrowser`. The patients' numbers stay in sight as it scrolls sideways."""

    typed = Signal(str)
    """A character was typed on a cell."""
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.cells = _GridModel(self)
        self.setModel(self.cells)
        self.setProperty("role", "cells")
        self.setAccessibleName(_("Findings"))
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setHighlightSections(False)
        self.selectionModel().currentChanged.connect(self.moved)

    @property
    def place(self) -> tuple[int, Heading] | None:
        """The table's row and the heading of the current cell."""
        index, browser = self.currentIndex(), self.cells.browser
        if browser is None or not index.isValid():
            return None
        return browser.rows[index.row()], browser.headings[index.column()]

    def fill(self, browser: TableBrowser | None, place: tuple[int, Heading] | None = None) -> None:
        """Show the browser's rows, with this cell as the current one if it is among them."""
        across = self.horizontalScrollBar().value()
        self.cells.beginResetModel()
        self.cells.browser = browser
        self.cells.endResetModel()
        if browser is not None:
            self._fit_columns(browser)
            self.updateGeometries()
            self.horizontalScrollBar().setValue(across)
            self.go_to(*(place or (-1, Heading(""))))
        self.moved.emit()

    def go_to(self, row: int, heading: Heading) -> None:
        if browser := self.cells.browser:
            down = browser.rows.index(row) if row in browser.rows else 0
            across = browser.headings.index(heading) if heading in browser.headings else 0
            self.setCurrentIndex(self.cells.index(down, across))

    def go_to_column(self, heading: Heading) -> None:
        if place := self.place:
            self.go_to(place[0], heading)

    def _fit_columns(self, browser: TableBrowser) -> None:
        """Set the columns' widths. Qt's own resizing is slow with a hundred columns."""
        width = self.fontMetrics().horizontalAdvance
        rows = range(min(len(browser.rows), _MEASURED_ROWS))
        for column in range(len(browser.headings)):
            title = self.cells.headerData(column, Qt.Orientation.Horizontal, 0)
            longest = max(
                (self.cells.shown(row, column).text[:30] for row in rows), key=len, default=""
            )
            # A value gets its mark later, when a person checks it.
            needed = width(f"{longest.removesuffix(' ✓')} ✓") + 16
            self.setColumnWidth(column, max(44, width(title) + 14, min(needed, _WIDEST)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        plain = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.KeypadModifier
        text = event.text()
        if text.strip() and text.isprintable() and not event.modifiers() & ~plain:
            if not event.isAutoRepeat():
                self.typed.emit(text)
        else:
            super().keyPressEvent(event)
