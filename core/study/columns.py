"""The cells of one variable: as the notes give them, and as people have corrected them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from bingli.annotation.dates import Date
from bingli.core.study import cells
from bingli.core.study.cells import Candidate, Cell, CellValue, Code, empty_cell, parse_value
from bingli.core.study.corrections import Answers, Correction, answers_by_row
from bingli.core.study.formulas import evaluate
from bingli.core.study.picking import Picker, flagged
from bingli.core.study.rows import Rows
from bingli.core.study.sources.finder import Finder
from bingli.core.study.variables import Variable


class VariableColumn:
    """One variable's cells, by row. It never changes, and a row that is not stored is empty.

    Given the `earlier` column of the same definition, it computes only the rows whose inputs
    have changed.
    """

    def __init__(
        self,
        variable: Variable,
        finder: Finder | None,
        rows: Rows,
        inputs: Sequence["VariableColumn"],
        corrections: Sequence[Correction],
        earlier: "VariableColumn | None" = None,
    ) -> None:
        """A formula has no `finder`. `inputs` are the columns of `variable.needs`."""
        self.variable, self.finder, self.corrections = variable, finder, corrections
        self.unit = finder.unit if finder else variable.unit
        self.empty = empty_cell(variable)
        self._rows = rows
        self._inputs = [(each.cells, each.empty) for each in inputs]
        self._picker = Picker(finder) if finder else None
        self._automatic: dict[int, Cell]
        if earlier is None:
            self._automatic = self._compute(None)
        else:
            self._automatic = earlier._automatic
            if changed := self._rows_with_other_inputs(earlier):
                self._automatic = self._automatic | dict.fromkeys(changed, self.empty)
                self._automatic |= self._compute(changed)
        self.answers = answers_by_row(corrections, variable, rows)
        self.cells: Mapping[int, Cell] = self._automatic
        if self.answers:
            corrected = {row: self._corrected(row, given) for row, given in self.answers.items()}
            self.cells = self._automatic | corrected

    def is_built_on(self, inputs: Sequence["VariableColumn"]) -> bool:
        return all(a.cells is b for a, (b, _empty) in zip(inputs, self._inputs, strict=True))

    def cell(self, row: int) -> Cell:
        return self.cells.get(row, self.empty)

    def automatic(self, row: int) -> Cell:
        return self._automatic.get(row, self.empty)

    @cached_property
    def flagged_rows(self) -> frozenset[int]:
        return frozenset(row for row, cell in self.cells.items() if cell.flags)

    def parse(self, text: str) -> CellValue:
        return parse_value(text, replace(self.variable, unit=self.unit))

    def candidates(self, row: int) -> list[Candidate]:
        """All that the row's notes say about the variable, in their order."""
        if not (self.finder and self._picker):
            return []
        found = list(self.finder.candidates(self._rows.notes[row]))
        return self._picker.in_window(found, self._index_date(row))

    def _rows_with_other_inputs(self, earlier: "VariableColumn") -> set[int]:
        changed: set[int] = set()
        for (now, empty), (before, was_empty) in zip(self._inputs, earlier._inputs, strict=True):
            if empty != was_empty:
                return set(range(len(self._rows)))
            if now is not before:
                changed.update(row for row, cell in now.items() if before.get(row) is not cell)
                changed.update(before.keys() - now.keys())
        return changed

    def _compute(self, rows: Iterable[int] | None) -> dict[int, Cell]:
        if not (self.finder and self._picker):
            wanted = range(len(self._rows)) if rows is None else rows
            return {row: self._from_formula(row) for row in wanted}
        notes = None if rows is None else [note for row in rows for note in self._rows.notes[row]]
        by_row: defaultdict[int, list[Candidate]] = defaultdict(list)
        row_of = self._rows.row_of
        for candidate in self.finder.candidates(notes):
            by_row[row_of[candidate.note]].append(candidate)
        pick, members = self._picker.cell, self._rows.notes
        return {
            row: pick(members[row], found, self._index_date(row)) for row, found in by_row.items()
        }

    def _index_date(self, row: int) -> Date | None:
        if not self._inputs:
            return None
        dates, empty = self._inputs[0]
        date = dates.get(row, empty).value
        return date if isinstance(date, Date) else None

    def _from_formula(self, row: int) -> Cell:
        given = [values.get(row, empty) for values, empty in self._inputs]
        value = evaluate(self.variable.formula, [cell.value for cell in given], self.variable.type)
        if any(cell.flags for cell in given) and value != self.empty.value:
            return Cell(value, (cells.UNCERTAIN_INPUT,))
        return Cell(value)

    def _corrected(self, row: int, answers: Answers) -> Cell:
        """The cell with its correction, which is flagged if notes added later would change it."""
        automatic = self.automatic(row)
        if not answers.current:
            flags = list(automatic.flags)
            if answers.shared:
                flags.append(cells.SHARED_ANSWER)
            elif answers.outdated[0].value != cells.value_text(automatic.value):
                flags.append(cells.OLD_ANSWER)
            return flagged(automatic.value, flags)
        # Corrections that were made for separate visits all count for their patient.
        newest, *older = answers.deciding()
        read, value = set(newest.notes), self.parse(newest.value)
        for correction in older if newest.owner != self._rows.owners[row] else ():
            if read.isdisjoint(correction.notes):
                read |= correction.notes
                value = _prevailing(value, self.parse(correction.value))
        flags = []
        if not self._rows.note_keys(row) <= read and self._is_overruled(row, read, value):
            flags.append(cells.NEW_NOTES)
        if answers.current[0].value != newest.value:
            flags.append(cells.SAMPLE_DIFFERS)
        return Cell(value, tuple(flags), corrected=True)

    def _is_overruled(self, row: int, read: set[str], value: CellValue) -> bool:
        """Whether the notes that the person has not read would give the cell another value."""
        if not (self.finder and self._picker):
            return False
        finder, picker = self.finder, self._picker

        def value_of(*, were_read: bool) -> CellValue:
            keys = ((at, finder.index.notes[at].identity.note_key) for at in self._rows.notes[row])
            notes = [at for at, key in keys if (key in read) == were_read]
            return picker.cell(notes, list(finder.candidates(notes)), self._index_date(row)).value

        added, automatic = value_of(were_read=False), self.automatic(row).value
        if added in (value, self.empty.value):
            return False
        if isinstance(value, Code):
            return _prevailing(value, added) is not value or automatic is added
        return value is None or value_of(were_read=True) != automatic


def _prevailing(first: CellValue, second: CellValue) -> CellValue:
    if isinstance(first, Code) and isinstance(second, Code):
        return min(first, second, key=list(Code).index)
    return second if first is None else first
