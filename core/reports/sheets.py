"""Writes tables into a workbook. Text always stays text, and is never silently cut off."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import repeat
from operator import getitem
from typing import BinaryIO, NamedTuple

from openpyxl.utils import get_column_letter

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.reports.coloured import Coloured
from bingli.core.reports.xlsx import Package, Row, SheetBody, Styled, Value, escaped

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
MOST_UNITS = 32_767
MOST_POINTS = 409
LINE_POINTS = 16
ROW_POINTS = 18
"""The height of a row of one line."""
REMEMBERED_BYTES = 150_000
"""How much of its cells' XML each column keeps, for values that come again."""
SHORT = MOST_UNITS // 7
"""A text of this length fits a cell even if every character needs an escape."""


@dataclass(frozen=True)
class Column:
    """A column's title, its greatest width in characters, and whether its text wraps."""

    title: str
    widest: int = 30
    wrap: bool = False


@dataclass(frozen=True)
class SheetPlan:
    """A table's title and columns, and any lines of explanation below it."""

    title: str
    columns: Sequence[Column]
    below: Sequence[Row] = ()


class RowGroup(NamedTuple):
    """Rows that share their first and last cells, such as the rows of one record."""

    table: int
    """The index of their table's plan."""
    rows: Iterable[Row]
    before: Row = ()
    after: Row = ()


def tint(colour: str, strength: float = 0.22) -> str:
    """A pale version of #rrggbb, for black text to lie on."""
    return "".join(
        f"{round(255 - (255 - part) * strength):02X}" for part in bytes.fromhex(colour[1:])
    )


def _parts(value: Value) -> list[Value]:
    """Split a text that is too long for one cell into as many cells as it needs."""
    text = _text(value)
    if len(text) <= SHORT or len(escaped(text).encode("utf-16-le")) <= 2 * MOST_UNITS:
        return [value]
    middle = len(text) // 2
    if isinstance(value, Coloured):
        return [*_parts(value.part(0, middle)), *_parts(value.part(middle, len(text)))]
    return [*_parts(text[:middle]), *_parts(text[middle:])]


def _text(value: Value) -> str:
    return value if isinstance(value, str) else value.text if isinstance(value, Coloured) else ""


def _width(value: Value) -> int:
    if isinstance(value, Styled):
        is_date = isinstance(value.value, datetime)
        return len(value.number_format) if is_date else _width(str(value.value))
    return _text_width(str(value) if isinstance(value, int | float) else _text(value))


def _text_width(text: str) -> int:
    """A Chinese character is as wide as two Latin ones."""
    return 2 * len(text) - len(text.encode("ascii", "ignore"))


class _RenderedColumn(dict[Value, bytes]):
    """The XML of a column's cells by their values. Most values repeat from one row to the next."""

    def __init__(self, package: Package, place: int, column: Column) -> None:
        self._package, self._place, self.column = package, place, column
        # The filter's arrow takes room in the header.
        self.width = _width(column.title) + 2
        self.parts = 1
        """How many cells its longest text needs."""
        self.heights: dict[Value, int] = {}
        """For a column that wraps, the height of the row that each value needs."""
        self._size = 0

    def __missing__(self, value: Value) -> bytes:
        if self._size > REMEMBERED_BYTES:
            self.clear()
            self.heights.clear()
            self._size = 0
        column, text = self.column, _text(value)
        if self.width < column.widest:
            self.width = max(self.width, _width(value))
        if len(text) > SHORT:
            self.parts = max(self.parts, len(_parts(value)))
        if column.wrap:
            self.heights[value] = _height(text, column.widest)
        cell = self[value] = self._package.cell(value, self._place, wrap=column.wrap)
        self._size += len(cell)
        return cell


def _height(text: str, width: int) -> int:
    """The row height for a wrapped text. LibreOffice does not work this out by itself."""
    height = ROW_POINTS - LINE_POINTS
    for line in text.splitlines():
        height += LINE_POINTS * (1 + _text_width(line) // (width + 1))
    return min(height, MOST_POINTS)


class _TableWriter:
    """Writes one table on as many sheets as it needs. `spreads` counts each column's cells."""

    def __init__(self, package: Package, plan: SheetPlan, spreads: Sequence[int] = ()) -> None:
        self._package, self.plan = package, plan
        columns = [
            replace(
                column, title=_("{title} (continued {number})", title=column.title, number=part)
            )
            if part
            else column
            for column, spread in zip(plan.columns, spreads or repeat(1), strict=False)
            for part in range(spread)
        ]
        if len(columns) > MOST_COLUMNS:
            raise Problem(_("There are more columns than Excel can hold. Export to JSONL instead."))
        self.columns = [_RenderedColumn(package, *each) for each in enumerate(columns)]
        self._wrapped = [
            (place, each.heights) for place, each in enumerate(self.columns) if each.column.wrap
        ]
        self._bodies: list[SheetBody] = []
        self._start_sheet()

    def _start_sheet(self) -> None:
        self._bodies.append(self._package.new_body())
        titles = [Styled(each.column.title, fill="DDE6F0") for each in self.columns]
        self._append_plain(self._bodies[-1], titles, len(titles))

    def _append_plain(self, body: SheetBody, row: Row, bold: int) -> None:
        cells = (
            self._package.cell(value, place, bold=place < bold) for place, value in enumerate(row)
        )
        body.append(b"".join(cells), ROW_POINTS)

    def extend(self, group: RowGroup) -> None:
        """The shared cells are rendered once, and must not be in columns that wrap."""
        first, after = len(group.before), len(self.columns) - len(group.after)
        columns, shared = self.columns[first:after], None
        for row in group.rows:
            start, end = shared = shared or (
                b"".join(map(getitem, self.columns, group.before)),
                b"".join(map(getitem, self.columns[after:], group.after)),
            )
            cells, height = b"".join([start, *map(getitem, columns, row), end]), ROW_POINTS
            for place, heights in self._wrapped:
                if (needed := heights[row[place - first]]) > height:
                    height = needed
            if self._bodies[-1].rows >= MOST_ROWS:
                self._start_sheet()
            self._bodies[-1].append(cells, height)

    def finish(self) -> None:
        title, below = self.plan.title, self.plan.below
        widths = [each.width for each in self.columns]
        widths[0] = max([widths[0], *(_width(row[0]) for row in below if len(row) > 1)])
        for number, body in enumerate(self._bodies, 1):
            sheet = self._package.add(f"{title} ({number})" if number > 1 else title, body)
            for place, (width, each) in enumerate(zip(widths, self.columns, strict=True), 1):
                sheet.column_dimensions[get_column_letter(place)].width = (
                    min(width, each.column.widest) + 2
                )
            sheet.freeze_panes = "A2"
            sheet.print_title_rows = "1:1"
            sheet.page_setup.orientation = "landscape"
            sheet.page_setup.fitToHeight = 0
            sheet.sheet_properties.pageSetUpPr.fitToPage = True
            sheet.auto_filter.ref = f"A1:{get_column_letter(len(widths))}{body.rows}"
            for row in below:
                self._append_plain(body, row, bold=1 if len(row) > 1 else 0)


class Book:
    """A workbook of tables, each with a frozen and filtered header."""

    def __init__(self, package: Package) -> None:
        self._package = package

    def table(
        self,
        title: str,
        columns: Sequence[Column],
        rows: Callable[[], Iterable[Row]],
        below: Sequence[Row] = (),
    ) -> None:
        self.tables([SheetPlan(title, columns, below)], lambda: [RowGroup(0, rows())])

    def tables(self, plans: Sequence[SheetPlan], groups: Callable[[], Iterable[RowGroup]]) -> None:
        """Write several tables in one pass.

        `groups` is called a second time only if some text turns out to be too long for one cell.
        """
        writers = [_TableWriter(self._package, plan) for plan in plans]
        for group in groups():
            writers[group.table].extend(group)
        spreads = [[column.parts for column in writer.columns] for writer in writers]
        if any(max(each) > 1 for each in spreads):
            writers = [
                _TableWriter(self._package, *each) for each in zip(plans, spreads, strict=True)
            ]
            for table, rows, before, after in groups():
                whole = (_spread([*before, *row, *after], spreads[table]) for row in rows)
                writers[table].extend(RowGroup(table, whole))
        for writer in writers:
            writer.finish()


def _spread(row: Row, spreads: Sequence[int]) -> Row:
    cells: list[Value] = []
    for value, spread in zip(row, spreads, strict=True):
        cells += [value] if spread == 1 else [*_parts(value), *[None] * spread][:spread]
    return cells


@contextmanager
def workbook(file: BinaryIO) -> Iterator[Book]:
    with ExitStack() as temporary:
        package = Package(temporary)
        yield Book(package)
        package.save(file)
