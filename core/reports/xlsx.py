"""The xlsx file. openpyxl writes all but the rows, since its cells are ten times too slow."""

import re
import shutil
from collections.abc import Container, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from bingli.core.reports.coloured import Coloured, Style

# What XML cannot hold goes in Excel's own escape, and so does text that looks like that escape.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SPECIAL = re.compile("[\x00-\x1f\ufffe\uffff_&<>]")
_EPOCH = datetime(1899, 12, 30)
_BUFFER = 2**22
"""Many small writes would drop and retake the GIL so fast that the window never got it."""


@dataclass(frozen=True, slots=True)
class Styled:
    value: str | float | datetime
    number_format: str = "General"
    fill: str = ""


Value = str | float | Styled | Coloured | None
Row = Sequence[Value]


def escaped(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _text(text: str) -> str:
    if _SPECIAL.search(text):
        text = escape(escaped(text), {"\r": "&#13;"})
    return f'<t xml:space="preserve">{text}</t>'


@cache
def _font(style: Style | None) -> str:
    if style is None:
        return ""
    dark = "".join(f"{round(part * 0.8):02X}" for part in bytes.fromhex(style[0][1:]))
    struck = "<strike/>" * style[1]
    return f'<rPr><rFont val="Calibri"/><b/>{struck}<color rgb="FF{dark}"/><sz val="11"/></rPr>'


def _content(value: str | float | datetime | Coloured) -> str:
    """A cell's XML after its style. Text is inline, so it can never be taken for a formula."""
    if isinstance(value, str):
        return f' t="inlineStr"><is>{_text(value)}</is></c>' if value else "/>"
    if isinstance(value, Coloured):
        if not (value.marks and value.text.strip()):
            return _content(value.text)
        runs = "".join(f"<r>{_font(style)}{_text(text)}</r>" for text, style in value.runs())
        return f' t="inlineStr"><is>{runs}</is></c>'
    number = (value - _EPOCH) / timedelta(days=1) if isinstance(value, datetime) else value + 0
    return f"><v>{number}</v></c>"


class SheetWriter:
    def __init__(self, sheet: Any, body: IO[bytes]) -> None:
        self.sheet, self.body, self.rows = sheet, body, 0
        self._style = cache(self._new_style)

    def _new_style(self, wrap: bool, bold: bool, number_format: str, fill: str) -> int:
        cell = WriteOnlyCell(self.sheet)
        cell.alignment = Alignment("left", "top", wrap_text=wrap)
        cell.number_format = number_format
        if bold:
            cell.font = Font(name="Calibri", size=11, bold=True)
        if fill:
            cell.fill = PatternFill("solid", fgColor=fill)
        return cell.style_id

    def append(self, row: Row, height: int, wrapped: Container[int] = (), bold: int = 0) -> None:
        """The first `bold` cells are bold."""
        self.rows += 1
        parts = [f'<row r="{self.rows}" ht="{height}" customHeight="1">']
        for place, value in enumerate(row):
            if isinstance(value, Styled):
                style = self._style(place in wrapped, place < bold, value.number_format, value.fill)
                content = _content(value.value)
            else:
                style = self._style(place in wrapped, place < bold, "General", "")
                content = "/>" if value is None else _content(value)
            parts.append(f'<c r="{get_column_letter(place + 1)}{self.rows}" s="{style}"{content}')
        self.body.write(("".join(parts) + "</row>").encode())


class Package:
    def __init__(self, temporary: ExitStack) -> None:
        self._temporary = temporary
        self._book = Workbook()
        self._book.remove(self._book.worksheets[0])
        self._book.properties.creator = "Bingli"
        self._writers: list[SheetWriter] = []

    def add(self, title: str) -> SheetWriter:
        body = self._temporary.enter_context(TemporaryFile(buffering=_BUFFER))  # noqa: SIM115
        self._writers.append(SheetWriter(self._book.create_sheet(title), body))
        return self._writers[-1]

    def save(self, file: BinaryIO) -> None:
        self._book.save(empty := BytesIO())
        writers = {writer.sheet.path[1:]: writer for writer in self._writers}
        with ZipFile(empty) as parts, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
            for name in parts.namelist():
                if not (writer := writers.get(name)):
                    archive.writestr(name, parts.read(name))
                    continue
                frame = re.sub(rb"<dimension [^>]*>(</dimension>)?", b"", parts.read(name))
                before, after = re.split(rb"<sheetData ?/>|<sheetData></sheetData>", frame)
                with archive.open(
                    name, "w", force_zip64=writer.body.tell() > 2**31 - 2**20
                ) as part:
                    part.write(before + b"<sheetData>")
                    writer.body.seek(0)
                    shutil.copyfileobj(writer.body, part, _BUFFER)
                    part.write(b"</sheetData>" + after)
