"""The controls that the schema editor's tabs share."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
)

from bingli.annotation.definitions import TypeNames
from bingli.annotation.language import _
from bingli.annotation.schema_draft import SchemaDraft
from bingli.gui.widgets.basics import column, label, row
from bingli.gui.widgets.tables import StyledCell, TableView


class RowTable(TableView):
    """A short table that keeps one row selected."""

    def __init__(self, on_move: Callable[[], None]) -> None:
        super().__init__(stretch=0)
        self.setProperty("role", "boxed")
        self._on_move = on_move
        self.selectionModel().currentChanged.connect(lambda: on_move())

    @property
    def at(self) -> int:
        """The selected row, or -1 in an empty table."""
        return self.currentIndex().row()

    def show_rows(
        self, titles: Sequence[str], rows: Sequence[Sequence[str | StyledCell]], at: int | None
    ) -> None:
        """Fill the table and select row `at`. If `at` is None, the same row stays selected."""
        wanted = max(0, self.at) if at is None else at
        self.fill(titles, rows)
        self.selectRow(min(wanted, len(rows) - 1))
        self._on_move()


class NameField(QLineEdit):
    """A box for a name, which reports it without spaces at its ends."""

    def __init__(self, on_edit: Callable[[str], None]) -> None:
        super().__init__()
        self.textEdited.connect(lambda text: on_edit(text.strip()))

    def show_name(self, name: str) -> None:
        """Show the name, without moving the cursor while the user is typing it."""
        if self.text().strip() != name:
            self.setText(name)

    def start_typing(self) -> None:
        self.setFocus()
        self.selectAll()


def key_choice(keys: Iterable[str], on_choice: Callable[[str], None]) -> QComboBox:
    choice = QComboBox()
    choice.addItems(["", *keys])
    choice.textActivated.connect(on_choice)
    return choice


class TypeTicks(QListWidget):
    """Ticks some entity types. With all of them ticked, types that are added later count too."""

    chosen = Signal(object)

    def __init__(self, draft: SchemaDraft) -> None:
        super().__init__()
        self._draft = draft
        self.setProperty("role", "boxed")
        self.itemChanged.connect(self._report)
        self.every = QCheckBox(_("All types"))
        self.every.clicked.connect(lambda ticked: self.chosen.emit(None if ticked else ()))

    def with_heading(self, title: str) -> QVBoxLayout:
        """Lay out this list under a title and the “All types” check box."""
        return column(row(label(title, "heading"), None, self.every), self)

    def show_types(self, handles: TypeNames) -> None:
        draft = self._draft
        self.every.setChecked(handles is None)
        with QSignalBlocker(self):
            if self.count() != len(draft.types):
                self.clear()
            for at, (handle, kind) in enumerate(zip(draft.handles, draft.types, strict=True)):
                item = self.item(at) or QListWidgetItem(self)
                item.setText(kind.label)
                is_ticked = handles is None or handle in handles
                item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)

    def _report(self) -> None:
        handles = self._draft.handles
        ticked = tuple(
            handle
            for at, handle in enumerate(handles)
            if self.item(at).checkState() == Qt.CheckState.Checked
        )
        self.chosen.emit(None if len(ticked) == len(handles) else ticked)
