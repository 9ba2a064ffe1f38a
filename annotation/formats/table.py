"""A hospital's export. Each row is a visit, and each filled text cell becomes a record."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

from bingli.annotation.formats import delimited, spreadsheet
from bingli.annotation.formats.file import File
from bingli.annotation.formats.layout import (
    Layout,
    column_names,
    is_diagnosis,
    is_diagnosis_code,
    known_names,
    letter,
    lists_findings,
    propose,
)
from bingli.annotation.formats.role_columns import RoleColumns
from bingli.annotation.language import N_, Language, _, translate
from bingli.annotation.patients import is_placeholder
from bingli.annotation.records import Record, Source
from bingli.annotation.text import is_blank

RESULT_SHEETS = (N_("Entities"), N_("Records"), N_("Summary"))
HEAD_ROWS = 200

# Exports write ="0012" or '0012 to keep Excel from dropping an id's leading zeros.
_GUARDED = re.compile(r"""="([^"]*)"|'(\d+[Xx]?)""")
_FOOTER = re.compile(r"(制表|审核|打印|导出|统计)(人|者|时间|日期)[:：].{0,20}|(合计|总计)[:：]?")


@dataclass(frozen=True)
class Table:
    """A csv file or one sheet of a workbook, as rows of text."""

    file: File
    sheet: str | None
    rows: Callable[[], Iterable[list[str]]]
    merged: Sequence[spreadsheet.Range] = ()
    skip_reason: str | None = None
    """Why this sheet is skipped by default, if it is."""
    checked_rows: Callable[[], Iterable[list[str]]] | None = None
    """The same rows, with warnings about the file's syntax. Reading the records uses these."""

    @cached_property
    def head(self) -> list[list[str]]:
        return list(islice(self.rows(), HEAD_ROWS))

    @property
    def is_empty(self) -> bool:
        return not any(map(any, self.head))

    def place(self, row: int | None = None) -> str:
        parts = [_("sheet “{name}”", name=self.sheet)] if self.sheet else []
        return ", ".join(parts + ([_("row {number}", number=row)] if row else []))

    def records(self, layout: Layout) -> Iterator[Record]:
        """A record for each filled text cell. A diagnosis also stays in the row's metadata."""
        report = self.file.new_report(self.sheet)
        report.columns = list(layout.text_columns)
        names = column_names(self.head, layout.header_row)
        diagnoses = {name for name in layout.text_columns if lists_findings(name)}
        unsearched = [name for name in names if name not in layout.text_columns]
        report.diagnoses = list(filter(is_diagnosis, unsearched))
        if not any(map(is_diagnosis, diagnoses)):
            report.diagnosis_codes = list(filter(is_diagnosis_code, unsearched))
        checks = RoleColumns(partial(self.cells, layout), layout.date_order)
        table_source = Source(self.file.name, self.sheet).with_roles(layout.roles)
        notes = set(layout.text_columns) - diagnoses
        for number, cells in self._body(layout, notes):
            texts = {name: cells.get(name, "") for name in layout.text_columns}
            filled = {
                name: _value(text) if name in diagnoses and _GUARDED.fullmatch(text) else text
                for name, text in texts.items()
                if not (is_blank(text) or (name in diagnoses and is_placeholder(text)))
            }
            if not filled:
                report.empty.append(number)
                continue
            report.read += 1
            meta = {name: _value(cell) for name, cell in cells.items() if name not in notes}
            row = checks.checked(Record("", meta=meta, source=table_source))
            for name, text in filled.items():
                yield Record(text, meta=meta, source=replace(row.source, row=number, column=name))
        for cause in checks.warnings():
            self.file.warn_about(cause, self.place())

    def cells(self, layout: Layout, column: str) -> Iterator[str]:
        """Every cell of one column, below the header."""
        index = column_names(self.head, layout.header_row).index(column)
        body = islice(self.rows(), layout.header_row, None)
        return (_value(row[index]) for row in body if index < len(row))

    def _body(self, layout: Layout, notes: set[str]) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row below the header with its number, up to the last that has anything in it."""
        names = column_names(self.head, layout.header_row)
        header = self.head[layout.header_row - 1] if layout.header_row else None
        # A visit number merged down over three notes belongs to all three.
        inherited = {
            (row + 1, left)
            for (top, left), (bottom, _right) in self.merged
            for row in range(top + 1, bottom + 1)
            if top >= layout.header_row and left < len(names) and names[left] not in notes
        }
        named = max((i for i, cell in enumerate(header or (), 1) if cell.strip()), default=0)
        rows = self.checked_rows or self.rows
        blank: list[int] = []
        above: list[str] = []
        for number, row in islice(enumerate(rows(), 1), layout.header_row, None):
            # A paged report repeats its header.
            if is_blank("".join(row)) or row == header:
                blank.append(number)
                continue
            yield from ((earlier, {}) for earlier in blank)
            blank.clear()
            if _FOOTER.fullmatch(next(filter(str.strip, row)).strip()):
                yield number, {}
                continue
            self._check_width(number, row, named, len(names))
            above = [
                above[i] if (number, i) in inherited and above else cell
                for i, cell in enumerate(row)
            ]
            padded = zip(names, above + [""] * len(names), strict=False)
            yield (
                number,
                {name: cell for i, (name, cell) in enumerate(padded) if cell or name != letter(i)},
            )

    def _check_width(self, number: int, row: list[str], named: int, width: int) -> None:
        if any(cell.strip() for cell in row[width:]):
            cause = _(
                "it has {found} cells, but the header has {width}. "
                "A text with the separator in it needs quotation marks",
                found=len(row),
                width=width,
            )
            raise self.file.problem(cause, self.place(number))
        if len(row) < named:
            cause = _(
                "it has only {found} of {width} cells. Check for a line break in a text without "
                "quotation marks",
                found=len(row),
                width=named,
            )
            self.file.warn_about(cause, self.place(number))


def _value(cell: str) -> str:
    guarded = _GUARDED.fullmatch(cell := cell.strip())
    return (guarded[1] or guarded[2] or "") if guarded else cell


def text_table(file: File) -> Table:
    rows = partial(delimited.rows, file)
    return Table(file, None, rows, checked_rows=partial(rows, check=True))


def sheet_tables(file: File, sheets: Sequence[spreadsheet.Sheet]) -> list[Table]:
    names = {sheet.name for sheet in sheets}
    # Bingli's own workbook repeats each note on several sheets, so it is not read back.
    ours = any({translate(name, each) for name in RESULT_SHEETS} <= names for each in Language)
    headed = [sheet.name for sheet in sheets if _has_notes_header(sheet)]

    def skip_reason(sheet: spreadsheet.Sheet) -> str | None:
        if ours:
            return _("it holds Bingli's results. Use the original file, or a JSONL export")
        if sheet.hidden:
            return _("it is hidden")
        if headed and sheet.name not in headed:
            return _("it has no header that names a column of notes")
        return None

    return [
        Table(file, each.name, each.rows.__iter__, each.merged, skip_reason(each))
        for each in sheets
    ]


def _has_notes_header(sheet: spreadsheet.Sheet) -> bool:
    layout = propose(sheet.rows[:HEAD_ROWS])
    header = column_names(sheet.rows[:HEAD_ROWS], layout.header_row)
    # A sheet of diagnoses counts only if it names patients. Otherwise it is a code list.
    has_notes = any(not lists_findings(name) for name in layout.text_columns)
    has_diagnoses = bool(layout.text_columns and layout.patient_column)
    return bool((has_notes or has_diagnoses) and known_names(header)) and not sheet.hidden
