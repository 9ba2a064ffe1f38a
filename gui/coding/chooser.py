"""A wording's candidates, from which codes are chosen by keyboard or mouse."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QHeaderView, QLineEdit, QWidget

from bingli.annotation.language import _
from bingli.core.terminology.coding.span_codes import SEPARATOR
from bingli.core.terminology.names import Term
from bingli.gui.coding.choice import Choice
from bingli.gui.widgets.basics import Command, button, column, label, row
from bingli.gui.widgets.tables import Index, StyledCell, TableView

DIGIT_KEYS = 9
TICK_COLUMN = 1


class Chooser(QWidget):
    """Shows a `Choice`, and sends the terms that the user decides on. An empty list means none."""

    decided = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self.choice: Choice | None = None
        self.table = TableView(stretch=3)
        self.table.setProperty("role", "boxed")
        # With no input method here, keys arrive as keys even while a Chinese one is on.
        self.table.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, False)
        self.search = QLineEdit(clearButtonEnabled=True)
        self.search.setPlaceholderText(_("Search the list by name or code") + "  ( / )")
        self.accept = button(_("Accept"), self._accept, "check", "primary", "Enter")
        self.none = button(_("None fits"), lambda: self.decided.emit([]), "close", tip="0")
        self._chosen = label(elide=True)
        hint = _("Enter accepts · 1–9 chooses one · Space ticks several · 0 is none · / searches")
        for each in (self.accept, self.none):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(
            column(
                self.search,
                (self.table, 1),
                row(self.accept, (self._chosen, 1), self.none),
                label(hint, "muted", elide=True),
            )
        )
        self.setFocusProxy(self.table)
        self._typing = QTimer(self, singleShot=True, interval=200)
        self._declare_commands()
        self._typing.timeout.connect(self._search)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.table.selectionModel().selectionChanged.connect(self._highlight)
        self.table.clicked.connect(self._click)
        self.table.doubleClicked.connect(self._double_click)

    def _declare_commands(self) -> None:
        for command in (
            Command(_("Accept"), ("Return", "Enter"), self._accept, repeats=False),
            Command(_("None fits"), ("0",), self.none.click, repeats=False),
            Command(_("Tick"), ("Space",), self._tick, repeats=False),
            Command(_("Search"), ("/", "Ctrl+F"), self.search.setFocus),
            *(
                Command(str(at + 1), (str(at + 1),), partial(self._choose, at), repeats=False)
                for at in range(DIGIT_KEYS)
            ),
        ):
            command.on(self.table)
        Command(_("Search"), ("Return", "Enter", "Down"), self._to_results).on(self.search)
        self._clearing = Command(_("Cancel"), ("Esc",), self._clear_search).on(self)
        self._clearing.setEnabled(False)

    def show_choice(self, choice: Choice | None) -> None:
        self.choice = choice
        self.search.clear()
        self._search()

    def _search(self) -> None:
        self._typing.stop()
        # While there is nothing to clear, Esc is left to a dialog.
        self._clearing.setEnabled(bool(self.search.text()))
        if self.choice:
            self.choice.search(self.search.text())
        self._fill()

    def _to_results(self) -> None:
        self._search()
        self.table.setFocus()

    def _clear_search(self) -> None:
        self.search.clear()
        self._to_results()

    def _fill(self) -> None:
        choice = self.choice
        highlighted = choice.highlighted if choice else None
        rows = [_cells(choice, *each) for each in enumerate(choice.listed)] if choice else []
        self.table.fill(["", "", _("Code"), _("Name"), _("Score")], rows)
        for place in (0, TICK_COLUMN):
            self.table.horizontalHeader().setSectionResizeMode(
                place, QHeaderView.ResizeMode.ResizeToContents
            )
        if choice and (start := highlighted or next(iter(choice.ticked), None)) in choice.listed:
            self.table.selectRow(choice.listed.index(start))
        self._show_chosen()

    def _highlight(self) -> None:
        if self.choice and (selected := self.table.selectionModel().selectedRows()):
            self.choice.highlighted = self.choice.listed[selected[0].row()]
            self._show_chosen()

    def _show_chosen(self) -> None:
        chosen = self.choice.chosen if self.choice else []
        self._chosen.setText(SEPARATOR.join(f"{term.code} {term.name}" for term in chosen))
        self.accept.setEnabled(bool(chosen))
        self.none.setEnabled(self.choice is not None)

    def _click(self, index: Index) -> None:
        if index.column() == TICK_COLUMN:
            self._tick()

    def _double_click(self, index: Index) -> None:
        if index.column() != TICK_COLUMN:
            self._choose(index.row())

    def _tick(self) -> None:
        if self.choice and self.choice.highlighted:
            self.choice.toggle(self.choice.highlighted)
            self._fill()

    def _choose(self, at: int) -> None:
        if self.choice and at < len(self.choice.listed):
            self.decided.emit([self.choice.listed[at]])

    def _accept(self) -> None:
        if self.choice and self.choice.chosen:
            self.decided.emit(self.choice.chosen)


def _cells(choice: Choice, at: int, term: Term) -> list[str | StyledCell]:
    score = choice.scores.get(term)
    return [
        StyledCell(str(at + 1) if at < DIGIT_KEYS else "", faint=True),
        "☑" if term in choice.ticked else "☐",
        term.code,
        term.name,
        StyledCell("" if score is None else f"{score:.2f}", faint=True),
    ]
