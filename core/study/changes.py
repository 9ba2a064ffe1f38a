"""How a table changed when another export was added to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from bingli.annotation.language import _
from bingli.core.study.cells import Cell, CellValue
from bingli.core.study.table import StudyTable


class ChangedCell(NamedTuple):
    """A cell of the new table, with the value that it had."""

    row: int
    name: str
    before: CellValue


@dataclass(frozen=True)
class TableChanges:
    """The rows and cells of the new table that differ from the old one's."""

    new_notes: int
    new_rows: list[int]
    cells: list[ChangedCell]
    corrections: int
    """How many corrected cells there were, and still are."""

    @property
    def rows(self) -> set[int]:
        return {*self.new_rows, *(cell.row for cell in self.cells)}

    def lines(self) -> Iterator[str]:
        yield _(
            "New notes: {notes}. New rows: {rows}. Cells that changed: {cells}, in {changed} of "
            "the earlier rows. Corrections kept: {kept}.",
            notes=self.new_notes,
            rows=len(self.new_rows),
            cells=len(self.cells),
            changed=len({cell.row for cell in self.cells}),
            kept=self.corrections,
        )


@dataclass(frozen=True)
class Snapshot:
    """A table's cells without its notes, which are too large to hold twice."""

    study_id: int
    row_of_record: Mapping[int, int]
    columns: Mapping[str, tuple[Mapping[int, Cell], Cell]]
    """Each variable's cells by row, and its empty cell."""

    @classmethod
    def of(cls, table: StudyTable) -> "Snapshot":
        rows = {
            note.id: row for note, row in zip(table.index.notes, table.rows.row_of, strict=True)
        }
        columns = {name: (each.cells, each.empty) for name, each in table.columns.items()}
        return cls(table.study.id, rows, columns)


def compare_tables(old: Snapshot, new: StudyTable) -> TableChanges:
    """Compare two tables of one study. Rows are matched by the notes that they share."""
    old_rows, new_rows, pairs = old.row_of_record, [], []
    for row in range(len(new.rows)):
        found = next((old_rows[note.id] for note in new.notes(row) if note.id in old_rows), None)
        if found is None:
            new_rows.append(row)
        else:
            pairs.append((row, found))
    cells, kept = [], 0
    for name in (variable.name for variable in new.variables if variable.name in old.columns):
        old_cells, empty = old.columns[name]
        for row, old_row in pairs:
            before, after = old_cells.get(old_row, empty), new.cell(row, name)
            if before.value != after.value:
                cells.append(ChangedCell(row, name, before.value))
            elif before.corrected and after.corrected:
                kept += 1
    return TableChanges(len(new.index.notes) - len(old_rows), new_rows, cells, kept)
