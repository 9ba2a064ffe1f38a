"""The preview of a table, where the user checks or changes the proposed columns."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QWidget,
)

from bingli.annotation.formats.choices import TableChoices
from bingli.annotation.formats.layout import Layout
from bingli.annotation.formats.options import Options
from bingli.annotation.formats.table import Table
from bingli.annotation.language import _
from bingli.gui import theme
from bingli.gui.widgets.basics import accept_button, button, column, group, label, row
from bingli.gui.widgets.tables import StyledCell, TableView

READ_AGAIN = 2
"""The dialog's result when the user has named another encoding."""


def _encodings(chosen: str | None) -> QComboBox:
    choice = QComboBox()
    choice.addItem(_("Automatic"))
    for name in ("gb18030", "utf-8", "utf-16", "big5"):
        choice.addItem(name.upper(), name)
    choice.setCurrentIndex(max(0, choice.findData(chosen)))
    return choice


def _date_orders() -> QComboBox:
    choice = QComboBox()
    choice.addItem(_("Automatic"))
    choice.addItem(_("Year, month, day"), "ymd")
    choice.addItem(_("Day, month, year"), "dmy")
    choice.addItem(_("Month, day, year"), "mdy")
    return choice


class EncodingDialog(QDialog):
    """Says that a file could not be decoded, and offers to try another encoding."""

    def __init__(self, parent: QWidget, problem: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Encoding"))
        self.choice = _encodings("gb18030")
        self.go = accept_button(self, _("Try again"))
        buttons = row(
            label(_("Encoding")), self.choice, None, button(_("Cancel"), self.reject), self.go
        )
        self.setLayout(column(label(problem, wrap=True), buttons, margin=18, spacing=14))


class Preview(QDialog):
    """Shows the first rows of each table, and lets the user say what each column holds."""

    def __init__(
        self,
        parent: QWidget,
        tables: Sequence[Table],
        encoding: str | None,
        verb: str,
        earlier: Sequence[Layout] = (),
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Check the columns"))
        self._tables = tables
        self._choices = TableChoices(tables, earlier)
        self.which, self.encoding = QComboBox(), _encodings(encoding)
        self.which.addItems([" › ".join(filter(None, (t.file.name, t.sheet))) for t in tables])
        self.which.setCurrentIndex(
            next((i for i, each in enumerate(self._choices.layouts) if each.text_columns), 0)
        )
        self.header = QSpinBox()
        self.header.setSpecialValueText(_("None"))
        self.roles = {title: QComboBox() for title in (_("Visit ID"), _("Patient ID"), _("Date"))}
        self.date_order = _date_orders()
        self.texts = QListWidget()
        self.texts.setProperty("role", "boxed")
        self.grid = TableView()
        self.grid.setProperty("role", "boxed")
        self.grid.setShowGrid(True)
        self.grid.verticalHeader().show()
        self.grid.setSelectionMode(TableView.SelectionMode.NoSelection)
        self._advice = label(role="muted", wrap=True)
        self.date_warning = label(role="heading", wrap=True)
        self.go = accept_button(self, verb)
        self._build()
        self._load()
        self.which.activated.connect(self._load)
        self.encoding.activated.connect(lambda: self.done(READ_AGAIN))
        self.header.valueChanged.connect(self._move_header)
        self.texts.itemChanged.connect(self._store)
        for choice in (*self.roles.values(), self.date_order):
            choice.activated.connect(self._store)

    def _build(self) -> None:
        form = QFormLayout()
        if any(table.sheet is None for table in self._tables):
            form.addRow(_("Encoding"), self.encoding)
        form.addRow(_("Header row"), self.header)
        for title, choice in self.roles.items():
            form.addRow(title, choice)
        form.addRow(_("Date order"), self.date_order)
        form.addRow(self.date_warning)
        side = group(column(form, label(_("Columns that hold notes"), "heading"), (self.texts, 1)))
        side.setFixedWidth(260)
        many = len(self._tables) > 1
        which = label(_("Tables: {count}", count=len(self._tables)) if many else _("File"))
        self.setLayout(
            column(
                row(which, (self.which, 1)),
                (row(side, (self.grid, 1), spacing=14), 1),
                row((self._advice, 1), button(_("Cancel"), self.reject), self.go),
                margin=16,
                spacing=12,
            )
        )
        self.resize(1120, 600)

    def options(self) -> Options:
        return self._choices.options(self.encoding.currentData())

    def _load(self) -> None:
        index = self.which.currentIndex()
        layout, names = self._choices.layouts[index], self._choices.names(index)
        self.header.blockSignals(True)
        self.header.setRange(0, len(self._tables[index].head))
        self.header.setValue(layout.header_row)
        self.header.blockSignals(False)
        for choice, chosen in zip(self.roles.values(), layout.roles, strict=True):
            choice.clear()
            choice.addItem(_("None"))
            for name in names:
                choice.addItem(name[:40], name)
            choice.setCurrentIndex(max(0, choice.findData(chosen)))
        self.date_order.setCurrentIndex(max(0, self.date_order.findData(layout.date_order)))
        self.texts.clear()
        for name in names:
            item = QListWidgetItem(name)
            item.setCheckState(
                Qt.CheckState.Checked if name in layout.text_columns else Qt.CheckState.Unchecked
            )
            self.texts.addItem(item)
        self._show()

    def _move_header(self, number: int) -> None:
        self._choices.move_header(self.which.currentIndex(), number)
        self._load()

    def _store(self) -> None:
        index = self.which.currentIndex()
        texts = [
            name
            for i, name in enumerate(self._choices.names(index))
            if self.texts.item(i).checkState() == Qt.CheckState.Checked
        ]
        roles = [choice.currentData() for choice in self.roles.values()]
        self._choices.choose(index, texts, roles, self.date_order.currentData())
        self._show()

    def _title(self, name: str, layout: Layout) -> str:
        """A column's name, and under it what the column is used for."""
        pairs = zip(self.roles, layout.roles, strict=True)
        uses = [title for title, chosen in pairs if chosen == name]
        if name in layout.text_columns:
            uses.append(_("Notes"))
        return f"{name[:40]}\n› {', '.join(uses)}" if uses else f"{name[:40]}\n"

    def _show_date_warning(self, date: str | None) -> None:
        self.date_warning.setVisible(bool(date))
        self.date_warning.setText(
            _("{date} can be read in more than one way. Choose the date order.", date=date)
        )

    def _show(self) -> None:
        index = self.which.currentIndex()
        table, layout = self._tables[index], self._choices.layouts[index]
        names = self._choices.names(index)
        self._show_date_warning(self._choices.ambiguous_date(index))
        shade = theme.tinted(theme.colour("accent"), 24)
        rows = [
            [
                StyledCell(text, background=shade if name in layout.text_columns else None)
                for name, text in zip(names, [*cells, *[""] * len(names)], strict=False)
            ]
            for cells in table.head[layout.header_row :]
        ]
        titles = [self._title(name, layout) for name in names]
        self.grid.fill(titles, rows, layout.header_row + 1)
        self.go.setEnabled(any(each.text_columns for each in self._choices.layouts))
        if layout.text_columns:
            self._advice.setText(
                _(
                    "Each filled cell in a ticked column becomes a record. The other columns "
                    "go with it."
                )
            )
        elif table.skip_reason:
            self._advice.setText(
                _(
                    "{name} was not read: {cause}.",
                    name=self.which.currentText(),
                    cause=table.skip_reason,
                )
            )
        else:
            self._advice.setText(
                _("Tick the columns that hold notes. With none ticked, this table is left out.")
            )
