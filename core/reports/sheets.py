"""Tables in a workbook: every text stays text, and nothing is cut off in silence."""

import errno
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count, islice
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from lxml.etree import SerialisationError
from openpyxl import Workbook
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.reports.coloured import Coloured

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
MOST_UNITS = 32_767
MOST_POINTS = 409
LINE_POINTS = 16

# What XML cannot hold goes in Excel's own escape, and so does text that looks like that escape.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True, slots=True)
class Styled:
    value: str | float | datetime
    number_format: str = "General"
    fill: str = ""


Value = str | float | Styled | Coloured | None
Row = Sequence[Value]


@dataclass(frozen=True)
class Column:
    title: str
    widest: int = 30
    wrap: bool = False


def tint(colour: str) -> str:
    """A pale version of #rrggbb, for black text to lie on."""
    return "".join(f"{round(255 - (255 - part) * 0.22):02X}" for part in bytes.fromhex(colour[1:]))


def _escaped(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _parts(value: Value) -> list[Value]:
    """A text too long for one cell, in as many as it needs."""
    text = _text(value)
    if len(text) < MOST_UNITS // 7 or len(_escaped(text).encode("utf-16-le")) <= 2 * MOST_UNITS:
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
    text = str(value) if isinstance(value, int | float) else _text(value)
    return 2 * len(text) - len(text.encode("ascii", "ignore"))


def _height(row: Row, columns: Sequence[Column]) -> int:
    """In points. LibreOffice does not fit rows to their wrapped text as it opens a file."""
    lines = (
        sum(1 + _width(line) // (column.widest - 1) for line in _text(value).splitlines())
        for value, column in zip(row, columns, strict=True)
        if column.wrap
    )
    return min(LINE_POINTS * max([1, *lines]) + 2, MOST_POINTS)


class _Sheet:
    """Makes each style once, which is most of what a cell costs in openpyxl."""

    def __init__(self, book: Workbook, title: str) -> None:
        self.sheet: Any = book.create_sheet(title)
        self.rows = 0
        self._cells: dict[tuple[object, ...], Cell] = {}

    def cell(self, place: int, value: Value, *, wrap: bool = False, bold: bool = False) -> Cell:
        plain = "" if value is None or isinstance(value, Coloured) else value
        styled = plain if isinstance(plain, Styled) else Styled(plain)
        key = (place, wrap, bold, styled.number_format, styled.fill)
        if (cell := self._cells.get(key)) is None:
            cell = self._cells[key] = WriteOnlyCell(self.sheet)
            cell.alignment = Alignment("left", "top", wrap_text=wrap)
            cell.number_format = styled.number_format
            if bold:
                cell.font = Font(name="Calibri", size=11, bold=True)
            if styled.fill:
                cell.fill = PatternFill("solid", fgColor=styled.fill)
        if isinstance(value, Coloured):
            cell.value = value.rich(_escaped)
            cell.data_type = "s"
        elif isinstance(styled.value, str):
            cell.value = _escaped(styled.value) or None
            # openpyxl would make a formula of =1+1 and an error of #N/A.
            cell.data_type = "s" if styled.value else "n"
        else:
            cell.value = styled.value
        return cell

    def append(self, cells: list[Cell], height: int = LINE_POINTS + 2) -> None:
        self.rows += 1
        self.sheet.row_dimensions[self.rows].height = height
        self.sheet.append(cells)
        del self.sheet.row_dimensions[self.rows]

    def heading(self, titles: Iterable[str]) -> None:
        fills = (Styled(title, fill="DDE6F0") for title in titles)
        self.append([self.cell(place, title, bold=True) for place, title in enumerate(fills)])


class Book:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook

    def table(
        self,
        title: str,
        columns: Sequence[Column],
        rows: Callable[[], Iterable[Row]],
        below: Sequence[Row] = (),
    ) -> None:
        """A sheet with a frozen, filtered header, and more sheets if the rows need them.

        `rows` is called twice: widths must be known before the first cell is written.
        """
        # The filter's arrow takes room in the header.
        widths = [_width(column.title) + 2 for column in columns]
        spreads = [1] * len(columns)
        for row in rows():
            for index, value in enumerate(row):
                if widths[index] < columns[index].widest:
                    widths[index] = max(widths[index], _width(value))
                spreads[index] = max(spreads[index], len(_parts(value)))
        widths[0] = max([widths[0], *(_width(row[0]) for row in below if len(row) > 1)])
        laid_out = [
            Column(
                _("{title} (continued {number})", title=column.title, number=part)
                if part
                else column.title,
                min(width, column.widest) + 2,
                column.wrap,
            )
            for column, width, spread in zip(columns, widths, spreads, strict=True)
            for part in range(spread)
        ]
        if len(laid_out) > MOST_COLUMNS:
            raise Problem(_("There are more columns than Excel can hold. Export to JSONL instead."))
        remaining = (_spread(row, spreads) for row in rows())
        for number in count(1):
            first = list(islice(remaining, 1))
            if number > 1 and not first:
                break
            page = chain(first, islice(remaining, MOST_ROWS - 2))
            self._write(f"{title} ({number})" if number > 1 else title, laid_out, page, below)

    def _write(
        self, title: str, columns: Sequence[Column], rows: Iterable[Row], below: Sequence[Row]
    ) -> None:
        writer = _Sheet(self._workbook, title)
        sheet = writer.sheet
        for place, column in enumerate(columns, 1):
            sheet.column_dimensions[get_column_letter(place)].width = column.widest
        sheet.freeze_panes = "A2"
        sheet.print_title_rows = "1:1"
        sheet.page_setup.orientation = "landscape"
        sheet.page_setup.fitToHeight = 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        writer.heading(column.title for column in columns)
        for row in rows:
            cells = [writer.cell(i, value, wrap=columns[i].wrap) for i, value in enumerate(row)]
            writer.append(cells, _height(row, columns))
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{writer.rows}"
        for row in below:
            labelled = len(row) > 1
            writer.append(
                [writer.cell(i, value, bold=labelled and not i) for i, value in enumerate(row)]
            )


def _spread(row: Row, spreads: Sequence[int]) -> Row:
    cells: list[Value] = []
    for value, spread in zip(row, spreads, strict=True):
        cells += [value] if spread == 1 else [*_parts(value), *[None] * spread][:spread]
    return cells


@contextmanager
def workbook(file: BinaryIO) -> Iterator[Book]:
    book = Workbook(write_only=True)
    book.properties.creator = "Bingli"
    try:
        yield Book(book)
        # Workbook.save leaves its archive open when the disk is full.
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).save()
    except SerialisationError as error:
        # lxml's word for any failure to write, which here can only be for want of room.
        raise OSError(errno.ENOSPC, str(error)) from error
    finally:
        sheets: list[Any] = book.worksheets
        for sheet in sheets:
            if not sheet.closed:
                with suppress(Exception):
                    sheet.close()
