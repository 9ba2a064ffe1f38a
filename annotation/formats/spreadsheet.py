"""The rows of a workbook's sheets, as text."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bingli.annotation.formats.file import File
from bingli.annotation.formats.limits import check_archive
from bingli.annotation.language import _
from bingli.annotation.problems import reading

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

Range = tuple[tuple[int, int], tuple[int, int]]

_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, with its cells as text and its merged ranges."""

    name: str
    rows: list[list[str]]
    merged: list[Range]
    hidden: bool


def recognises(head: bytes) -> bool:
    return head.startswith(_MAGIC)


def sheets(file: File) -> list[Sheet]:
    file.check_size()
    if file.head.startswith(_MAGIC[0]):
        check_archive(file)
    merges = b"opendocument.spreadsheet" not in file.head[:100]
    try:
        with reading(file.path), file.path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        found = {}
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
                rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
                hidden = about.visible != SheetVisibleEnum.Visible
                found[about.name] = Sheet(about.name, rows, sheet.merged_cell_ranges or [], hidden)
    except PasswordError as error:
        raise file.problem(_("it has a password. Save a copy without one")) from error
    except CalamineError as error:
        raise file.problem(_("it is damaged, or not a text file or a workbook")) from error
    for name, row, column, digits in _zero_padded(file):
        cells = found[name].rows[row]
        cells[column] = cells[column].zfill(digits)
    return list(found.values())


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return str(value)


def _zero_padded(file: File) -> Iterator[tuple[str, int, int, int]]:
    """Numbers that a format such as 000000 shows with leading zeros.

    calamine does not give formats, so the slower openpyxl reads any file with such a format.
    """
    if not zipfile.is_zipfile(file.path):
        return
    styles = zipfile.Path(file.path, "xl/styles.xml")
    with styles.root:
        if not (styles.exists() and re.search(rb'formatCode="00+"', styles.read_bytes())):
            return
    from openpyxl import load_workbook

    with file.path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        for sheet in load_workbook(stream, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            for row, cells in enumerate(sheet.iter_rows()):
                for column, cell in enumerate(cells):
                    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
                        yield sheet.title, row, column, len(cell.number_format)
