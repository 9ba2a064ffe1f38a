"""What a further export did to a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bingli.annotation.language import _
from bingli.core.study.cells import CellValue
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


def compare_tables(old: StudyTable, new: StudyTable) -> TableChanges:
    """Both are of the same run, so a row is the one that its notes were in."""
    old_rows = {note.id: row for note, row in zip(old.index.notes, old.rows.row_of, strict=True)}
    new_rows, pairs = [], []
    for row in range(len(new.rows)):
        found = next((old_rows[note.id] for note in new.notes(row) if note.id in old_rows), None)
        if found is None:
            new_rows.append(row)
        else:
            pairs.append((row, found))
    cells, kept = [], 0
    for name in (variable.name for variable in new.variables if variable.name in old.columns):
        before, after = old.columns[name].cell, new.columns[name].cell
        for row, old_row in pairs:
            if before(old_row).value != after(row).value:
                cells.append(ChangedCell(row, name, before(old_row).value))
            elif before(old_row).corrected and after(row).corrected:
                kept += 1
    return TableChanges(len(new.index.notes) - len(old.index.notes), new_rows, cells, kept)
