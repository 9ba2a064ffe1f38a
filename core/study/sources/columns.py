"""Variables whose values come from a column of the export."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from bingli.annotation.dates import Date, date_of
from bingli.annotation.formats.layout import plain
from bingli.annotation.patients import is_placeholder
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.core.study import cells
from bingli.core.study.cells import Candidate, CellValue, parse_value
from bingli.core.study.identities import column_meaning, parse_sex
from bingli.core.study.index import Notes, ResultIndex
from bingli.core.study.quantities import parse_quantity
from bingli.core.study.sources.finder import Finder
from bingli.core.study.variables import ValueType, Variable


def columns_read(variable: Variable, columns: list[str]) -> list[str]:
    """Those of the export's columns that the variable names, in its order of preference."""
    return [name for word in variable.contains for name in columns if plain(name) == plain(word)]


class ColumnFinder(Finder):
    """Gives each note's cell in the first of the variable's columns that it has filled."""

    def __init__(self, variable: Variable, index: ResultIndex) -> None:
        super().__init__(variable, index)
        self._columns = columns_read(variable, index.columns)
        if variable.type is ValueType.NUMBER and not self.unit:
            written = {note.record.value(name) for note in index.notes for name in self._columns}
            units = Counter(found[1] for text in sorted(written) if (found := parse_quantity(text)))
            self.unit = max(units, key=units.__getitem__, default="")
        self._with_unit = replace(variable, unit=self.unit)
        self._parse = cache(self._parsed)

    def candidates(self, notes: Notes) -> Iterator[Candidate]:
        for note in range(len(self.index.notes)) if notes is None else notes:
            record = self.index.notes[note].record
            for column in self._columns:
                if text := record.value(column).strip():
                    value, doubt = self._value(record, column, text)
                    yield Candidate(note, 0, 0, value, "", doubt, written=f"{column}: {text}")
                    break

    def _value(self, record: Record, column: str, text: str) -> tuple[CellValue, str]:
        if self.variable.type is ValueType.DATE and (date := date_of(record, column)):
            return Date(date.year, date.month, date.day), ""
        return self._parse(column, text)

    def _parsed(self, column: str, text: str) -> tuple[CellValue, str]:
        if self.variable.type in (ValueType.CATEGORY, ValueType.TEXTS):
            sex = parse_sex(text) if column_meaning(column) == "sex" else ""
            return sex or text, ""
        with suppress(Problem):
            return parse_value(text, self._with_unit), ""
        if is_placeholder(text):
            return None, ""
        has_unit = self.variable.type is ValueType.NUMBER and parse_quantity(text)
        return None, cells.ODD_UNIT if has_unit else cells.UNREADABLE
