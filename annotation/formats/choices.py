"""The user's choices in the preview of tables."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bingli.annotation.dates import DateColumn, has_bare_numbers
from bingli.annotation.formats.layout import Layout, column_names, propose
from bingli.annotation.formats.options import Options
from bingli.annotation.formats.table import Table
from bingli.annotation.problems import Problem
from bingli.annotation.records import DateOrder


class TableChoices:
    """Holds a layout for each table: first the proposed one, and then the user's."""

    def __init__(self, tables: Sequence[Table], earlier: Sequence[Layout] = ()) -> None:
        """A table starts with the first `earlier` layout whose columns it has, if there is one."""
        self.tables = tables
        self.layouts = [_first_layout(table, earlier) for table in tables]
        self._ambiguous: dict[tuple[int, int, str], str | None] = {}

    def names(self, index: int) -> list[str]:
        return column_names(self.tables[index].head, self.layouts[index].header_row)

    def move_header(self, index: int, row: int) -> None:
        self.layouts[index] = propose(self.tables[index].head, row)

    def choose(
        self,
        index: int,
        texts: Sequence[str],
        roles: Sequence[str | None],
        date_order: DateOrder | None,
    ) -> None:
        """Choose for one table, and for all with the same columns, such as monthly exports."""
        names = self.names(index)
        roles = [None if name in texts else name for name in roles]
        for other, layout in enumerate(self.layouts):
            is_alike = self.names(other) == names and not self.tables[other].skip_reason
            if other == index or (is_alike and texts):
                chosen = Layout(layout.header_row, tuple(texts), date_order=date_order)
                self.layouts[other] = chosen.with_roles(roles)

    def ambiguous_date(self, index: int) -> str | None:
        """A date in the first rows that cannot be read until the user chooses an order."""
        layout = self.layouts[index]
        if layout.date_order or not layout.date_column:
            return None
        key = index, layout.header_row, layout.date_column
        if key not in self._ambiguous:
            self._ambiguous[key] = _ambiguous(self.tables[index], layout, layout.date_column)
        return self._ambiguous[key]

    def options(self, encoding: str | None) -> Options:
        pairs = zip(self.tables, self.layouts, strict=True)
        return Options(encoding, layouts={(t.file.path, t.sheet): layout for t, layout in pairs})


def _first_layout(table: Table, earlier: Sequence[Layout]) -> Layout:
    proposed = propose(table.head)
    if table.skip_reason:
        return replace(proposed, text_columns=())
    for layout in earlier:
        for row in (proposed.header_row, layout.header_row):
            needed = {*layout.text_columns, *filter(None, layout.roles)}
            if needed <= set(column_names(table.head, row)):
                return replace(layout, header_row=row)
    return proposed


def _ambiguous(table: Table, layout: Layout, column: str) -> str | None:
    """Find an ambiguous date. The whole table is read only if its first rows leave a doubt."""
    first_rows = replace(table, rows=table.head.__iter__)
    first = list(filter(has_bare_numbers, first_rows.cells(layout, column)))
    doubtful = list(filter(DateColumn(first).is_ambiguous, first))
    if doubtful:
        # A broken row further down is reported when the table is read.
        with suppress(Problem):
            doubtful = list(filter(DateColumn(table.cells(layout, column)).is_ambiguous, doubtful))
    return next(iter(doubtful), None)
