"""Which rows of a table a person sees, in which order, and which cell to check next."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from bingli.annotation.language import N_
from bingli.annotation.text import fold, natural
from bingli.core.study.cells import CellValue, value_text
from bingli.core.study.changes import TableChanges
from bingli.core.study.quantities import parse_quantity
from bingli.core.study.table import StudyTable


class Scope(StrEnum):
    """The rows to show, before any filter."""

    INCLUDED = "included"
    FLAGGED = "flagged"
    EXCLUDED = "excluded"
    CHANGED = "changed"
    ALL = "all"


SCOPE_NAMES = {
    Scope.INCLUDED: N_("Included rows"),
    Scope.FLAGGED: N_("Rows to check"),
    Scope.EXCLUDED: N_("Excluded rows"),
    Scope.CHANGED: N_("Changed by the last export"),
    Scope.ALL: N_("All rows"),
}


class Heading(NamedTuple):
    """A column that is shown: a variable, or one of the export's own."""

    name: str
    is_variable: bool = True


@dataclass(frozen=True)
class ValueFilter:
    """Keeps the rows that have one of some values, or whose value lies between two limits."""

    values: Collection[CellValue] | None = None
    lowest: Any = None
    highest: Any = None

    def keeps(self, value: CellValue) -> bool:
        if self.values is not None:
            return value in self.values
        if value is None or (self.lowest is not None and value < self.lowest):
            return False
        return self.highest is None or value <= self.highest


class TableBrowser:
    """The state of a view of a table. Its rows stay in place while cells are corrected."""

    def __init__(self, table: StudyTable, changes: TableChanges | None = None) -> None:
        self.table, self.changes = table, changes
        self.earlier_values = {(c.row, c.name): c.before for c in changes.cells} if changes else {}
        self.scope = Scope.INCLUDED
        self.search = ""
        self.filters: dict[Heading, ValueFilter] = {}
        self.sorted_by: Heading | None = None
        self.descending = False
        self.rows: list[int] = []
        self.headings: list[Heading] = []
        self._visited: set[tuple[int, str]] = set()
        self.refresh()

    def show(self, table: StudyTable) -> None:
        """Show a new state of the table. The filter of a variable that has changed is removed."""
        old, self.table = self.table, table
        if table.rows is not old.rows:
            self.changes, self.earlier_values, self._visited = None, {}, set()
        same = {variable.name for variable in set(old.variables) & set(table.variables)}
        self.filters = {
            h: f for h, f in self.filters.items() if not h.is_variable or h.name in same
        }
        if self.sorted_by and self.sorted_by.is_variable and self.sorted_by.name not in same:
            self.sorted_by = None
        self.refresh()

    def refresh(self) -> None:
        """Apply the scope, the search, the filters and the order."""
        table = self.table
        names = [variable.name for variable in table.variables]
        self.headings = [*map(Heading, names)]
        self.headings += [Heading(name, False) for name in table.index.columns if name not in names]
        rows = self._in_scope()
        if sought := fold(self.search.strip()):
            rows = [row for row in rows if sought in fold(table.row_name(row))]
        for heading, wanted in self.filters.items():
            value = self.values(heading)
            rows = [row for row in rows if wanted.keeps(value(row))]
        if self.sorted_by:
            value = self.values(self.sorted_by)
            filled = [row for row in rows if value(row) is not None]
            filled.sort(key=lambda row: sort_key(value(row)), reverse=self.descending)
            rows = [*filled, *(row for row in rows if value(row) is None)]
        self.rows = rows

    def _in_scope(self) -> list[int]:
        table = self.table
        match self.scope:
            case Scope.INCLUDED:
                return table.included
            case Scope.FLAGGED:
                flagged = (table.rows_to_check(variable.name) for variable in table.variables)
                return sorted(set(table.rows.in_doubt).union(*flagged))
            case Scope.EXCLUDED:
                return sorted(table.removed_by)
            case Scope.CHANGED:
                return sorted(self.changes.rows if self.changes else ())
        return list(range(len(table.rows)))

    def values(self, heading: Heading) -> Callable[[int], CellValue]:
        """A function that gives each row's value in this column."""
        if heading.is_variable:
            column = self.table.columns[heading.name]
            return lambda row: column.cell(row).value
        notes, rows = self.table.index.notes, self.table.rows.notes
        return lambda row: notes[rows[row][0]].record.value(heading.name) or None

    def value_counts(self, heading: Heading) -> list[tuple[CellValue, int]]:
        counts = Counter(map(self.values(heading), self._in_scope()))
        return sorted(counts.items(), key=lambda pair: (pair[0] is None, sort_key(pair[0])))

    def look_for(self, text: str) -> Heading | None:
        """Search for a patient's number. If no row has it, return a column whose name matches."""
        sought, table = fold(text.strip()), self.table
        self.search = text
        if any(sought in fold(table.row_name(row)) for row in range(len(table.rows))):
            return None
        holding = [heading for heading in self.headings if sought in fold(heading.name)]
        if holding:
            self.search = ""
        return min(holding, key=lambda heading: len(heading.name), default=None)

    def count_to_check(self) -> int:
        return sum(len(self.table.rows_to_check(each.name)) for each in self.table.variables)

    def next_to_check(self) -> tuple[int, str] | None:
        """The likeliest error that has not been shown yet. Once all have been, it starts again.

        The rows that are shown come first. The view widens if the cell is in another row.
        """
        names, shown = [variable.name for variable in self.table.variables], set(self.rows)
        waiting = (
            ((row, names[place]) in self._visited, row not in shown, urgency, row, place)
            for urgency, row, place in self.table.cells_to_check()
        )
        if not (found := min(waiting, default=None)):
            return None
        was_visited, _is_hidden, _urgency, row, place = found
        if was_visited:
            self._visited.clear()
        self._visited.add((row, names[place]))
        self.reveal(row)
        return row, names[place]

    def reveal(self, row: int) -> None:
        if row not in self.rows:
            self.scope = Scope.ALL if row in self.table.removed_by else Scope.INCLUDED
            self.search, self.filters = "", {}
            self.refresh()


def sort_key(value: CellValue) -> tuple[int, float, str]:
    """Sort numbers by size, even those written as text, and other values in natural order."""
    if isinstance(value, int | float):
        return 0, value, ""
    text = value_text(value)
    quantity = parse_quantity(text) if isinstance(value, str) else None
    return (0, quantity[0], text) if quantity else (1, 0, natural(text))
