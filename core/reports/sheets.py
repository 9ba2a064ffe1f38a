"""Tables in a workbook: every text stays text, and nothing is cut off in silence."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count, islice
from typing import BinaryIO

from openpyxl.utils import get_column_letter

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.reports.coloured import Coloured
from bingli.core.reports.xlsx import Package, Row, Styled, Value, escaped

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
MOST_UNITS = 32_767
MOST_POINTS = 409
LINE_POINTS = 16
MEASURED_ROWS = 20_000
SHORT = MOST_UNITS // 7
"""A text of this length fits a cell even if every character needs an escape."""


@dataclass(frozen=True)
class Column:
    title: str
    widest: int = 30
    wrap: bool = False


def tint(colour: str, strength: float = 0.22) -> str:
    """A pale version of #rrggbb, for black text to lie on."""
    return "".join(
        f"{round(255 - (255 - part) * strength):02X}" for part in bytes.fromhex(colour[1:])
    )


def _parts(value: Value) -> list[Value]:
    """A text too long for one cell, in as many as it needs."""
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
    text = str(value) if isinstance(value, int | float) else _text(value)
    return 2 * len(text) - len(text.encode("ascii", "ignore"))


def _height(row: Row, wrapped: Mapping[int, int]) -> int:
    """In points. LibreOffice does not fit rows to their wrapped text as it opens a file."""
    lines = (
        sum(1 + _width(line) // (width - 1) for line in _text(row[place]).splitlines())
        for place, width in wrapped.items()
    )
    return min(LINE_POINTS * max([1, *lines]) + 2, MOST_POINTS)


class Book:
    def __init__(self, package: Package) -> None:
        self._package = package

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
        for number, row in enumerate(rows()):
            for index, value in enumerate(row):
                if number < MEASURED_ROWS and widths[index] < columns[index].widest:
                    widths[index] = max(widths[index], _width(value))
                if isinstance(value, Coloured) or (type(value) is str and len(value) > SHORT):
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
        remaining = iter(rows()) if max(spreads) == 1 else (_spread(row, spreads) for row in rows())
        for number in count(1):
            first = list(islice(remaining, 1))
            if number > 1 and not first:
                break
            page = chain(first, islice(remaining, MOST_ROWS - 2))
            self._write(f"{title} ({number})" if number > 1 else title, laid_out, page, below)

    def _write(
        self, title: str, columns: Sequence[Column], rows: Iterable[Row], below: Sequence[Row]
    ) -> None:
        writer = self._package.add(title)
        sheet = writer.sheet
        for place, column in enumerate(columns, 1):
            sheet.column_dimensions[get_column_letter(place)].width = column.widest
        sheet.freeze_panes = "A2"
        sheet.print_title_rows = "1:1"
        sheet.page_setup.orientation = "landscape"
        sheet.page_setup.fitToHeight = 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        titles = [Styled(column.title, fill="DDE6F0") for column in columns]
        writer.append(titles, LINE_POINTS + 2, bold=len(titles))
        wrapped = {place: column.widest for place, column in enumerate(columns) if column.wrap}
        for row in rows:
            writer.append(row, _height(row, wrapped), wrapped)
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{writer.rows}"
        for row in below:
            writer.append(row, LINE_POINTS + 2, bold=int(len(row) > 1))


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
