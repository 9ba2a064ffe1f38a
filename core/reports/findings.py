"""A study's data sheet and its codebook."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import BinaryIO

from bingli.annotation.dates import Date
from bingli.annotation.language import N_, _
from bingli.core.privacy.columns import column_kind
from bingli.core.privacy.gate import Gate
from bingli.core.reports.sheets import Book, Column, workbook
from bingli.core.reports.source_columns import SourceColumns
from bingli.core.reports.xlsx import Row, Styled, Value
from bingli.core.runtime.progress import Progress
from bingli.core.study.cells import CODE_NAMES, Cell, Code, flag_reason
from bingli.core.study.columns import VariableColumn
from bingli.core.study.definitions import TITLES, definition_rows
from bingli.core.study.sampling import sample_reports
from bingli.core.study.short_names import ShortNames
from bingli.core.study.sources.columns import columns_read
from bingli.core.study.study import Study
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import ValueSource, ValueType

FLAGGED, CORRECTED, YES = "FFE699", "CFE2F6", "E2F0D9"
_FIRST_TITLES = 5
"""How many columns of a definition come before the codebook's counts."""
_LAST_COLUMNS = {
    "records": N_("Records"),
    "to_check": N_("To check"),
    "corrected": N_("Corrected"),
    "reasons": N_("Why to check"),
}


class DataSheet:
    """The Findings sheet. It has only a header and rows, so SPSS and R can read it directly."""

    def __init__(self, table: StudyTable, source: SourceColumns, gate: Gate) -> None:
        self.table, self._source, self._gate = table, source, gate
        self.text = cache(gate.text)
        """Masks a value or a typed text, if this export is masked."""
        self.hidden = {
            v.name for v in table.variables if gate.privacy.mask and self._identifies(v.name)
        }
        """The variables that a masked export leaves empty, since they copy an identifier."""
        self._columns = [table.columns[variable.name] for variable in table.variables]
        # A variable replaces the export's column if it reads that column and has the same name.
        replaced = {v.name for v in table.variables if v.name in self._columns_read(v.name)}
        self._kept = [at for at, name in enumerate(source.metadata.names) if name not in replaced]
        self._partial = [each for each in self._columns if _has_partial_dates(each, table.included)]
        names = ShortNames()
        last = [names.give(name, name) for name in _LAST_COLUMNS]
        self.short_names = {
            v.name: names.give(v.short_name or v.name, f"v{number}")
            for number, v in enumerate(table.variables, 1)
        }
        titles = {short: name for name, short in self.short_names.items()}
        for column in self._partial:
            name = column.variable.name
            short = names.give(f"{self.short_names[name]}_known", "")
            titles[short] = _("{name} (known to)", name=name)
        titles |= dict(zip(last, map(_, _LAST_COLUMNS.values()), strict=True))
        own = source.own_columns(map(Column, titles.values()))
        self.source_titles = {
            names.give(self._usual_short_name(source.metadata.names[at]), f"col{at + 1}"): own[
                at
            ].title
            for at in self._kept
        } or {names.give("file", ""): _("File")}
        self._titles = self.source_titles | titles
        """Each column's title, by its short name."""

    def _columns_read(self, name: str) -> list[str]:
        variable = self.table.columns[name].variable
        is_column = variable.source is ValueSource.COLUMN
        return columns_read(variable, self.table.index.columns) if is_column else []

    def _identifies(self, name: str) -> bool:
        sources = (note.record.source for note in self.table.index.notes)
        columns = self._columns_read(name)
        return bool(columns) and any(column_kind(c, each) for each in sources for c in columns)

    def _usual_short_name(self, column: str) -> str:
        for note in self.table.index.notes[:1]:
            visit, patient, date = note.record.source.roles
            return {date: "note_date", visit: "visit_id", patient: "patient_id"}.get(column, column)
        return column

    def write(self, book: Book, progress: Progress) -> None:
        is_short = self.table.study.workbook.short_names
        columns = [
            Column(short if is_short else title, 40) for short, title in self._titles.items()
        ]
        book.table(_("Findings"), columns, lambda: self._rows(progress))

    def _rows(self, progress: Progress) -> Iterator[Row]:
        table, is_short = self.table, self.table.study.workbook.short_names
        flagged: defaultdict[int, list[tuple[str, str]]] = defaultdict(list)
        corrected: defaultdict[int, list[str]] = defaultdict(list)
        for row, conflict in table.rows.in_doubt.items():
            flagged[row].append((_("Patient ID"), conflict.description(self._gate.number)))
        shown: list[tuple[dict[int, Value], Value]] = []
        styled, reason = cache(self._styled), cache(flag_reason)
        for column in self._columns:
            name = column.variable.name
            title = self.short_names[name] if is_short else name
            if name in self.hidden:
                shown.append(({}, None))
                continue
            for row in column.flagged_rows:
                flagged[row].append((title, reason(column.cells[row].flags[0])))
            for row in column.answers:
                if column.cells[row].corrected:
                    corrected[row].append(title)
            is_code = column.variable.type is ValueType.YES_NO
            values = {row: styled(cell, is_code) for row, cell in column.cells.items()}
            shown.append((values, styled(column.empty, is_code)))
        stage = _("Writing the sheet {name}", name=_("Findings"))
        for row in progress.each(stage, table.included, len(table.included)):
            yield [
                *self._source_cells(row),
                *[values.get(row, empty) for values, empty in shown],
                *[_precision(column.cell(row)) for column in self._partial],
                len(table.rows.notes[row]),
                "、".join(title for title, _why in flagged.get(row, ())),
                "、".join(corrected.get(row, ())),
                " ".join(f"{title}: {why}" for title, why in flagged.get(row, ())),
            ]

    def _source_cells(self, row: int) -> list[Value]:
        first = self.table.index.notes[self.table.rows.notes[row][0]].record
        if not self._gate.privacy.changes_nothing:
            first = self._gate.record(first)
        cells = self._source.metadata.cells(first)
        return [_plain_text(cells[at]) for at in self._kept] or [first.source.file]

    def _styled(self, cell: Cell, is_code: bool) -> Value:
        value, fill = cell.value, ""
        if cell.flags:
            fill = FLAGGED
        elif cell.corrected:
            fill = CORRECTED
        elif is_code and value is Code.YES:
            fill = YES
        if isinstance(value, Date):
            moment = datetime(value.year, value.month or 1, value.day or 1)
            return Styled(moment, "yyyy-mm-dd"[: len(value.iso)], fill)
        if isinstance(value, str):
            return Styled(" ".join(self.text(value).split()), fill=fill)
        if value is None:
            return Styled("", fill=fill) if fill else None
        return Styled(int(value) if float(value).is_integer() else value, fill=fill)

    def write_codebook(self, book: Book) -> None:
        table = self.table
        counted = [
            *(f"{code} = {_(CODE_NAMES[code])}" for code in Code),
            *(_("To check"), _("Corrected"), _("Filled"), _("Missing")),
        ]
        titles = [_(title) for title in TITLES.values()]
        variables = [replace(v, short_name=self.short_names[v.name]) for v in table.variables]
        definitions = definition_rows(variables, table.study.criteria)
        counts = [_counts(column, table.included) for column in self._columns]
        counts += [[None] * len(counted)] * len(table.study.criteria)
        units = [column.unit for column in self._columns] + [""] * len(table.study.criteria)
        rows: list[Row] = [
            [*given[:_FIRST_TITLES], *numbers, unit, *given[_FIRST_TITLES:]]
            for given, numbers, unit in zip(definitions, counts, units, strict=True)
        ]
        titles[_FIRST_TITLES:_FIRST_TITLES] = [*counted, _("Numbers are in")]
        columns = [Column(title, 44, wrap=True) for title in titles]
        below = [[], *([line] for line in self._remarks())]
        book.table(_("Codebook"), columns, lambda: rows, below)

    def _remarks(self) -> Iterator[str]:
        if self.table.study.by_visit:
            yield _("A row of the Findings sheet is one visit.")
        else:
            yield _(
                "A row of the Findings sheet is one patient, with the source's columns from their "
                "earliest note. Notes with no patient ID go by visit."
            )
        yield _("1 = present, or stated as history if history counts. 2 = suspected. 0 = denied.")
        yield _(
            "9 = not mentioned, or only as a relative's, a plan or an allergy. It does not mean "
            "absent: declare it a missing value, or recode it."
        )
        yield _("Where mentions conflict, yes prevails over suspected, and suspected over denied.")
        yield _(
            "Flagged cells are yellow, and listed under “To check”. Those that a person corrected "
            "or confirmed are blue, and listed under “Corrected”."
        )
        yield _("A word also stands for its synonyms. * is any characters, and =词 is exactly 词.")
        if self._partial:
            yield _(
                "A date that lacks its day is stored as the first day of its month or year. A "
                "further column says how much of each date is known."
            )
        if self.table.study.workbook.short_names:
            pairs = "; ".join(f"{short} = {title}" for short, title in self.source_titles.items())
            yield _("The export's own columns have these short names: {names}.", names=pairs)
        yield from list(sample_reports(self.table)) or [_("No sample of these cells was checked.")]


def _plain_text(value: Value) -> Value:
    """Without whitespace at its ends, and without carriage returns, which openxlsx garbles."""
    return re.sub("\r\n?", "\n", value.strip()) if isinstance(value, str) else value


def _has_partial_dates(column: VariableColumn, rows: Sequence[int]) -> bool:
    is_date = column.variable.type is ValueType.DATE
    return is_date and any(_precision(column.cell(row)) in ("month", "year") for row in rows)


def _precision(cell: Cell) -> str | None:
    if not isinstance(date := cell.value, Date):
        return None
    if date.day:
        return "day"
    return "month" if date.month else "year"


def _counts(column: VariableColumn, rows: Sequence[int]) -> list[int | None]:
    found, empty = column.cells, column.empty
    cells = Counter([found.get(row, empty) for row in rows]).items()
    flagged = sum(count for cell, count in cells if cell.flags)
    corrected = sum(count for cell, count in cells if cell.corrected)
    if column.variable.type is ValueType.YES_NO:
        codes = [sum(count for cell, count in cells if cell.value is code) for code in Code]
        return [*codes, flagged, corrected, None, None]
    missing = sum(count for cell, count in cells if cell.value is None)
    return [*[None] * len(Code), flagged, corrected, len(rows) - missing, missing]


def write_definitions(file: BinaryIO, study: Study) -> None:
    columns = [Column(_(title), 60) for title in TITLES.values()]
    with workbook(file) as book:
        book.table(
            _("Definitions"), columns, lambda: definition_rows(study.variables, study.criteria)
        )
