"""A list of records that loads only the visible ones."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from PySide6.QtCore import QAbstractListModel, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from bingli.annotation.language import N_, _
from bingli.annotation.records import Record
from bingli.core.store.values import Entry, Status
from bingli.gui import theme
from bingli.gui.widgets.tables import ROOT, Index

STATUS_NAMES = {
    Status.NEW: N_("Not started"),
    Status.STARTED: N_("In progress"),
    Status.DONE: N_("Done"),
    Status.SKIPPED: N_("Skipped"),
}
_ICONS = {
    Status.NEW: ("circle-outline", "faint"),
    Status.STARTED: ("circle-half-full", "accent"),
    Status.DONE: ("check-circle", "done"),
    Status.SKIPPED: ("minus-circle-outline", "muted"),
}


def name_of(record: Record) -> str:
    source = record.source
    place = PurePosixPath(source.file or "").name + (f" #{source.row}" if source.row else "")
    return record.value(source.id_column) or record.patient or place


def title_of(record: Record) -> str:
    part = record.source.column or record.value(record.source.date_column)
    return " · ".join(filter(None, (name_of(record), part)))


def number_of(entry: Entry) -> str:
    return _("No. {number}", number=entry.number)


def record_title(number: int, record: Record) -> str:
    """The record's number and title. The number is the same in tasks, and can be searched for."""
    return " · ".join(filter(None, (_("No. {number}", number=number), title_of(record))))


def numbered_title(entry: Entry) -> str:
    return record_title(entry.number, entry.record)


def details_of(record: Record) -> str:
    return "    ".join(
        f"{name} {record.value(name)[:40]}" for name in record.meta if record.value(name)
    )


class _Entries(QAbstractListModel):
    ids: Sequence[int] = ()
    fetch: Callable[[int], Entry]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.AccessibleTextRole:
            entry = self.fetch(self.ids[index.row()])
            return f"{numbered_title(entry)}, {_(STATUS_NAMES[entry.status])}"
        return None


class _Delegate(QStyledItemDelegate):
    def __init__(self, entries: _Entries) -> None:
        super().__init__(entries)
        self._entries = entries

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry = self._entries.fetch(self._entries.ids[index.row()])
        record, area = entry.record, option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, theme.colour("selected"))
            painter.fillRect(QRect(area.topLeft(), QSize(3, area.height())), theme.colour("accent"))
        name, shade = _ICONS[entry.status]
        theme.icon(name, theme.colour(shade)).paint(
            painter, QRect(area.x() + 9, area.y() + 8, 16, 16)
        )
        if entry.remarks.flagged or entry.remarks.comment:
            mark = theme.icon("flag", "#d9485f") if entry.remarks.flagged else theme.icon("comment")
            mark.paint(painter, QRect(area.x() + 9, area.y() + 28, 16, 16))
        height = option.fontMetrics.height()
        upper = QRect(area.x() + 32, area.y() + 6, area.width() - 40, height)
        bold = QFont(option.font)
        bold.setWeight(QFont.Weight.DemiBold)
        title, words = numbered_title(entry), record.text[:80]
        if name_of(record):
            title, words = title_of(record), f"{number_of(entry)} · {words}"
        for text, font, shade, box in (
            (title, bold, "text", upper.adjusted(0, 0, -26, 0)),
            (words, option.font, "muted", upper.translated(0, height)),
        ):
            painter.setFont(font)
            painter.setPen(theme.colour(shade))
            shown = QFontMetrics(font).elidedText(
                " ".join(text.split()), Qt.TextElideMode.ElideRight, box.width()
            )
            painter.drawText(box, Qt.TextFlag.TextSingleLine, shown)
        if record.spans is not None:
            painter.drawText(upper, Qt.AlignmentFlag.AlignRight, str(len(record.spans)))
        painter.restore()


class RecordList(QTableView):
    """Lists records. It is a table of one column, since a QListView lays out every row."""

    chosen = Signal()

    def __init__(self, fetch: Callable[[int], Entry]) -> None:
        super().__init__()
        self._entries = _Entries(self)
        self._cached = lru_cache(maxsize=256)(fetch)
        self._edited: Entry | None = None
        self._entries.fetch = self._entry
        self.setModel(self._entries)
        self.setItemDelegate(_Delegate(self._entries))
        self.setAccessibleName(_("Records"))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 12)
        self.selectionModel().currentChanged.connect(self.chosen)

    @property
    def ids(self) -> Sequence[int]:
        return self._entries.ids

    @property
    def current_id(self) -> int | None:
        index = self.currentIndex()
        return self.ids[index.row()] if index.isValid() else None

    def fill(self, ids: Sequence[int]) -> None:
        """List these records. The current record stays selected if it is among them."""
        before = self.current_id
        self._entries.beginResetModel()
        self._entries.ids = ids
        self.refresh()
        self._entries.endResetModel()
        if ids:
            self.go_to(before if before and before in ids else ids[0])
        else:
            self.chosen.emit()

    def _entry(self, record_id: int) -> Entry:
        edited = self._edited
        return edited if edited and edited.id == record_id else self._cached(record_id)

    def refresh(self, edited: Entry | None = None) -> None:
        """Repaint the list. Repeated edits of one record do not reload the other records."""
        if not (edited and self._edited and edited.id == self._edited.id):
            self._cached.cache_clear()
        self._edited = edited
        self.viewport().update()

    def go_to(self, record_id: int) -> None:
        self.setCurrentIndex(self._entries.index(self._row_of(record_id)))

    def _row_of(self, record_id: int) -> int:
        """Find the record's row. A binary search is tried first, as ids are usually sorted."""
        row = bisect_left(self.ids, record_id)
        return row if record_id in self.ids[row : row + 1] else self.ids.index(record_id)

    def move_by(self, rows: int) -> None:
        if 0 <= (wanted := self.currentIndex().row() + rows) < len(self.ids):
            self.setCurrentIndex(self._entries.index(wanted))
